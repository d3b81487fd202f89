"""Columns that the user names as metrics: one of ours, such as `allocations`, or one of their own."""

from collections.abc import Sequence
from typing import NamedTuple

from rrbstats.errors import InputError
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.quantities import QUANTITIES, Quantity

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
BYTES_PER = {"B": 1.0, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30}
# A run's requests give these, so no column of a table of requests can.
OF_WHOLE_RUNS = [name for name, quantity in QUANTITIES.items() if not quantity.per_request]
OF_EACH_REQUEST = [
    name for name, quantity in QUANTITIES.items() if quantity.per_request and not quantity.is_distribution
]


class Measure(NamedTuple):
    """A column, what it measures, and the factor that brings it to that quantity's unit."""

    column: str
    quantity: Quantity
    scale: float


def known_measure(role: str, column: str, unit: str | None) -> Measure:
    quantity = QUANTITIES[role]
    if quantity.unit != "s":
        return Measure(column, quantity, 1)
    if unit not in SECONDS_PER:
        raise InputError(f"columns: give the unit of {role} as one of {', '.join(SECONDS_PER)}; it is never guessed")
    return Measure(column, quantity, SECONDS_PER[unit])


def own_measures(given: str | Sequence[str], per_request: bool) -> list[Measure]:
    """Parse the role `metric`: one or more of NAME:UNIT:lower and NAME:UNIT:higher."""
    texts = given if isinstance(given, list | tuple) else [given]
    return [_own_measure(str(text), per_request) for text in texts]


def _own_measure(text: str, per_request: bool) -> Measure:
    parts = [part.strip() for part in text.rsplit(":", 2)]
    if len(parts) != 3 or not parts[0] or parts[2].lower() not in ("lower", "higher"):
        raise InputError(
            f"columns: metric: {text!r} is not NAME:UNIT:BETTER, such as queue:ms:lower or hits::higher. "
            "Which direction is better is never guessed"
        )
    name, unit, better = parts
    if _is_taken(name):
        raise InputError(
            f"columns: metric: rrbstats knows {name!r} already; give that as the role, as in {name}={name}"
        )
    stored_unit, scale = unit, 1.0
    if unit in SECONDS_PER:
        stored_unit, scale = "s", SECONDS_PER[unit]
    elif unit in BYTES_PER:
        stored_unit, scale = "B", BYTES_PER[unit]
    quantity = Quantity(
        name,
        stored_unit,
        name,
        higher_is_better=better.lower() == "higher",
        plots=("runs",),
        per_request=per_request,
        may_be_constant=not unit,
        is_counted=not unit,
    )
    return Measure(name.casefold(), quantity, scale)


def _is_taken(name: str) -> bool:
    try:
        metric_named(name)
    except InputError:
        return False
    return True
