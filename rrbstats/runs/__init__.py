"""A run, what it measures, and the estimates that several runs give."""

from rrbstats.runs.requests import EndpointColumn, Requests
from rrbstats.runs.run import ANY_CAUSE, Caveat, Goal, Round, Run, Value, clock, having, pool

__all__ = [
    "ANY_CAUSE",
    "Caveat",
    "EndpointColumn",
    "Goal",
    "Requests",
    "Round",
    "Run",
    "Value",
    "clock",
    "having",
    "pool",
]
