"""The arithmetic of speedups. Cuts and gains are fractions: 0.25 is 25%."""

import math
import numbers
import statistics
from collections.abc import Collection, Sequence
from decimal import Decimal

from rrbstats.errors import InputError

_NUMBER: tuple[type, ...] = (numbers.Real, Decimal)


def more_throughput(less_time: float) -> float:
    """Convert a cut in time to the gain in throughput.

    Parameters
    ----------
    less_time
        The fraction of the time saved, below 1. Negative for a slowdown.

    Returns
    -------
    float
        The fraction more work done in the same time.

    Examples
    --------
    >>> round(more_throughput(0.25), 3)
    0.333
    """
    return 1 / _time_factor(less_time) - 1


def less_time(more_throughput: float) -> float:
    """Convert a gain in throughput to the cut in time.

    Parameters
    ----------
    more_throughput
        The fraction more work done in the same time, above -1. Negative for a slowdown.

    Returns
    -------
    float
        The fraction of the time saved.

    Examples
    --------
    >>> less_time(3.0)
    0.75
    """
    return 1 - 1 / _speed_factor(more_throughput)


def compose_time_cuts(*cuts: float) -> float:
    """Return the total cut in time from cuts that do not overlap. Overlapping ones give less.

    Parameters
    ----------
    *cuts
        Each the fraction saved of the time that the earlier cuts left, below 1.

    Returns
    -------
    float
        The fraction of the original time saved.

    Examples
    --------
    >>> round(compose_time_cuts(0.1, 0.1), 3)
    0.19
    """
    return 1 - math.prod(map(_time_factor, cuts))


def compose_throughput_gains(*gains: float) -> float:
    """Return the total gain in throughput from gains made one after another.

    Parameters
    ----------
    *gains
        Each a fraction of the throughput just before it, above -1.

    Returns
    -------
    float
        The gain as a fraction of the original throughput.

    Examples
    --------
    >>> round(compose_throughput_gains(0.5, 0.1), 3)
    0.65
    """
    return math.prod(map(_speed_factor, gains)) - 1


def progress(gain: float, goal: float = 3.0) -> float:
    """Return how much of the way to `goal` times the speed a gain in throughput is.

    Speedups multiply, so the way is measured in logarithms: at 0.5, the same again reaches the goal.

    Parameters
    ----------
    gain
        The gain in throughput so far, as a fraction above -1.
    goal
        The speed to reach, as a multiple of the original, above 1.

    Returns
    -------
    float
        0 at the start and 1 at the goal.

    Examples
    --------
    >>> round(progress(1.0, goal=4), 3)
    0.5
    """
    if not _is_above(goal, 1):
        raise InputError(f"goal: {goal!r} must be a speed above 1, such as 3")
    return math.log(_speed_factor(gain)) / math.log(goal)


def growth_exponent(sizes: Sequence[float], times: Sequence[float]) -> float:
    """Return the k for which time grows as size ** k: 1 is linear, 2 quadratic.

    Parameters
    ----------
    sizes
        Numbers above zero, of which at least two differ.
    times
        The time at each size, above zero, in any one unit.

    Returns
    -------
    float
        The least-squares slope of log time on log size.

    Examples
    --------
    >>> round(growth_exponent([1, 2, 4], [3, 12, 48]), 3)
    2.0
    """
    log_sizes = _logarithms("sizes", sizes)
    log_times = _logarithms("times", times)
    if len(log_sizes) != len(log_times) or len(set(log_sizes)) < 2:
        raise InputError("a growth exponent needs a time for each of two or more sizes")
    return statistics.linear_regression(log_sizes, log_times).slope


def _logarithms(name: str, values: Sequence[float]) -> list[float]:
    if not isinstance(values, Collection) or not all(_is_above(value, 0) for value in values):
        raise InputError(f"{name}: a growth exponent needs a list of numbers, all above zero")
    return [math.log(value) for value in values]


def _is_above(value: float, bound: float) -> bool:
    return isinstance(value, _NUMBER) and value > bound


def _time_factor(cut: float) -> float:
    if not isinstance(cut, _NUMBER) or not cut < 1:
        raise InputError(f"a cut in time is a fraction below 1, such as 0.1 for 10%, not {cut!r}")
    return 1 - cut


def _speed_factor(gain: float) -> float:
    if not _is_above(gain, -1):
        raise InputError(f"a gain in throughput is a fraction above -1, not {gain!r}")
    return 1 + gain
