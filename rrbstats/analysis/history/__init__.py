"""From a history to its steps, its drift, and a ruling on its latest points."""
