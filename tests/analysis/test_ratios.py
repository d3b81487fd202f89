"""Runs that shared the machine are compared by their ratio in each round."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rrbstats import compare, gate
from tests.factories import codes, message
from tests.stats.references import runs

A = np.array([100, 101, 99.5, 100.2, 100.9, 99.1, 100.4, 99.8])
B = np.array([101.2, 101.9, 100.4, 101.5, 101.7, 100.3, 101.2, 100.9])


def sides(a, b, schedule="duet"):
    return [runs({"schedule": schedule}, rounds=range(len(each)), cpu=each) for each in (a, b)]


@given(st.lists(st.floats(0.2, 5), min_size=8, max_size=8))
def test_drift_between_rounds_costs_nothing(machine):
    result, expected = compare(*sides(A * machine, B * machine)), stats.ttest_rel(np.log(B), np.log(A))
    row = result.deciding
    assert (row.change_low, row.change_high) == pytest.approx(np.expm1(expected.confidence_interval()))
    assert row.p_value == pytest.approx(expected.pvalue)
    assert (row.baseline, row.candidate) == pytest.approx([stats.gmean(each * machine) for each in (A, B)])
    assert (row.change, row.difference) == pytest.approx(
        (row.candidate / row.baseline - 1, row.candidate - row.baseline)
    )
    assert (result.verdict, codes(result)) == ("regressed", [])


def test_an_odd_ratio_is_an_outlier():
    assert "relative to baseline" in message(compare(*sides(A, B * [1, 1, 1.1, 1, 1, 1, 1, 1])), "outlier_run")


def test_only_an_open_question_of_rounds_points_to_the_other_schedules():
    for ask in (compare, gate):
        noisy = A, A * np.tile([1.1, 0.9], 4)
        assert '"duet"' in str(ask(*sides(*noisy, "rounds")))
        assert '"duet"' not in str(ask(*sides(*noisy, "turns")))
        assert '"duet"' not in str(ask(*sides(A, 2 * B, "rounds")))
