"""What can spoil runs that shared the machine: work in the background, and waiting that CPU time does not see."""

from collections.abc import Sequence
from statistics import median

from rrbstats.runs import Run

MATERIAL_BACKGROUND = 0.03
MATERIAL_WAITING = 0.05


def background_share(runs: Sequence[Run]) -> float:
    return median(run.background for run in runs)


def waiting_share(runs: Sequence[Run]) -> float:
    return median(run.waiting for run in runs)


def waits_more(candidate: Sequence[Run], baseline: Sequence[Run]) -> bool:
    """In a duet both wait on one clock, so a larger share of waiting is a longer wait."""
    is_duet = all(run.schedule == "duet" for run in candidate)
    return is_duet and waiting_share(candidate) > waiting_share(baseline) + MATERIAL_WAITING
