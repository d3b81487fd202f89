"""Numbers as people read them. Nothing else ever rounds."""

import math
from decimal import Decimal

UNKNOWN = "n/a"
_SCALES = {
    "s": [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)],
    "B": [("GiB", 2.0**30), ("MiB", 2.0**20), ("KiB", 2.0**10), ("B", 1.0)],
    "fraction": [("%", 0.01)],
}


def scales_of(unit: str) -> list[tuple[str, float]]:
    return _SCALES.get(unit, [(unit, 1.0)])


def scale_for(value: float, unit: str) -> tuple[str, float]:
    """Return the display unit that suits `value`, and its size in the stored unit."""
    scales = scales_of(unit)
    if value == 0:
        return scales[0]
    for name, size in scales:
        if value >= size:
            return name, size
    return scales[-1]


def significant(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return UNKNOWN
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    decimals = digits - 1 - Decimal(f"{value:.{digits}g}").adjusted()  # After rounding, which may add a digit.
    if decimals >= 10:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, decimals)}f}"


def amount(value: float, unit: str, like: float | None = None) -> str:
    """Format a value, in the display unit that suits `like` where that is given."""
    name, size = scale_for(value if like is None else like, unit)
    space = "" if name in ("%", "") else " "
    return significant(value / size) + space + name


def percent(fraction: float, *, signed: bool = False) -> str:
    """Format a fraction. A signed one keeps its decimal, to line up in a table."""
    if math.isnan(fraction):
        return UNKNOWN
    if math.isinf(fraction):
        return "unbounded"
    decimals = _decimals_for(abs(fraction))
    if signed:
        return f"{100 * fraction:+,.{decimals}f}%"
    return f"{100 * fraction:,.{decimals}f}".rstrip("0").rstrip(".") + "%"


def _decimals_for(fraction: float) -> int:
    """A small bound must not round to a zero that its interval excludes, nor 99.99% to 100%."""
    decimals = 2 if 0 < fraction < 0.002 else 1
    if round(100 * fraction, 9) in (0, 100):
        return decimals
    while decimals < 5 and round(100 * fraction, decimals) in (0, 100):
        decimals += 1
    return decimals


def p_value(p: float) -> str:
    if math.isnan(p):
        return UNKNOWN
    return f"{p:.2g}" if p > 1e-300 else "<1e-300"


def duration(seconds: float) -> str:
    if seconds < 1.5:
        return "a second"
    for name, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 3 * size:
            return f"{seconds / size:,.0f} {name}"
    return f"{seconds:,.0f} seconds"


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"
