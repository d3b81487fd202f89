"""Did the change make the app faster, by how much, and how sure can you be?

Start with `load` and `compare`. `record`, `plot`, `studies` and `speedups` load on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rrbstats._signatures import hide_type_hints
from rrbstats.analysis.outcome import Row, Verdict
from rrbstats.api.breakdowns import Breakdown, Endpoints, Explanation
from rrbstats.api.check import Check, check, ls
from rrbstats.api.compare import compare, compare_all
from rrbstats.api.gate import Gate, gate
from rrbstats.api.plan import Plan, plan, stopping_levels
from rrbstats.api.results import Comparison, Comparisons
from rrbstats.api.trend import Trend, trend
from rrbstats.errors import InputError
from rrbstats.history.changes import Drift, Step
from rrbstats.readers.loading import load
from rrbstats.runs import Caveat, Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Finding

if TYPE_CHECKING:
    from rrbstats import plot, speedups, studies
    from rrbstats.commits.record import record

__version__ = "0.2.0"
__all__ = [
    "Breakdown",
    "Caveat",
    "Check",
    "Cohort",
    "Comparison",
    "Comparisons",
    "Drift",
    "Endpoints",
    "Explanation",
    "Finding",
    "Gate",
    "InputError",
    "Plan",
    "Row",
    "Run",
    "Step",
    "Trend",
    "Verdict",
    "check",
    "compare",
    "compare_all",
    "gate",
    "load",
    "ls",
    "plan",
    "plot",
    "record",
    "speedups",
    "stopping_levels",
    "studies",
    "trend",
]

hide_type_hints(globals().get(name) for name in __all__)


def __getattr__(name: str) -> Any:
    if name in ("plot", "speedups", "studies"):
        return importlib.import_module(f"rrbstats.{name}")
    if name == "record":
        function = importlib.import_module("rrbstats.commits.record").record
        hide_type_hints([function])
        return function
    raise AttributeError(f"module 'rrbstats' has no attribute {name!r}")
