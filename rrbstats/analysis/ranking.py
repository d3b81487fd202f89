"""Ranking a baseline and its candidates, and finding those that cannot be told from the best."""

from collections.abc import Sequence
from typing import NamedTuple

from rrbstats.analysis import suites
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import face
from rrbstats.analysis.rows import Tester
from rrbstats.analysis.verdicts import verdict_of
from rrbstats.cohort import Cohort
from rrbstats.errors import InputError
from rrbstats.runs.metrics import Metric


class Place(NamedTuple):
    """A cohort in a ranking. `outcome` is its comparison with the baseline, and None for the baseline itself."""

    cohort: Cohort
    outcome: Outcome | None
    tied_for_best: bool = False
    is_ranked: bool = True


def rank(outcomes: Sequence[Outcome]) -> list[Place]:
    """Return every cohort, the best estimate first. Those that cannot be ranked come last, and are never tied."""
    first = outcomes[0]
    metric = first.deciding.metric
    ranked = [Place(first.baseline, None)]
    unranked = []
    for outcome in outcomes:
        row = outcome.deciding
        # A candidate that fails more, or does other work, must not come out on top.
        if row.metric != metric or any(each.code != "no_spread" for each in row.findings):
            unranked.append(Place(outcome.candidate, outcome, is_ranked=False))
        else:
            ranked.append(Place(outcome.candidate, outcome))
    ranked.sort(key=_rise, reverse=metric.quantity.higher_is_better)

    best, *rivals = ranked
    tester = Tester(first.options)
    places = [best._replace(tied_for_best=bool(rivals))]
    for rival in rivals:
        is_worse = _is_worse(rival.cohort, best.cohort, metric, tester, len(rivals))
        places.append(rival._replace(tied_for_best=not is_worse))
    return places + unranked


def _rise(place: Place) -> float:
    if place.outcome is None:
        return 0
    row = place.outcome.deciding
    return row.change if row.baseline else row.difference


def _is_worse(rival: Cohort, best: Cohort, metric: Metric, tester: Tester, rivals: int) -> bool:
    """Each rival gets an equal share of alpha, so the truly best is left out at most half that often in all."""
    sides = face(best.runs, rival.runs, tester.options.paired)
    try:
        suite = suites.match(best, rival, metric, tester)
    except InputError:  # Two candidates need not share a benchmark.
        return False
    rows: list[Row] = [suite.overall] if suite else tester.rows(sides, [metric])
    level = sides.level((1 - tester.options.confidence) / rivals)
    return any(verdict_of(row, row.p_value < level, tester.options.margin) == Verdict.REGRESSED for row in rows)
