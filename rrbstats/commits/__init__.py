"""Driving the recorder over git: `record`, `init`, `pr` and `bisect`."""
