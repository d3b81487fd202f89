"""The formulas behind the posts' derived numbers, and whether a result agrees with what was printed."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rrbstats import speedups

PRINTED = re.compile(r"(about |at least |at most )?(-?[\d,]+(?:\.\d+)?)(?: to (\d+(?:\.\d+)?))?(%?)")
# "About" allows a tenth either way.
ABOUT = 0.1
# "Roughly" allows the last digit to be one off, though at least and at most these shares of the number.
ROUGHLY_AT_LEAST, ROUGHLY_AT_MOST = 0.001, 0.25


class Formula(NamedTuple):
    text: str
    function: Callable[..., float]
    is_fraction: bool = True


FORMULAS = {
    "value": Formula("as measured", lambda value: value, is_fraction=False),
    "less_time": Formula("(old - new) / old", lambda old, new: (old - new) / old),
    "less_time_over_new": Formula("(old - new) / new", lambda old, new: (old - new) / new),
    "gain": Formula("new / old - 1", lambda old, new: new / old - 1),
    "share": Formula("new / old", lambda old, new: new / old),
    "time_ratio": Formula("old / new", lambda old, new: old / new, is_fraction=False),
    "quotient": Formula("a / b", lambda a, b: a / b, is_fraction=False),
    "product": Formula("product", lambda *factors: math.prod(factors), is_fraction=False),
    "product_share": Formula("product", lambda *factors: math.prod(factors)),
    "time_cuts": Formula("1 - product of (1 - cut)", speedups.compose_time_cuts),
    "two_steps": Formula("1 - (b / a) (d / c)", lambda a, b, c, d: 1 - b / a * d / c),
    "best_of": Formula("best / default - 1", lambda default, *others: max(others) / default - 1),
    "midpoint": Formula("(low + high) / 2", lambda low, high: (low + high) / 2, is_fraction=False),
    "exponent": Formula(
        "slope of log time on log size",
        lambda *pairs: speedups.growth_exponent(pairs[::2], pairs[1::2]),
        is_fraction=False,
    ),
}


def rounding_of(text: str) -> float:
    """Return how far a number may be from the digits printed for it."""
    return 0.5000001 * 10.0 ** -len(text.partition(".")[2])


def agreement(printed: str, value: float, from_rounded: Sequence[float] = ()) -> str:
    """Say how `value` compares with a printed number: "yes", "roughly" or "NO".

    It is "roughly" when the last printed digit is off by one, or when rounding explains the difference:
    `from_rounded` are other values that the rounded numbers behind `value` allow.
    """
    if agrees(printed, value):
        return "yes"
    possible = [value, *from_rounded]
    if _reaches(printed, min(possible), max(possible)) or _reaches(printed, value, value, loosely=True):
        return "roughly"
    return "NO"


def agrees(printed: str, value: float) -> bool:
    """Tell whether `value` rounds to, or lies within, a printed number such as "4.7%" or "10 to 15%"."""
    return _reaches(printed, value, value)


def _reaches(printed: str, least: float, most: float, *, loosely: bool = False) -> bool:
    """Tell whether any value from `least` to `most` rounds to a printed number or, `loosely`, nearly so."""
    match = PRINTED.fullmatch(printed)
    assert match, "the schema admits no other text"
    qualifier, first, last, percent_sign = match.groups()
    scale = 100 if percent_sign else 1
    low, high = (float(text.replace(",", "")) for text in (first, last or first))
    slack = rounding_of(first)
    if loosely:
        one_digit_off = min(3 * slack, ROUGHLY_AT_MOST * abs(low))
        slack = max(one_digit_off, ROUGHLY_AT_LEAST * abs(low))
    if qualifier == "about ":
        slack = max(slack, ABOUT * abs(low))
    high_enough = qualifier == "at most " or most * scale >= low - slack
    low_enough = qualifier == "at least " or least * scale <= high + slack
    return high_enough and low_enough
