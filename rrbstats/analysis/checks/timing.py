"""Checks about time: the order of runs, drift over them, a run apart from the rest, and warmup."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from rrbstats.analysis.checks.evidence import Evidence, Groups
from rrbstats.errors import listing
from rrbstats.runs import Run, clock, having
from rrbstats.runs.estimates import is_pooled, own_values
from rrbstats.runs.findings import Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import per_request_quantity
from rrbstats.runs.units import duration
from rrbstats.stats import Floats
from rrbstats.stats.patterns import Line, common_slope, outliers
from rrbstats.stats.student import critical_t

# A comparison makes about seven of these tests, so each gets a small share of 5% false alarms.
ALPHA = 0.005
# Runs count as blocks when at least this share of pairs from the two sides is in the same order.
BLOCK_SHARE = 0.9
LEAST_DRIFT, LEAST_OUTLIER = 0.01, 0.02
# Opening 25% slower adds 2.5% to a run. A lower limit would flag warm RRB runs, which can open 14% slower.
LEAST_WARMUP_EFFECT = 0.25
# Parts of each thread's requests. The end is no yardstick: latency falls there as other threads finish.
EARLY, SETTLED = (0.0, 0.1), (0.4, 0.7)


def run_order(evidence: Evidence) -> Iterator[Finding]:
    groups, blocks = evidence.measured, []
    repeated = [label for label, runs in groups.items() if len(runs) > 1]
    for first, second in combinations(repeated, 2):
        workloads = {groups[first][0].workload, groups[second][0].workload} - {None}
        if len(workloads) > 1 and len(groups) > 2:
            continue  # The benchmarks of a suite are not compared with each other.
        if order := _block_order(first, second, groups):
            blocks.append(order)
    if blocks:
        yield finding("run_order", f"The runs were made in blocks: {listing(blocks, 3)}.")


def _block_order(first: str, second: str, groups: Groups) -> str:
    """Say which of two groups ran before the other, or nothing if they are interleaved."""
    times = clock([*groups[first], *groups[second]])
    if times is None:
        return ""
    ours, theirs = map(np.sort, np.split(times, [len(groups[first])]))
    # A tie counts half.
    ours_before = (np.searchsorted(ours, theirs, "left") + np.searchsorted(ours, theirs, "right")) / 2
    share = ours_before.mean() / len(ours)
    if max(share, 1 - share) < BLOCK_SHARE:
        return ""
    order = f"{first} ran before {second}" if share > 0.5 else f"{second} ran before {first}"
    gap = max(theirs[0] - ours[-1], ours[0] - theirs[-1])
    if groups[first][0].started and gap >= 1:
        return f"{order}, {duration(gap)} apart"
    return order


def drift(evidence: Evidence) -> Iterator[Finding]:
    metric, series = evidence.metric, {}
    for label, (runs, values) in _log_values(evidence.measured, metric).items():
        times = clock(runs)
        if len(runs) >= 4 and times is not None and np.ptp(times) > 0:
            progress = np.searchsorted(np.sort(times), times) / (len(runs) - 1)
            series[label] = (progress, values)
    fits = {label: common_slope([each]) for label, each in series.items()}
    shared = " and ".join(series) if len(series) == 2 else "all cohorts"
    if len(series) > 1:
        # If one cohort drifts and the others do not, name that one and not their common slope.
        apart = {label: line for label, line in fits.items() if _goes_its_own_way(label, series)}
        fits = apart | {shared: common_slope(list(series.values()))} | fits
    level = ALPHA / max(1, len(fits) / 3)
    for label, line in fits.items():
        if line.p_value < level and abs(line.slope) > LEAST_DRIFT:
            moved = "rose" if line.slope > 0 else "fell"
            size = abs(math.expm1(min(line.slope, 50)))
            message = f"In {label}, {metric.noun} {moved} {size:.1%} from the first run to the last."
            yield finding("drift", message, remedy=_drift_advice(evidence.sides.paired, is_shared=label == shared))
            return


def _drift_advice(paired: bool, is_shared: bool) -> str:
    if not paired:
        return ""
    if is_shared:
        return "Pairing cancels drift that the sides share, but their own values are not steady."
    return "If the other cohorts did not move with it, pairing cancels none of this: find the cause."


def _goes_its_own_way(label: str, series: Mapping[str, tuple[Floats, Floats]]) -> bool:
    own = common_slope([series[label]])
    rest = common_slope([each for other, each in series.items() if other != label])
    return Line(own.slope - rest.slope, math.hypot(own.error, rest.error), own.df + rest.df).p_value < 0.05


def outlying(groups: Groups, metric: Metric) -> dict[Run, str]:
    """Return the runs that stand apart from their cohort, each with what was seen."""
    found = {}
    for label, (runs, values) in _log_values(groups, metric).items():
        for index in outliers(values, ALPHA / max(1, len(groups) / 2)):
            distance = math.expm1(min(values[index] - np.median(values), 50))
            if abs(distance) > LEAST_OUTLIER:
                run = runs[index]
                side = "above" if distance > 0 else "below"
                name = run.name if run.path else f"Run {index + 1}"
                found[run] = f"{name} has {metric.noun} {abs(distance):.1%} {side} the median of {label}"
    return found


def not_warmed_up(evidence: Evidence) -> Iterator[Finding]:
    excesses = {label: _early_excess(runs) for label, runs in evidence.measured.items()}
    cold = [f"{excess:.0%} longer in {label}" for label, excess in excesses.items() if excess]
    if cold:
        message = f"The first tenth of the timed requests took longer than those in mid-run: {listing(cold)}."
        yield finding("not_warmed_up", message)


def _log_values(groups: Groups, metric: Metric) -> dict[str, tuple[list[Run], Floats]]:
    found = {}
    for label, group in groups.items():
        runs = having(group, metric.quantity.name)
        values = own_values(runs, metric)
        if runs and values.min() > 0 and not is_pooled(runs, metric.quantity.name):
            found[label] = (runs, np.log(values))
    shared_the_machine = all(run.schedule.shares_the_machine for runs, _ in found.values() for run in runs)
    if shared_the_machine and len(found) > 1:
        return _relative_to_first(found)
    return found


def _relative_to_first(logs: dict[str, tuple[list[Run], Floats]]) -> dict[str, tuple[list[Run], Floats]]:
    """What the machine did to a whole round cancels, and is no fault: only the ratios can drift or stand apart."""
    (first, (first_runs, first_values)), *others = logs.items()
    reference = {run.round: value for run, value in zip(first_runs, first_values, strict=True)}
    relative = {}
    for label, (runs, values) in others:
        ratios = {
            run: value - reference[run.round] for run, value in zip(runs, values, strict=True) if run.round in reference
        }
        if ratios:
            relative[f"{label} relative to {first}"] = (list(ratios), np.array(list(ratios.values())))
    return relative


def _early_excess(runs: Sequence[Run]) -> float:
    """Return how much slower the early requests are than the settled ones, or 0 unless that is clear."""
    log_ratios, variances = [], []
    for run in runs:
        times, thread_sizes = run.requests.times, run.requests.thread_sizes
        quantity = per_request_quantity([run])
        if quantity and not run.schedule.has_wall_times:
            times = run.samples[quantity.name]
            thread_sizes = (len(times),)
        if not thread_sizes:
            continue
        progress = _progress(thread_sizes)
        early, settled = (times[(start <= progress) & (progress < end)] for start, end in (EARLY, SETTLED))
        if len(early) >= 5 and len(settled) >= 15 and min(early.mean(), settled.mean()) > 1e-9:
            log_ratios.append(math.log(early.mean() / settled.mean()))
            variances.append(settled.var() / settled.mean() ** 2 * (1 / len(early) + 1 / len(settled)))
    if not log_ratios:
        return 0.0
    count, mean = len(log_ratios), float(np.mean(log_ratios))
    # Recorded runs all replay one request mix, so a mix that happens to open with slow pages does not average out.
    mixes = 1 if runs[0].round else count
    beyond_the_mix = mean > 3 * math.sqrt(np.mean(variances) / mixes)
    repeats = count < 3 or mean > critical_t(count - 1, 0.9) * np.std(log_ratios, ddof=1) / math.sqrt(count)
    excess = math.expm1(mean)
    if beyond_the_mix and repeats and excess > LEAST_WARMUP_EFFECT:
        return excess
    return 0.0


@lru_cache(maxsize=4)
def _progress(thread_sizes: tuple[int, ...]) -> Floats:
    """Return how far through its thread each request is, from 0 to 1."""
    return np.concatenate([np.arange(size) / size for size in thread_sizes])
