"""Did the change make the app faster, by how much, and how sure can you be?

Start with `load` and `compare`. `record`, `plot`, `studies` and `speedups` load on first use.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from rrbstats.analysis import pairing
from rrbstats.analysis.history.changes import Drift, Step
from rrbstats.breakdowns import Breakdown, Explanation
from rrbstats.checking import Check, check, ls
from rrbstats.cohort import Cohort
from rrbstats.comparison import compare, compare_all
from rrbstats.errors import InputError
from rrbstats.gating import Gate, gate
from rrbstats.planning import Plan, plan, stopping_levels
from rrbstats.readers.loading import load
from rrbstats.results import Comparison, Comparisons, Endpoints, Row, Verdict
from rrbstats.runs import Caveat, Run, metrics, options
from rrbstats.runs.findings import Finding
from rrbstats.signatures import hide_type_hints
from rrbstats.trending import Trend, trend

if TYPE_CHECKING:
    from rrbstats import plot, speedups, studies
    from rrbstats.commits.recording import record

__version__ = "0.1.0"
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

# Programs may import Metric, Options and Sides, which results hold, from modules of these names.
sys.modules.update({"rrbstats.metrics": metrics, "rrbstats.options": options, "rrbstats.pairing": pairing})


def __getattr__(name: str) -> Any:
    if name in ("plot", "speedups", "studies"):
        return importlib.import_module(f"rrbstats.{name}")
    if name == "record":
        function = importlib.import_module("rrbstats.commits.recording").record
        hide_type_hints([function])
        return function
    raise AttributeError(f"module 'rrbstats' has no attribute {name!r}")
