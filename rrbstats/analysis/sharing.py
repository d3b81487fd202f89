"""What can spoil runs that shared the machine: work in the background, and waiting that CPU time does not see."""

from collections.abc import Sequence
from statistics import median

from rrbstats.runs import Run, having
from rrbstats.runs.quantities import CPU

MATERIAL_BACKGROUND = 0.03
MATERIAL_WAITING = 0.05


def background_share(runs: Sequence[Run]) -> float:
    return median(run.background for run in runs)


def waiting_share(runs: Sequence[Run]) -> float:
    return median(run.waiting for run in runs)


def waits_more(candidate: Sequence[Run], baseline: Sequence[Run]) -> bool:
    """Tell whether a duet's candidate waits longer, by a material share of the baseline's whole time."""
    candidate, baseline = having(candidate, CPU.name), having(baseline, CPU.name)
    if not (candidate and baseline) or any(run.schedule != "duet" for run in candidate):
        return False
    before, after = (median(map(_seconds_waited, runs)) for runs in (baseline, candidate))
    whole = before + median(run.value(CPU.name) for run in baseline)
    return after - before > MATERIAL_WAITING * whole


def _seconds_waited(run: Run) -> float:
    return run.value(CPU.name) * run.waiting / max(1 - run.waiting, 1e-6)
