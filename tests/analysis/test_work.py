"""What fails, and what is only shown, in the work of an app's tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rrbstats.analysis.work import cases_of, changes_in, reasons_against
from rrbstats.runs.limits import Limits
from rrbstats.runs.work import Work, WorkQuery


def work(*queries, rows=0, objects=10_000, **keys):
    """Each query is a table, how often it is read, and how many of those times were in one loop."""
    made = [
        WorkQuery(
            f"SELECT {table} FROM {table.rpartition('/')[0] or 't'}", f"{table}.rb:1", times, rows, loop, "a.rb:1"
        )
        for table, times, loop in queries
    ]
    return Work("Page#show", "request", made, [("Page#show (a.rb)", "a.rb:1", objects)], **keys)


def codes(before, after, **by_name):
    before, after = (each if isinstance(each, list) else [each] * 3 for each in (before, after))
    cases = cases_of([[each] for each in before if each], [[each] for each in after])
    return [each.code for each in reasons_against(cases, Limits(0.05, by_name))]


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        pytest.param([("a", 1, 1), ("in", 1, 1)], [("a", 1, 1), ("b", 2, 2)], True, id="a new loop over two fixtures"),
        pytest.param([("a", 1, 1)], [("a", 3, 1)], True, id="repeats from several places"),
        pytest.param([("a", 9, 9)], [("a", 11, 11)], True, id="a longer loop"),
        pytest.param([("a", 9, 9)], [("a", 10, 9)], False, id="one more"),
        pytest.param([("a", 1, 1)], [("a", 2, 1), ("b", 1, 1), ("c", 1, 1)], False, id="a new feature"),
        pytest.param([("a", 9, 9)], [("b", 9, 9), ("c", 1, 1), ("d", 1, 1)], False, id="an old loop, rewritten"),
        pytest.param([("x/a", 9, 9)], [("x/in", 1, 1), ("y/b", 9, 9)], True, id="one fixed, another made"),
        pytest.param([("a", 9, 9)], [("a", 1, 1)], False, id="a fix"),
    ],
)
def test_a_query_fails_only_if_it_repeats_more_often(before, after, fails):
    assert codes(work(*before), work(*after)) == ["n_plus_one"] * fails
    assert changes_in(cases_of([[work(*before)]], [[work(*after)]]))


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        ({"objects": 100_000}, {"objects": 105_001}, True),
        ({"objects": 100_000}, {"objects": 105_000}, False),
        ({"objects": 1000}, {"objects": 1900}, False),
        ({"rows": 2}, {"rows": 13}, True),
        ({"rows": 2}, {"rows": 12}, False),
        ({"rows": 1000}, {"rows": 1040}, False),
    ],
)
def test_rows_and_allocations_fail_beyond_the_limit_unless_the_rise_is_small(before, after, fails):
    assert codes(work(("a", 1, 1), **before), work(("a", 1, 1), **after)) == ["regression"] * fails


@pytest.mark.parametrize(("limit", "fails"), [(1.9, True), (2, False)])
def test_a_limit_by_name_accepts_an_n_plus_one(limit, fails):
    assert codes(work(("a", 1, 1)), work(("a", 3, 3)), **{"Page#*": limit}) == ["n_plus_one"] * fails


def test_new_work_fails_only_for_a_loop_in_new_code():
    assert codes(None, work(("a", 2, 2), new_loopers=["a.rb:1"])) == ["n_plus_one"]
    assert codes(None, work(("a", 20, 20), objects=10**7)) == []


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.integers(-900, 4000), min_size=3, max_size=6, unique=True))
def test_counts_that_vary_are_judged_by_scipys_paired_interval(rises):
    before = [10_000 + 100 * place for place in range(len(rises))]
    after = [old + rise for old, rise in zip(before, rises, strict=True)]
    low, high = stats.ttest_rel(after, before).confidence_interval()
    expected = ["regression"] if low > 0 and (low + high) / 2 > 1000.001 else ["not_ruled_out"] * bool(high > 1000)
    assert codes(*([work(objects=each) for each in side] for side in (before, after))) == expected
