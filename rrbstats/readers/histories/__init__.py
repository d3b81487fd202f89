"""Histories that are not folders of runs: tables, sequences and the data of github-action-benchmark."""
