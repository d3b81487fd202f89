"""Plots. Each takes `ax=` and returns the Axes; none shows, saves or changes matplotlib's settings.

`cohorts` is a mapping from label to `Cohort` (as `split` returns), one `Cohort`, a list of runs, or the result
of a comparison. Plots of one value a run also take plain numbers. They follow the current matplotlib style.
"""

from rrbstats._signatures import hide_type_hints
from rrbstats.plot.changes import change, change_by_percentile, forest
from rrbstats.plot.distributions import full_run_overlay, percentile_bars, request_cdf
from rrbstats.plot.grids import grid, tradeoff
from rrbstats.plot.history import trend
from rrbstats.plot.per_run import by_setting, runs, startup, throughput
from rrbstats.plot.runs_and_change import estimation
from rrbstats.plot.timelines import memory, run_order, warmup

__all__ = [
    "by_setting",
    "change",
    "change_by_percentile",
    "estimation",
    "forest",
    "full_run_overlay",
    "grid",
    "memory",
    "percentile_bars",
    "request_cdf",
    "run_order",
    "runs",
    "startup",
    "throughput",
    "tradeoff",
    "trend",
    "warmup",
]

hide_type_hints(globals()[name] for name in __all__)
