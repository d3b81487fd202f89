"""Wording and formatting finished outcomes. Nothing here computes a statistic."""
