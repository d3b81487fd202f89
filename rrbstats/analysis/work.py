"""How much work runs did, and of what kind. Sides that did different work cannot be compared."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from rrbstats.runs import Run, having
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import REQUEST, THREAD, THROUGHPUT
from rrbstats.runs.run import answers
from rrbstats.runs.units import amount

WORK_TOLERANCE = 0.01
# For runs of a fixed duration: how far their counts may stray from what their speed gives, and their lengths differ.
PACE_TOLERANCE, DURATION_TOLERANCE = 0.05, 0.1
# Random arrivals or pauses make a count vary by about its square root; this many of those are chance.
CHANCE_DEVIATIONS = 4
# The same for the deviation that the baseline shows, which few runs may well understate.
SEEN_DEVIATIONS = 6
MATERIAL_REDIRECT_SHARE = 0.05


class _Load(NamedTuple):
    """A run's requests, failed ones included, their mean time, and how long they all took, where that is known."""

    requests: float
    latency: float | None
    seconds: float | None


def work_done(runs: Sequence[Run]) -> tuple[list[int], list[float]]:
    """Return the requests of each run that was made by threads with a share each, and that share."""
    totals, shares = [], []
    for run in having(runs, THREAD.name):
        if total := _requests_made(run):
            totals.append(total)
            shares.append(total / run.size(THREAD.name))
    return totals, shares


def is_unequal(amounts: Sequence[float]) -> bool:
    return bool(amounts) and max(amounts) > min(amounts) * (1 + WORK_TOLERANCE)


def threads_did_unequal_work(runs: Sequence[Run]) -> bool:
    _, shares = work_done(runs)
    return any(run.failures for run in runs) or is_unequal(shares)


def unexplained_counts(baseline: Sequence[Run], candidate: Sequence[Run]) -> str:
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


def splits_boots(runs: Sequence[Run]) -> bool:
    """Tell whether some of the runs are only the endpoints of one boot, and so share its luck."""
    boots = [run.part_of for run in runs if run.part_of is not None]
    return len(set(boots)) < len(boots)


def redirect_share(runs: Sequence[Run]) -> float:
    return sum(run.redirects for run in runs) / max(1, sum(map(answers, runs)))


def share_without_a_page(runs: Sequence[Run]) -> float:
    """Return the share of requests (or executions) that were redirected or failed."""
    failures = sum(run.failures for run in runs)
    successes = sum(answers(run) or not run.failures for run in runs)
    return (failures + sum(run.redirects for run in runs)) / max(1, failures + successes)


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
        # wrk's histograms hold samples that it made up, and a log as many requests as its visitors made.
        if not requests or run.requests.counts is not None or run.is_traffic:
            continue
        latency = seconds = None
        if REQUEST.name in run.samples and REQUEST.name not in run.pooled:
            latency = run.value(Metric(REQUEST))
        elif run.totals and run.totals.pace:
            latency = 1 / run.totals.pace  # In proportion to it, which is all that matters.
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
    if not is_unequal([load.requests, usual.requests]):
        return True
    if load.seconds and usual.seconds:
        # A test may wait for the requests that are under way when its time is up.
        overrun = 2 * max(load.latency or 0, usual.latency or 0)
        if abs(load.seconds - usual.seconds) > DURATION_TOLERANCE * usual.seconds + overrun:
            return False
    speed = usual.latency / load.latency if usual.latency and load.latency else 1
    slack = 1 + tolerance
    return min(1, speed) / slack <= ratio <= max(1, speed) * slack
