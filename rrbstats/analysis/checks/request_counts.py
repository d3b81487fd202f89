"""Checks of how many requests the runs made. Sides that did different amounts of work cannot be compared."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from rrbstats.analysis.checks.evidence import Evidence, is_under_load
from rrbstats.runs import Run, having
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import REQUEST, THREAD, THROUGHPUT
from rrbstats.runs.run import answers
from rrbstats.runs.units import amount

WORK_TOLERANCE = 0.01
# In a test of fixed duration, a run's count may be 5% off what its speed predicts, and its length 10% off.
PACE_TOLERANCE, DURATION_TOLERANCE = 0.05, 0.1
# Random arrivals or pauses make a count vary by about its square root; this many of those are chance.
CHANCE_DEVIATIONS = 4
# Where the baseline's counts vary less than that, allow this many of their standard deviations.
SEEN_DEVIATIONS = 6
UNEQUAL_THREADS = "the threads did unequal work"


class _Load(NamedTuple):
    """A run's requests, failed ones included, their mean time, and how long they all took, where that is known."""

    requests: float
    latency: float | None
    seconds: float | None


def unequal_work(evidence: Evidence) -> Iterator[Finding]:
    threaded = having(evidence.sides.runs, THREAD.name)
    totals = {run: total for run in threaded if (total := _requests_made(run))}
    shares = [total / run.size(THREAD.name) for run, total in totals.items()]
    # Failed requests unbalance the threads too, and have their own finding.
    threads_differ = _is_unequal(shares) and not any(run.failures for run in threaded)
    counts = next(filter(None, (_unexplained_counts(*pair) for pair in _to_compare(evidence))), "")
    message, remedy = f"Runs made {counts}, which their speed does not explain.", ""
    if _is_unequal(list(totals.values())):
        seen = f"The runs made from {min(totals.values()):,} to {max(totals.values()):,} requests each"
        message = f"{seen}. Thread times are not comparable, and longer runs are better warmed up."
        remedy = "Give every run the same number of requests."
    elif threads_differ:
        seen = f"The load threads made from {min(shares):,.0f} to {max(shares):,.0f} requests each"
        message = f"{seen}, so thread times are not comparable."
        remedy = "Rely on throughput, or give every run the same number of threads."
    if counts:
        summary = f"the runs did unequal work, with {counts}"
        found = finding("unequal_work", message, Effect.BLOCKS_PASS, summary, remedy=remedy)
        yield from evidence.limited_to(is_under_load, found)
    if threads_differ:
        found = finding("unequal_work", message, Effect.WITHHOLDS_VERDICT, UNEQUAL_THREADS, remedy=remedy)
        yield from evidence.limited_to(lambda quantity: quantity.needs_equal_work, found)


def _to_compare(evidence: Evidence) -> list[tuple[Sequence[Run], Sequence[Run]]]:
    """Face each cohort with the baseline. `check` may be given a whole suite, whose benchmarks are not alike."""
    baseline, *others = evidence.groups.values()
    alike = [runs for runs in others if evidence.rows or runs[0].workload == baseline[0].workload]
    return [(baseline, runs) for runs in alike or [baseline]]


def _is_unequal(amounts: Sequence[float]) -> bool:
    return bool(amounts) and max(amounts) > min(amounts) * (1 + WORK_TOLERANCE)


def _unexplained_counts(baseline: Sequence[Run], candidate: Sequence[Run]) -> str:
    """Name a count of requests that differs from the baseline's usual one by more than speed explains, if any does.

    A load test fixes either its count or its duration. With a fixed duration a faster server gets more
    requests, but at most in proportion to its speed. Anything else means other settings, or lost requests.
    """
    ours, theirs = _loads(baseline), _loads(candidate)
    if not (ours and theirs):
        return ""
    usual = _summed_up(ours, median)
    counts = [load.requests for load in ours]
    # One run shows a large loss; the side as a whole, a small one.
    of_one, of_all = _tolerance(counts, runs=1), _tolerance(counts, runs=min(len(ours), len(theirs)))
    suspects = [(load, of_one) for load in (*theirs, *ours)] + [(_summed_up(theirs, fmean), of_all)]
    for load, tolerance in suspects:
        if not _is_explained(load, usual, tolerance):
            return _in_words(load, usual)
    return ""


def _requests_made(run: Run) -> int:
    """Count a run's requests, failed ones included; 0 where that is not known."""
    if answers(run) and REQUEST.name not in run.pooled:
        return answers(run) + run.failures
    if THREAD.name in run.samples and THROUGHPUT.name in run.samples:
        # Where only thread times were kept, throughput gives the count back.
        return round(float(run.samples[THROUGHPUT.name][0] * run.samples[THREAD.name].max())) + run.failures
    return 0


def _loads(runs: Sequence[Run]) -> list[_Load]:
    loads = []
    for run in runs:
        requests = _requests_made(run)
        if not requests or not run.has_planned_count:
            continue
        latency = seconds = None
        if REQUEST.name in run.samples and REQUEST.name not in run.pooled:
            latency = run.value(Metric(REQUEST))
        elif run.totals and run.totals.pace:
            # Only the ratio between sides is used, so 1 / rate can stand in for latency.
            latency = 1 / run.totals.pace
        if THROUGHPUT.name in run.samples and run.value(Metric(THROUGHPUT)) > 0:
            seconds = (requests - run.failures) / run.value(Metric(THROUGHPUT))
        loads.append(_Load(requests, latency, seconds))
    return loads


def _summed_up(loads: Sequence[_Load], centre: Callable[[list[float]], float]) -> _Load:
    latencies = [load.latency for load in loads if load.latency]
    durations = [load.seconds for load in loads if load.seconds]
    return _Load(
        requests=centre([load.requests for load in loads]),
        latency=centre(latencies) if latencies else None,
        seconds=centre(durations) if durations else None,
    )


def _tolerance(baseline_counts: list[float], runs: int) -> float:
    """Return how far the mean count of some `runs` may stray from what their speed gives."""
    if len(baseline_counts) > 1 and len(set(baseline_counts)) == 1:
        return WORK_TOLERANCE
    usual = median(baseline_counts)
    chance = CHANCE_DEVIATIONS * math.sqrt(usual)
    if len(baseline_counts) > 2:
        chance = min(chance, SEEN_DEVIATIONS * stdev(baseline_counts))
    return max(PACE_TOLERANCE, chance / usual / math.sqrt((runs + 1) / 2))


def _in_words(load: _Load, usual: _Load) -> str:
    words = f"{load.requests:,.0f} requests against the usual {usual.requests:,.0f}"
    if load.seconds and usual.seconds:
        words += f" (in {amount(load.seconds, 's')} against {amount(usual.seconds, 's')})"
    return words


def _is_explained(load: _Load, usual: _Load, tolerance: float) -> bool:
    ratio = load.requests / usual.requests
    if not _is_unequal([load.requests, usual.requests]):
        return True
    if load.seconds and usual.seconds:
        # A test may wait for the requests that are under way when its time is up.
        overrun = 2 * max(load.latency or 0, usual.latency or 0)
        if abs(load.seconds - usual.seconds) > DURATION_TOLERANCE * usual.seconds + overrun:
            return False
    speed = usual.latency / load.latency if usual.latency and load.latency else 1
    slack = 1 + tolerance
    return min(1, speed) / slack <= ratio <= max(1, speed) * slack
