"""lograge's one line a request, as keys and values or as JSON. A file is a run."""

import re
from math import nan
from typing import Any

import msgspec

from rrbstats.readers.file import File
from rrbstats.readers.traffic import ENDPOINT, UNKNOWN, Traffic
from rrbstats.runs import Run

HUNDREDTH_OF_A_MILLISECOND = 1e-5
_TIME_KEYS = ("@timestamp", "timestamp", "time")
_PAIR = re.compile(
    r"(?<!\S)(method|path|controller|action|status|allocations|duration|view|db|time|timestamp)"
    r'=("?\d{4}-\d\d-\d\d \S*|\S*)'
)
_FIRST_PAIR = re.compile(r"(?<!\S)@?\w+=")
_PARAMETERS = re.compile(r'\{".*"\S*\}|\{".*')
_OF_RAILS = re.compile(r"Completed \d+ [^()]{0,60}in \d+ms")
_METHOD = re.compile(r"[A-Z-]{3,20}")
_ENDPOINT = re.compile(ENDPOINT)


def recognises(file: File) -> bool:
    return any(map(_request, file.first_lines))


def read(file: File) -> list[Run]:
    traffic = Traffic(file.window)
    # An HTTP client or a router may log its own requests in the same style, but names no controller.
    needs_controller = any(map(is_of_a_controller, file.first_lines))
    of_rails = 0
    for line in file.lines():
        fields = _request(line)
        if not fields and _OF_RAILS.search(line):
            of_rails += 1
        if not fields or (needs_controller and "controller" not in fields):
            continue
        if traffic.needs_clock:
            own_time = next((fields[key] for key in _TIME_KEYS if key in fields), "")
            traffic.set_clock(f"{own_time} {fields['prefix']}")
        endpoint = f"{fields.get('controller')}#{fields.get('action')}"
        status, duration, view, db, allocations = (
            _number(fields.get(key)) for key in ("status", "duration", "view", "db", "allocations")
        )
        traffic.add(
            endpoint if _ENDPOINT.fullmatch(endpoint) else UNKNOWN, (status, duration, view, db, nan, allocations, nan)
        )
    traffic.refuse_other_kind(of_rails)
    return traffic.runs(HUNDREDTH_OF_A_MILLISECOND)


def is_of_a_controller(line: str) -> bool:
    return "controller" in _request(line)


def _request(line: str) -> dict[str, Any]:
    """Return the fields of a request's line, with what precedes them as "prefix"; of any other line, none."""
    if "status" not in line:
        return {}
    fields = _fields(line)
    # Action Cable's lines have a status and a duration too, but no method.
    is_request = _METHOD.fullmatch(str(fields.get("method"))) and ("path" in fields or "controller" in fields)
    status = _number(fields.get("status"))
    if not is_request or not 0 <= status < 1000 or status == 101:
        return {}
    # The text of an error comes before the duration, and may run over several lines.
    has_failed = (status == 0 or status >= 400) and "controller" in fields
    return fields if has_failed or _number(fields.get("duration")) >= 0 else {}


def _fields(line: str) -> dict[str, Any]:
    """The request's own parameters come after a brace or a quote, and must not pass for fields."""
    prefix, brace, rest = line.partition("{")
    first_pair = _FIRST_PAIR.search(prefix)
    if first_pair and "method=" in prefix and '"' not in prefix[: first_pair.start()]:
        # Of a key that comes twice, the first is lograge's own.
        return dict(reversed(_PAIR.findall(_PARAMETERS.sub("", line)))) | {"prefix": prefix[: first_pair.start()]}
    try:
        return msgspec.json.decode(brace + rest, type=dict[str, Any]) | {"prefix": prefix}
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return nan
    return number if 0 <= number < 1e15 else nan
