"""All of `trend`: reading a history, its steps and drift, and the ruling on its latest points."""
