"""Ranking a baseline and its candidates, and finding those that cannot be told from the best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rrbstats.analysis import suites
from rrbstats.analysis.breakdown import CHANGED
from rrbstats.analysis.budgets import Budget, Fit, fit_of
from rrbstats.analysis.cohort_estimates import cohort_estimates, cohorts_of
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import pair_runs
from rrbstats.analysis.rows import Tester
from rrbstats.analysis.verdicts import verdict_of
from rrbstats.errors import InputError
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.intervals import Estimate

MORE_FAILURES = 0.01


class Place(NamedTuple):
    """A cohort in a ranking. `outcome` is its comparison with the baseline, and None for the baseline itself."""

    cohort: Cohort
    outcome: Outcome | None
    # Its values of the budgets' metrics.
    costs: Mapping[Metric, Estimate]
    fit: Fit
    is_ranked: bool
    tied_for_best: bool = False

    @property
    def competes(self) -> bool:
        return self.is_ranked and self.fit == Fit.WITHIN


@dataclass(frozen=True)
class Ranking:
    """Every cohort: those that compete, the best estimate first, and then the others.

    `winner` is the comparison of the best with the baseline, in which the interval allows for its being picked.
    It is None if the baseline is the best, or nothing competes.
    """

    outcomes: Sequence[Outcome]
    budgets: Sequence[Budget]
    places: list[Place]
    winner: Outcome | None

    @property
    def tied(self) -> list[str]:
        """The labels of the best, and of those that cannot be told from it."""
        return [place.cohort.label for place in self.places if place.tied_for_best]

    @property
    def doubtful_rivals(self) -> list[str]:
        """The labels of those whose estimate beats the best, and that may or may not meet the budget."""
        best = min((_loss(place) for place in self.places if place.competes), default=math.inf)
        in_doubt = (place for place in self.places if place.is_ranked and place.fit == Fit.IN_DOUBT)
        return [place.cohort.label for place in in_doubt if _loss(place) < best]

    def labels_that(self, fit: Fit) -> list[str]:
        return [place.cohort.label for place in self.places if place.fit == fit]


def rank(outcomes: Sequence[Outcome], budgets: Sequence[Budget] = ()) -> Ranking:
    first = outcomes[0]
    costs = cohort_estimates(cohorts_of(outcomes), [budget.metric for budget in budgets], outcomes)
    failing = _failing_more(outcomes)
    places = []
    for cohort, outcome in [(first.baseline, None), *((each.candidate, each) for each in outcomes)]:
        fit = fit_of(budgets, costs[cohort.label], cohort.runs, first.options.confidence)
        is_ranked = outcome is None or _can_be_ranked(outcome.deciding, first.deciding.metric)
        places.append(Place(cohort, outcome, costs[cohort.label], fit, is_ranked and cohort.label not in failing))
    places.sort(key=lambda place: (not place.is_ranked, list(Fit).index(place.fit), _loss(place)))

    competing = [place for place in places if place.competes]
    # A baseline that is left alone, since no candidate can be ranked, has beaten nothing.
    if not competing or not any(place.is_ranked and place.outcome for place in places):
        return Ranking(outcomes, budgets, places, None)
    best, tester = competing[0], Tester(first.options)
    for index, place in enumerate(competing):
        is_beaten = place is not best and (
            _lost_against_the_baseline(place, competing)
            or _is_worse(place.cohort, best.cohort, first.deciding.metric, tester, len(competing) - 1)
        )
        places[index] = place._replace(tied_for_best=not is_beaten)
    return Ranking(outcomes, budgets, places, best.outcome and _allowing_for_the_choice(best.outcome))


def _can_be_ranked(row: Row, metric: Metric) -> bool:
    """A candidate that fails more, or does other work, must not come out on top."""
    return row.metric == metric and all(each.code == "no_spread" for each in row.findings)


def _failing_more(outcomes: Sequence[Outcome]) -> list[str]:
    """Return the cohorts that clearly fail more often than another. In a grid, the baseline may well be one."""
    metric, confidence = Metric(ERROR_RATE), outcomes[0].options.confidence
    bounds = {}
    for label, estimates in cohort_estimates(cohorts_of(outcomes), [metric], outcomes).items():
        if found := estimates.get(metric):
            bounds[label] = np.nan_to_num(found.interval(confidence), nan=found.value)
    lowest = min((high for _, high in bounds.values()), default=0)
    return [label for label, (low, _) in bounds.items() if low > lowest + MORE_FAILURES]


def _loss(place: Place) -> float:
    if place.outcome is None or not place.is_ranked:
        return 0
    row = place.outcome.deciding
    rise = row.change if row.baseline else row.difference
    return -rise if row.metric.quantity.higher_is_better else rise


def _lost_against_the_baseline(place: Place, competing: Sequence[Place]) -> bool:
    """Whoever lost a comparison with another that competes is not the best, however noisy the best is."""
    if place.outcome is None:
        return any(each.outcome and each.outcome.verdict == Verdict.IMPROVED for each in competing)
    return place.outcome.verdict == Verdict.REGRESSED and any(each.outcome is None for each in competing)


def _is_worse(rival: Cohort, best: Cohort, metric: Metric, tester: Tester, rivals: int) -> bool:
    """Each rival gets an equal share of alpha, so the truly best is left out at most half that often in all."""
    row = _row_between(best, rival, metric, tester)
    level = pair_runs(best.runs, rival.runs, tester.options.paired).level((1 - tester.options.confidence) / rivals)
    return row is not None and verdict_of(row, row.p_value < level, tester.options.margin) == Verdict.REGRESSED


def _allowing_for_the_choice(outcome: Outcome) -> Outcome:
    """The best of many was probably lucky too. Intervals that hold for all at once hold for whichever is picked."""
    options = outcome.options
    strict = replace(options, confidence=1 - (1 - options.confidence) / outcome.candidates)
    wider = _row_between(outcome.baseline, outcome.candidate, outcome.deciding.metric, Tester(strict))
    if wider is None:
        return outcome
    row, low, high = outcome.deciding, wider.change_low, wider.change_high
    if row.verdict in CHANGED:  # Holm's test has settled the sign, for all candidates at once too.
        low, high = (max(low, 0), high) if row.change > 0 else (low, min(high, 0))
    return replace(outcome, deciding=replace(row, change_low=low, change_high=high))


def _row_between(a: Cohort, b: Cohort, metric: Metric, tester: Tester) -> Row | None:
    try:
        if suite := suites.match(a, b, metric, tester):
            return suite.overall
    except InputError:  # Two candidates need not share a benchmark.
        return None
    return next(iter(tester.rows(pair_runs(a.runs, b.runs, tester.options.paired), [metric])), None)
