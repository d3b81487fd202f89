"""The search's rules at their edges, on answers that are written out in place of measured."""

from math import nan

import pytest

from rrbstats.analysis.outcome import Row
from rrbstats.commits.search import Search
from rrbstats.runs.findings import finding
from rrbstats.runs.metrics import metric_named


def row(baseline, candidate, within=0.0, findings=()):
    """Return a comparison whose difference is known to `within`."""
    difference = candidate - baseline
    low, high, scale = difference - within, difference + within, baseline or nan
    return Row(
        name="time",
        metric=metric_named("time"),
        baseline=baseline,
        candidate=candidate,
        baseline_runs=3,
        candidate_runs=3,
        change=difference / scale,
        change_low=low / scale,
        change_high=high / scale,
        difference=difference,
        difference_low=low,
        difference_high=high,
        findings=findings,
    )


def searched(values, answers=None):
    """Return the culprits' places and the questions. `answers` overrule the exact `values` of the commits."""
    asked = []

    def ask(question):
        asked.append(question)
        return (answers or {}).get(question[:3], row(values[question.before], values[question.after]))

    found = Search(ask).culprits(0, len(values) - 1, row(values[0], values[-1]))
    return [each[:2] for each in found], asked


WITHHELD = (finding("errors", "It fails more often."),)


@pytest.mark.parametrize(
    ("answer", "is_confirmed"),
    [
        (row(8, 8.5, 0.25), True),
        (row(8, 7.5, 0.25), True),
        (row(8, 8.5, 0.5), False),
        (row(8, 7.5, 0.5), False),
        (row(8, 8.25, 0.5), False),
        (row(8, 7.75, 0.5), False),
        (row(8, 9, nan), False),
        (row(8, 9, findings=WITHHELD), False),
        (None, False),
    ],
)
def test_only_an_interval_clear_of_zero_confirms_a_change(answer, is_confirmed):
    assert Search(lambda question: answer).confirm(0, 1) is (answer if is_confirmed else None)


@pytest.mark.parametrize("baseline", [0, 8])
@pytest.mark.parametrize(
    ("more", "within", "found"),
    [
        (2, 1, (0, 1)),
        (2, 2, (0, 2)),
        (1.5, 4, (1, 2)),
        (1.5, 4.5, (0, 2)),
        (6, nan, (0, 2)),
    ],
)
def test_a_step_needs_an_interval_that_excludes_one_end(baseline, more, within, found):
    before, after = found
    answers = {
        ("step", 0, 1): row(baseline, baseline + more, within),
        ("confirm", before, after): row(baseline, baseline + 6),
    }
    places, asked = searched([baseline, baseline + 3, baseline + 6], answers)
    assert places == [found]
    assert asked[0].is_settled(answers["step", 0, 1]) == (found != (0, 2))
    assert [each[1:3] for each in asked[1:]] == ([] if found == (0, 2) else [found])


def test_a_step_whose_verdict_is_withheld_decides_nothing():
    assert searched([8, 9, 9], {("step", 0, 1): row(8, 9, findings=WITHHELD)})[0] == [(0, 2)]


@pytest.mark.parametrize(("values", "steps"), [([1] * 3 + [2] * 6, [4, 2, 3]), ([1] * 7 + [2] * 2, [4, 6, 7])])
def test_the_steps_halve_the_range_and_share_one_chance_of_error(values, steps):
    *asked, last = searched(values)[1]
    assert [each.after for each in asked] == steps
    assert sum(each.level for each in asked) == pytest.approx(0.1)
    assert (last.purpose, last.level) == ("confirm", 0.02)


@pytest.mark.parametrize(("unclear", "found"), [([4], (0, 1)), ([4, 3], (0, 8))])
def test_the_search_gives_up_at_the_second_unclear_commit(unclear, found):
    answers = {("step", 0, place): row(8, 9, 5) for place in unclear}
    assert searched([8] + [10] * 8, answers)[0] == [found]


def test_a_commit_that_fresh_runs_show_to_go_the_other_way_is_not_named():
    assert searched([8, 9, 9], {("confirm", 0, 1): row(8, 7)})[0] == [(0, 2)]


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ([100, 100, 108, 108, 110], [(1, 2)]),
        ([100, 100, 106, 106, 110], [(1, 2), (3, 4)]),
        ([100, 103, 103, 109, 110], [(0, 1), (2, 3), (3, 4)]),
        ([100, 100, 94, 94, 90], [(1, 2), (3, 4)]),
        ([0, 0, 6, 6, 10], [(1, 2), (3, 4)]),
        ([10, 10, 0, 0, 0], [(1, 2)]),
        ([0.25, 0.3125, 0.4, 1, 1], [(0, 1), (1, 2), (2, 3)]),
    ],
)
def test_a_large_rest_of_the_change_is_searched_for_too(values, found):
    assert searched(values)[0] == found


def test_a_rest_that_goes_the_other_way_is_not_blamed():
    assert searched([100, 100, 106, 106, 110], {("confirm", 2, 4): row(106, 104)})[0] == [(1, 2)]
