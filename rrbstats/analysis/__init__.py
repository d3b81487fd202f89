"""From cohorts to outcomes: numbers and verdicts, and no formatting."""
