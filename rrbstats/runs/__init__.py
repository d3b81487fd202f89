"""A run, what it measures, and the estimates that several runs give."""

from rrbstats.runs.findings import Caveat
from rrbstats.runs.parts import (
    ANY_CAUSE,
    Configuration,
    Goal,
    LeftOut,
    Load,
    Origin,
    Recording,
    Round,
    Schedule,
    Totals,
    Value,
)
from rrbstats.runs.requests import EndpointColumn, Requests
from rrbstats.runs.run import Run, clock, having, pool

__all__ = [
    "ANY_CAUSE",
    "Caveat",
    "Configuration",
    "EndpointColumn",
    "Goal",
    "LeftOut",
    "Load",
    "Origin",
    "Recording",
    "Requests",
    "Round",
    "Run",
    "Schedule",
    "Totals",
    "Value",
    "clock",
    "having",
    "pool",
]
