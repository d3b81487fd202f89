"""Columns that the user names as metrics: one of ours, such as `allocations`, or one of their own."""

import re
from typing import NamedTuple

from rrbstats.errors import InputError
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.quantities import QUANTITIES, Quantity, printed_time

SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
BYTES_PER = {"B": 1.0, "kB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30}
SCALES: dict[str, dict[str, float]] = {"s": SECONDS_PER, "B": BYTES_PER, "fraction": {"": 1, "%": 0.01}}
_OF_A_RUN = [name for name, quantity in QUANTITIES.items() if not quantity.is_distribution]
ROLES = [*_OF_A_RUN, "request_mean", "request_p99"]
_PRINTED = re.compile(r"request_(mean|p(?P<percent>\d{1,2}(\.\d+)?))")


class Measure(NamedTuple):
    """A column, what it measures, and the factor that brings it to that quantity's unit."""

    column: str
    quantity: Quantity
    scale: float


def quantity_of_role(role: str) -> Quantity | None:
    if printed := _PRINTED.fullmatch(role):
        return printed_time(float(printed["percent"]) if printed["percent"] else None)
    return QUANTITIES[role] if role in ROLES else None


def known_measure(quantity: Quantity, text: str, unit: str | None) -> Measure:
    """Parse a column's name, in lower case. It may end in its own unit, as in rss:MiB."""
    scales = {name.casefold(): scale for name, scale in SCALES.get(quantity.unit, {}).items()}
    column, colon, own_unit = text.rpartition(":")
    if colon and own_unit in scales:
        return Measure(column, quantity, scales[own_unit])
    if not scales or "" in scales:
        return Measure(text, quantity, 1)
    if unit not in scales:
        units = ", ".join(SCALES[quantity.unit])
        raise InputError(
            f"columns: {quantity.name} needs a unit, which is never guessed: NAME:UNIT, with one of {units}"
        )
    return Measure(text, quantity, scales[unit])


def own_measure(text: str) -> Measure:
    """Parse the role `metric`: NAME:UNIT:lower or NAME:UNIT:higher."""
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
    stored_unit = "s" if unit in SECONDS_PER else "B" if unit in BYTES_PER else unit
    quantity = Quantity(
        name,
        stored_unit,
        name,
        higher_is_better=better.lower() == "higher",
        plots=("runs",),
        per_request=True,
        may_be_constant=not unit,
        is_counted=not unit,
    )
    return Measure(name.casefold(), quantity, (SECONDS_PER | BYTES_PER).get(unit, 1.0))


def _is_taken(name: str) -> bool:
    try:
        metric_named(name)
    except InputError:
        return False
    return True
