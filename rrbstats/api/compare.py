"""`compare` and `compare_all`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rrbstats.analysis import checks, suites
from rrbstats.analysis.budgets import parse_budgets
from rrbstats.analysis.checks import files, settings
from rrbstats.analysis.checks.verdicts import mixed_result, outlier_run
from rrbstats.analysis.inputs import Side, as_cohort, as_cohorts, deciding_metric, default_baseline
from rrbstats.analysis.outcome import Row
from rrbstats.analysis.own_data import STATISTIC, with_statistic
from rrbstats.analysis.pairing import Sides, pair_runs
from rrbstats.analysis.rows import Tester
from rrbstats.analysis.runs_needed import more_runs_to_settle
from rrbstats.analysis.settings import differences
from rrbstats.analysis.verdicts import judge, with_findings
from rrbstats.api.results import Comparison, Comparisons
from rrbstats.errors import InputError, suggest
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import metrics_of
from rrbstats.runs.findings import ALL, Finding
from rrbstats.runs.options import Options
from rrbstats.stats import Floats


def compare(
    a: Side,
    b: Side,
    *,
    metric: str | None = None,
    margin: float = 0.01,
    confidence: float = 0.95,
    percentiles: Sequence[float] | None = None,
    resamples: int = 10_000,
    rng: int | np.random.Generator | None = 0,
    interval: str = "fieller",
    paired: bool | None = None,
    labels: tuple[str, str] | None = None,
    unit: str | None = None,
    each: str | None = None,
    statistic: Callable[[Floats], float] | None = None,
    better: str | None = None,
) -> Comparison:
    """Compare the candidate `b` with the baseline `a`, taking each run as one piece of evidence.

    Sides that hold several benchmarks are compared benchmark by benchmark, and their geometric mean decides.

    Parameters
    ----------
    a, b
        A `Cohort`, a list of runs, anything that `load` takes, or one number a run. Or else a list with an array of
        request times for each run, or a DataFrame with columns such as `run` and `latency`.
    metric
        The metric that decides the verdict; by default throughput, or the foremost that the runs have.
        Plain numbers need it: "throughput", "time" or "memory". "median" and "p99.9" are of the requests.
    margin
        A change whose whole interval lies within this fraction is "equivalent".
    confidence
        The coverage of each interval; one minus this is the rate of false alarms.
    percentiles
        The request percentiles to show, in place of 50, 90, 95 and 99.
    resamples, rng
        The size and seed of the bootstrap. The seed is fixed, so two calls agree.
    interval
        For means: "fieller" (with Welch's test) or "bootstrap".
    paired
        By default, runs recorded in rounds are paired and no others. True pairs other runs in order.
    labels
        Names for the baseline and the candidate.
    unit
        That of numbers, arrays and DataFrames, such as "ms". By default they are in seconds and bytes.
    each
        What each plain number is: a "run", or a "request" of a single run. Over 100 get no verdict without it.
    statistic, better
        A function from a run's request times, in seconds, to a number; and whether "lower" or "higher" is better.
        It becomes the metric "statistic", which decides.

    Returns
    -------
    Comparison
        The verdict, a row for each metric, and any findings. Print it, or show it in a notebook.

    Examples
    --------
    >>> result = rrbstats.compare([9.1, 9.3, 9.2], [8.4, 8.6, 8.5], metric="time", labels=("main", "branch"))
    >>> result.sentence
    'branch takes 7.6% less time than main, 1.08 times the speed (95% interval 5.2% to 10%; 3 runs each).'
    >>> result.verdict == "improved"
    True
    """
    options = Options(
        metric=metric or (STATISTIC if statistic else None),
        margin=margin,
        confidence=confidence,
        percentiles=percentiles,
        resamples=resamples,
        rng=rng,
        interval=interval,
        paired=paired,
    )
    sides = (as_cohort(side, role, metric, unit, each) for side, role in ((a, "baseline"), (b, "candidate")))
    ours, theirs = (_with_any_statistic(side, statistic, better) for side in sides)
    baseline, candidate = _labelled(ours, theirs, labels)
    [result] = _compare(baseline, [candidate], options)
    return result


def compare_all(
    cohorts: Mapping[Any, Side],
    baseline: object = None,
    *,
    metric: str | None = None,
    margin: float = 0.01,
    confidence: float = 0.95,
    percentiles: Sequence[float] | None = None,
    resamples: int = 10_000,
    rng: int | np.random.Generator | None = 0,
    interval: str = "fieller",
    paired: bool | None = None,
    within: str | Sequence[str] = (),
    unit: str | None = None,
    each: str | None = None,
    statistic: Callable[[Floats], float] | None = None,
    better: str | None = None,
) -> Comparisons:
    """Compare every other cohort with one baseline, correcting for their number.

    Parameters
    ----------
    cohorts
        Two or more sides by label, as `Cohort.split` returns them. Each is anything that `compare` takes.
    baseline
        The baseline's label; by default the one that the files name, or one such as "before" or "main", or the first.
    metric
        The metric that decides each verdict; by default throughput, or the foremost that the runs have.
    margin, confidence, percentiles, resamples, rng, interval, paired, unit, each, statistic, better
        As in `compare`.
    within
        A budget such as "pss<600MiB", or a list of them. Only the cohorts that surely meet them can be the best.

    Returns
    -------
    Comparisons
        A mapping from each candidate's label to its `Comparison`.

    Examples
    --------
    >>> times = {"main": [9.1, 9.3, 9.2], "cache": [8.4, 8.6, 8.5], "index": [9.0, 9.4, 9.1]}
    >>> results = rrbstats.compare_all(times, baseline="main", metric="time")
    >>> {label: str(result.verdict) for label, result in results.items()}
    {'cache': 'improved', 'index': 'inconclusive'}
    """
    options = Options(
        metric=metric or (STATISTIC if statistic else None),
        margin=margin,
        confidence=confidence,
        percentiles=percentiles,
        resamples=resamples,
        rng=rng,
        interval=interval,
        paired=paired,
    )
    if not isinstance(cohorts, Mapping) or len(cohorts) < 2:
        raise InputError("compare_all needs a mapping of two or more cohorts, such as runs.split(KEY) returns")
    sides = as_cohorts(cohorts, metric, unit, each)
    candidates = {label: _with_any_statistic(side, statistic, better) for label, side in sides.items()}
    label = default_baseline(candidates) if baseline is None else str(baseline)
    if label not in candidates:
        raise InputError(f"baseline: no cohort is called {label!r}. {suggest(label, candidates)}")
    budgets = parse_budgets(within, candidates.values())
    first = candidates.pop(label)
    results = _compare(first, list(candidates.values()), options)
    return Comparisons(dict(zip(candidates, results, strict=True)), budgets)


def _with_any_statistic(cohort: Cohort, statistic: Callable[[Floats], float] | None, better: str | None) -> Cohort:
    if statistic is None and better is not None:
        raise InputError("better: it goes with `statistic`. Any other metric has its own direction")
    return cohort if statistic is None else with_statistic(cohort, statistic, better)


def _labelled(baseline: Cohort, candidate: Cohort, labels: tuple[str, str] | None) -> tuple[Cohort, Cohort]:
    if labels is None:
        if baseline.label != candidate.label:
            return baseline, candidate
        labels = ("baseline", "candidate")
    is_pair = isinstance(labels, Collection) and not isinstance(labels, str) and len(labels) == 2
    if not is_pair:
        raise InputError(f"labels: {labels!r} is not a pair of names")
    ours, theirs = labels
    return replace(baseline, label=str(ours)), replace(candidate, label=str(theirs))


@dataclass(frozen=True)
class _Tested:
    """One candidate's findings, and its rows before correction, each with the runs behind it."""

    sides: Sides
    deciding: Row
    others: list[tuple[Row, Sides]]
    findings: list[Finding]
    suite: suites.Suite | None = None


def _compare(baseline: Cohort, candidates: list[Cohort], options: Options) -> list[Comparison]:
    tester = Tester(options)
    tested = [_test(baseline, candidate, tester) for candidate in candidates]
    # The deciding rows are one family of tests, and all the other rows a second.
    deciders = judge([(each.deciding, each.sides) for each in tested], options)
    others = iter(judge([pair for each in tested for pair in each.others], options))

    results = []
    for candidate, each, deciding in zip(candidates, tested, deciders, strict=True):
        rows = [deciding, *islice(others, len(each.others))]
        result = Comparison(
            baseline=baseline,
            candidate=candidate,
            deciding=deciding,
            rows=rows,
            findings=[*each.findings, *_about_verdicts(_labels(baseline, candidate), each, rows, options)],
            differences=differences(each.sides),
            sides=each.sides,
            options=options,
            candidates=len(candidates),
            more_runs=more_runs_to_settle(deciding, each.sides, options, len(candidates)),
            is_suite=each.suite is not None,
            by_pass=each.suite is not None and each.suite.by_pass,
            unmatched=list(each.suite.unmatched) if each.suite else [],
        )
        results.append(result)
    return results


def _test(baseline: Cohort, candidate: Cohort, tester: Tester) -> _Tested:
    options = tester.options
    metric = deciding_metric([baseline, candidate], options.metric)
    labels, alpha = _labels(baseline, candidate), 1 - options.confidence
    findings = list(files.loading([baseline, candidate], metric))
    if options.metric is None:
        findings += settings.no_common_speed([baseline, candidate], metric)

    if suite := suites.match(baseline, candidate, metric, tester):
        findings += checks.of_suite(labels, suite, alpha)
        benchmarks = [
            (with_findings(row, findings, f"benchmark:{name}"), suite.shared[name].sides)
            for name, row in suite.rows.items()
        ]
        return _Tested(suite.all_runs, with_findings(suite.overall, findings), benchmarks, findings, suite)

    sides = pair_runs(baseline.runs, candidate.runs, options.paired)
    if not sides.having(metric.quantity.name).a:  # No pair has the metric on both sides.
        sides = Sides(baseline.runs, candidate.runs)
    other_metrics = [each for each in metrics_of(sides.runs, options.percentiles) if each != metric]
    rows = tester.rows(sides, [metric, *other_metrics])
    findings += checks.of_sides(labels, sides, metric, rows, alpha)
    deciding, *others = (with_findings(row, findings) for row in rows)
    return _Tested(sides, deciding, [(row, sides) for row in others], findings)


def _about_verdicts(labels: tuple[str, str], tested: _Tested, rows: list[Row], options: Options) -> Iterator[Finding]:
    if tested.suite is None:
        yield from outlier_run(labels, tested.sides, rows[0], options, ALL)
        yield from mixed_result(rows)
        return
    for row in rows[1:]:
        yield from outlier_run(labels, tested.suite.shared[row.name].sides, row, options, f"benchmark:{row.name}")


def _labels(baseline: Cohort, candidate: Cohort) -> tuple[str, str]:
    """Checks tell the sides apart by their labels."""
    if baseline.label == candidate.label:
        return "baseline", "candidate"
    return baseline.label, candidate.label
