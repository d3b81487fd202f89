"""What users call, and what it returns: `compare`, `gate`, `plan`, `check` and `trend`."""
