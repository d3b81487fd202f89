"""The recorder: measures an application into RRB files."""
