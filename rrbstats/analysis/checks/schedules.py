"""Checks of what a schedule, or CPU time, does not see."""

from collections.abc import Iterator, Sequence
from statistics import median

from rrbstats.analysis.checks.evidence import Evidence, shares_in_words
from rrbstats.errors import listing
from rrbstats.runs import Run
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.quantities import CPU

MATERIAL_BACKGROUND = 0.03
MATERIAL_WAITING = 0.05
MOSTLY = 0.5


def mixed_schedules(evidence: Evidence) -> Iterator[Finding]:
    schedules = sorted({run.schedule for run in evidence.sides.runs})
    if len(schedules) > 1:
        seen = "runs were made under different schedules"
        found = finding("mixed_schedules", f"The {seen}: {listing(schedules)}.", summary=f"the {seen}")
        yield from evidence.limited_to(lambda quantity: quantity.is_speed, found)


def waiting(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.metric.quantity.is_cpu_time or not evidence.measured:
        return
    baseline = next(iter(evidence.measured.values()))
    shares = {label: median(run.waiting for run in runs) for label, runs in evidence.measured.items()}
    message = f"Much of the time went to waiting: {shares_in_words(shares)}."
    if longer := [label for label, runs in evidence.measured.items() if _waits_longer(runs, baseline)]:
        yield finding("waiting", message, Effect.BLOCKS_PASS, f"{longer[0]} waits longer, which CPU time does not see")
    elif max(shares.values()) > MOSTLY:
        yield finding("waiting", message)


def _waits_longer(candidate: Sequence[Run], baseline: Sequence[Run]) -> bool:
    """Tell whether a candidate without wall times waits longer, by a material share of the baseline's whole time."""
    if any(run.schedule.has_wall_times for run in candidate):
        return False
    before, after = (median(map(seconds_waited, runs)) for runs in (baseline, candidate))
    whole = before + median(run.value(CPU.name) for run in baseline)
    return after - before > MATERIAL_WAITING * whole


def seconds_waited(run: Run) -> float:
    return run.value(CPU.name) * run.waiting / max(1 - run.waiting, 1e-6)


def background_work(evidence: Evidence) -> Iterator[Finding]:
    shares = {label: median(run.background for run in runs) for label, runs in evidence.measured.items()}
    if max(shares.values(), default=0) <= MATERIAL_BACKGROUND:
        return
    message = f"Part of the CPU time was spent with no request to serve: {shares_in_words(shares)}."
    found = finding("background_work", message, Effect.WITHHOLDS_VERDICT, "background work ran in the others' turns")
    yield from evidence.limited_to(lambda quantity: quantity.is_speed and not quantity.is_cpu_time, found)
    # Its owner is overcharged, which can hide a regression only if that is the baseline.
    effect = Effect.BLOCKS_PASS if shares.get(evidence.baseline, 0) > MATERIAL_BACKGROUND else Effect.INFORMS
    found = finding("background_work", message, effect, f"background work inflates the CPU time of {evidence.baseline}")
    yield from evidence.limited_to(lambda quantity: quantity.is_cpu_time, found)
