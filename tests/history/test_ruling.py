"""A history passes only what its recent points rule out."""

import numpy as np
import pytest

import rrbstats
from benchmarks import rulings
from rrbstats.stats.steps.tails import Noise


def status(values, **options):
    return rrbstats.trend(
        {"time": values} if isinstance(values, np.ndarray) else values, max_regression=0.05, **options
    ).status


def steady(points, spread=1, seed=0):
    return np.random.default_rng(seed).normal(100, spread, points)


@pytest.mark.parametrize("nights", range(1, 10))
def test_a_step_in_a_short_history_does_not_pass(nights):
    assert status(steady(10) * np.where(np.arange(10) >= 10 - nights, 1.1, 1)) != "passed"


def test_an_old_spike_excuses_no_new_one():
    values = steady(60)
    values[20] = 200
    assert status(values) == "passed"
    values[-1] = 200
    assert status(values) == "inconclusive"


def test_noise_that_could_hide_a_regression_gives_no_pass_without_a_wider_limit():
    assert status(steady(40, spread=8)) == "inconclusive"
    assert status(steady(40, spread=8), limits={"time": 0.3}) == "passed"


def test_a_drift_that_goes_on_counts_in_full_unless_its_past_is_accepted():
    creep = steady(100) + np.linspace(0, 25, 100)
    assert status(creep) == "failed"
    assert status(creep, since="94") == "passed"


@pytest.mark.parametrize("nights", [1, 3, 8])
def test_a_new_machine_passes_once_its_level_is_accepted(nights):
    is_new = np.arange(40) >= 40 - nights
    table = {"build": range(40), "host": np.where(is_new, "b", "a"), "time": steady(40) * (1 + is_new)}
    assert status(table) == "inconclusive"
    assert status(table, since=str(40 - nights)) == "passed"
    with pytest.raises(rrbstats.InputError, match="since"):
        status(table, since="nowhere")


@pytest.mark.parametrize("size", [1, 4, 30])
def test_the_error_of_a_mean_of_alike_points_is_that_of_their_covariances(size):
    covariances = 0.5 ** np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    assert Noise(2, 3, 9, True).of_mean(size) == pytest.approx(2 * np.sqrt(covariances.sum()) / size)


@pytest.mark.slow
def test_bad_nights_seldom_pass_and_healthy_ones_mostly_do():
    bad, healthy = ([rulings.history((rulings.normal, each, 5, seed)) for seed in range(60)] for each in (False, True))
    assert bad.count("passed") <= 3 and healthy.count("passed") >= 54 and "failed" not in healthy
