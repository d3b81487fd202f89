"""The recorder: measures an application into RRB files. Only the command line imports it."""
