"""Checking the fields of a document, with errors that name them."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
import numpy as np

from rrbstats.errors import InputError
from rrbstats.runs import Configuration, Value
from rrbstats.stats import Floats

LARGEST_VALUE = 1e18
MOST_NESTING = 32

Shape = TypeVar("Shape")
Causes = Mapping[str, tuple[str, ...]]


def first_has_key(items: object, key: str) -> bool:
    """Tell whether `items` is a list that begins with an object holding `key`."""
    first = items[0] if isinstance(items, list) and items else None
    return isinstance(first, dict) and key in first


def shaped(value: Any, shape: type[Shape], field: str = "") -> Shape:
    """Convert part of a document to a typed `shape`."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = (field + place.rstrip("`")).lstrip(".")
        raise InputError(f"{place}: {problem}" if place else problem) from error
    except (UnicodeError, OverflowError) as error:
        raise InputError(f"{field or 'a field'}: {error}") from error


def measurements(values: Sequence[float], field: str) -> Floats:
    """Return times or sizes as an array; NaN, infinite and negative values are errors."""
    array = np.array(values, dtype=float)
    if len(array) and not (array.min() >= 0 and array.max() <= LARGEST_VALUE):
        index = int(np.argmin((array >= 0) & (array <= LARGEST_VALUE)))
        raise InputError(f"{field}[{index}]: {array[index]} is not a measurement (a finite number, zero or more)")
    return array


def measurement_lists(lists: Sequence[Sequence[float]], field: str) -> list[Floats]:
    """Return the `measurements` of each list. Checking them all at once is faster."""
    arrays = [np.fromiter(values, float, len(values)) for values in lists]
    together = np.concatenate([[0], *arrays])
    if not (together.min() >= 0 and together.max() <= LARGEST_VALUE):
        for index, values in enumerate(lists):
            measurements(values, f"{field}[{index}]")
    return arrays


def present(**quantities: Floats | float | None) -> dict[str, Floats]:
    """Return a run's samples, leaving out the quantities that it lacks."""
    arrays = {name: np.atleast_1d(np.asarray(given, float)) for name, given in quantities.items() if given is not None}
    for name, values in arrays.items():
        if len(values) == 1:  # A single value is derived from other fields, so nothing has checked it yet.
            measurements(values.tolist(), name)
    return {name: values for name, values in arrays.items() if len(values)}


def configured(
    settings: Mapping[str, Any], environment: Mapping[str, Any], causes: Causes, is_baseline: bool = False
) -> Configuration:
    """Return what was run, with keys flattened. The setting "benchmark", if there is one, names it in a suite."""
    keys = flat_keys(settings)
    name = str(keys["benchmark"]) if "benchmark" in keys else None
    return Configuration(
        settings=keys, environment=flat_keys(environment), causes=causes, benchmark=name, is_baseline=is_baseline
    )


def flat_keys(table: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Value]:
    """Return keys to select by: what is nested gets dotted names."""
    if depth > MOST_NESTING:
        raise InputError(f"{prefix[:40]}...: nested deeper than the limit of {MOST_NESTING} levels")
    keys: dict[str, Value] = {}
    for key, value in table.items():
        name = prefix + _encodable(key)
        if isinstance(value, list):
            value = {str(index): each for index, each in enumerate(value)}
        if isinstance(value, dict):
            keys |= flat_keys(value, f"{name}.", depth + 1)
        else:
            keys[name] = _encodable(value) if isinstance(value, str) else value
    return keys


def unix_seconds(text: object) -> float | None:
    """Return an ISO 8601 time as Unix seconds. Without a zone it is read as UTC, which keeps runs in order."""
    try:
        moment = datetime.fromisoformat(str(text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which cannot be printed."""
    return text if text.isascii() else text.encode(errors="replace").decode()
