"""What a table's columns mean: a tool's preset, with the user's roles laid over it."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrbstats.errors import InputError, suggest
from rrbstats.readers.tables.measures import ROLES, SECONDS_PER, Measure, known_measure, own_measure, quantity_of_role

# The fields of `Columns` that a user has set.
Roles: TypeAlias = Mapping[str, Any]
# True or false for each row.
Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which column of a table means what. Names are in lower case."""

    latency: str | None = None
    unit: str = "s"
    run: tuple[str, ...] = ()
    thread: str | None = None
    endpoint: str | None = None
    measures: tuple[Measure, ...] = ()
    success: str | None = None
    status: str | None = None
    start: str | None = None
    end: str | None = None
    time_unit: str | None = None
    decimal: str | None = None
    # A preset makes do without some columns; a column that the user named must be there.
    required: tuple[str, ...] = ()
    semicolons: bool = False
    # These may hold private text, so they never become settings.
    unshown: tuple[str, ...] = ()
    # Only a tool's preset sets the fields below.
    tool: str | None = None
    one_of: tuple[str, ...] = ()
    select_requests: Callable[[Any], Any] | None = None  # From a `Sheet` to its rows that are requests.
    success_may_be_empty: bool = False
    whole_numbers: bool = False
    memory_mib: str | None = None

    @property
    def leading(self) -> str | None:
        """The column by which a user's table is known: its request times or, with a row a run, its first metric."""
        if self.latency or not self.measures:
            return self.latency
        return self.measures[0].column

    @property
    def has_a_row_a_run(self) -> bool:
        return not (self.latency or self.memory_mib)

    @property
    def has_settings(self) -> bool:
        """Whether the table holds several runs, which its other columns may describe."""
        return bool(self.run) or self.has_a_row_a_run

    @property
    def numbers(self) -> set[str | None]:
        return {self.latency, self.start, self.end, self.memory_mib, *(each.column for each in self.measures)}

    def fits(self, names: set[str]) -> bool:
        return names.issuperset(self.required) and not (self.one_of and names.isdisjoint(self.one_of))


_WHOSE = "(http|response|resp|res|request|req|upstream|exit|return|is|has|num|n|total)*"
OF_STATUSES = _WHOSE + "(status(es|code)?|code|success(ful|rate)?|succeeded|ok|passed|outcome)"
OF_ERRORS = (
    _WHOSE + "(err|errors?|fail(s|ed|ures?)?|exception|non2xx)(count|rate|pct|percent|message|msg|code|requests)?"
)
_COLUMN_ROLES = ("latency", "thread", "endpoint", "success", "status", "start", "end")
_ROLES = (*_COLUMN_ROLES, "run", "unit", "time_unit", "decimal", "metric", *ROLES)


def column_name(name: object) -> str:
    return str(name).strip().casefold()


def is_named(pattern: str, name: str) -> bool:
    """Tell whether a column's name, without its parents in JSON and its punctuation, is `pattern`."""
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]", "", name.rpartition(".")[2])))


def checked_roles(given: Mapping[str, str | Sequence[str]] | None) -> Roles:
    """Check the `columns` that a user gave to `load`."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(
            f"columns: give roles and their columns, as in {{'latency': 'ms', 'unit': 'ms'}}, not {given!r}"
        )
    roles: dict[str, Any] = {}
    for role, value in given.items():
        if role not in _ROLES and not quantity_of_role(str(role)):
            raise InputError(f"columns: {role!r} is not a role. {suggest(str(role), _ROLES)}")
        if value is None or role == "metric":
            continue
        if role == "run":
            roles[role] = tuple(_checked_name(role, name) for name in _listed(value))
        else:
            roles[role] = _checked_name(role, value)
    if roles.get("decimal", ".") not in (".", ","):
        raise InputError("columns: decimal must be '.' or ','")
    measures = [
        known_measure(quantity, roles.pop(role), roles.get("unit"))
        for role in list(roles)
        if (quantity := quantity_of_role(role))
    ]
    measures += [own_measure(str(text)) for text in _listed(given.get("metric") or [])]
    of_runs = [measure.quantity.name for measure in measures if not measure.quantity.per_request]
    if of_runs and "latency" in roles:
        raise InputError(f"columns: {of_runs[0]} is for a table with a row a run, and latency for a row a request")
    if measures:
        roles["measures"] = tuple(measures)
        if "latency" not in roles:
            roles.pop("unit", None)
    if "unit" in roles and "latency" not in roles:
        raise InputError("columns: name the column of request times as latency")
    for role, needed_by in (("unit", "latency"), ("time_unit", "time_unit")):
        if needed_by in roles and roles.get(role) not in SECONDS_PER:
            raise InputError(f"columns: give the {role} as one of {', '.join(SECONDS_PER)}; it is never guessed")
    return roles


def columns_of(header: Iterable[object], preset: Columns, roles: Roles) -> Columns | None:
    """Return the user's roles laid over `preset`, or None if `header` is not of such a table."""
    names = set(map(column_name, header))
    if not preset.fits(names):
        return None
    if "latency" in roles:
        if roles["latency"] not in names or (preset.tool and not _is_surely_the_tools(names, preset)):
            return None
        preset = replace(preset, whole_numbers=False)
    elif preset.tool:
        if not all(measure.quantity.per_request for measure in roles.get("measures", ())):
            return None
    elif Columns(**roles).leading not in names:
        return None
    elif unusable := [role for role in _COLUMN_ROLES if role in roles]:
        raise InputError(f"columns: {unusable[0]} is for a table with a row a request; name its times as latency")

    # The user's column replaces the preset's for the same purpose. The preset's status still counts redirects.
    if "success" in roles or "status" in roles:
        preset = replace(preset, success=None, success_may_be_empty=False)
    if "start" in roles or "end" in roles:
        preset = replace(preset, start=None, end=None, time_unit=None)
    named = [roles[role] for role in _COLUMN_ROLES if role in roles]
    named += [measure.column for measure in roles.get("measures", ())]
    return replace(preset, **roles, required=(*preset.required, *named, *roles.get("run", ())))


def _is_surely_the_tools(names: set[str], preset: Columns) -> bool:
    """Tell whether a tool's rules should still apply when the user names the column of request times."""
    if not preset.latency:
        return False
    # Anyone's table may have a timestamp, in any unit, so that is too weak a sign of the tool.
    signs = set(preset.one_of) - {preset.start}
    return not preset.one_of or not names.isdisjoint(signs)


def _listed(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def _checked_name(role: str, name: object) -> str:
    # A data frame's labels need not be text: they may be numbers, or tuples.
    if isinstance(name, bool | bytes) or callable(name) or not isinstance(name, Hashable):
        raise InputError(f"columns: {role} must be a name, not {name!r}")
    return column_name(name)
