"""The formulas behind the posts' derived numbers, and whether a result agrees with what was printed."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from rrbstats import speedups

PRINTED = re.compile(r"(about |at least |at most )?(-?[\d,]+(?:\.\d+)?)(?: to (\d+(?:\.\d+)?))?(%?)")
# "About" allows a tenth either way.
ROUGHLY = 0.1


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


def agrees(printed: str, value: float) -> bool:
    """Tell whether `value` rounds to, or lies within, a printed number such as "4.7%" or "10 to 15%"."""
    match = PRINTED.fullmatch(printed)
    assert match, "the schema admits no other text"
    qualifier, first, last, percent_sign = match.groups()
    value *= 100 if percent_sign else 1
    low, high = (float(text.replace(",", "")) for text in (first, last or first))
    slack = rounding_of(first)
    if qualifier == "about ":
        slack = max(slack, ROUGHLY * abs(low))
    high_enough = qualifier == "at most " or value >= low - slack
    low_enough = qualifier == "at least " or value <= high + slack
    return high_enough and low_enough
