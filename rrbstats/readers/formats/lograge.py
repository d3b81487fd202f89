"""lograge's one line a request, as keys and values or as JSON. A file is a run."""

import re
from math import nan
from typing import Any, NamedTuple

import msgspec

from rrbstats.errors import InputError
from rrbstats.readers import reasons
from rrbstats.readers.file import File
from rrbstats.readers.traffic import ENDPOINT, HEALTH_PATH, Traffic
from rrbstats.runs import LeftOut, Run
from rrbstats.runs.requests import UNKNOWN_ENDPOINT
from rrbstats.runs.statuses import succeeded

HUNDREDTH_OF_A_MILLISECOND = 1e-5
NO_UNIT = (
    "its requests have no `duration` in milliseconds. If its lines are JSON, name the key and its unit: "
    "--column latency=NAME --column unit=s --column status=status"
)
_TIME_KEYS = ("@timestamp", "timestamp", "time")
# Only a Rails app, or an API mounted in one, logs these. Other programs log a `duration` in units of their own.
_KEYS_OF_RAILS = {"controller", "view", "db", "allocations"}
_OPENING_KEYS = {"method", "path", "format", "controller", "action", "prefix"}
_BARE_KEYS = {"method", "path", "format", "status", "duration", "prefix", *_TIME_KEYS}
_NUMBERS = ("status", "duration", "view", "db", "allocations")
# Under another program's bare keys, a larger number is more likely microseconds or nanoseconds.
_MOST_BARE_MILLISECONDS = 100_000
_PAIR = re.compile(r'(?<!\S)(@?\w+)=("?\d{4}-\d\d-\d\d \S*|\S*)')
_JSON_KEY = re.compile(r'"(method|controller|duration)":')
_OF_RAILS = re.compile(r"Completed \d+ [A-Z][^()]{0,60}in \d+ms")
_TWO_DECIMALS = re.compile(r"'\d+\.\d\d'")
_DECODER = msgspec.json.Decoder(dict[str, Any])
_METHOD = re.compile(r"[A-Z-]{3,20}")
_ENDPOINT = re.compile(ENDPOINT)
_ID_KEYS = ("request_id", "requestId", "request_uuid", "uuid")
_ID_TAG = re.compile(r"\[([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})\]")
_MOST_REMEMBERED = 1000


class _Failure(NamedTuple):
    action: tuple[object, object]
    raised: bool


def recognises(file: File) -> bool:
    return any(map(_is_request, map(_fields, file.first_lines))) or _is_bare(file)


def read(file: File) -> list[Run]:
    traffic = Traffic(file.window)
    is_bare = _is_bare(file)
    is_timed = False
    failed: dict[str, _Failure] = {}
    for line in file.lines():
        fields = _fields(line)
        if traffic.needs_clock and fields:
            own_time = next((fields[key] for key in _TIME_KEYS if key in fields), "")
            traffic.set_clock(f"{own_time} {fields['prefix']}")
        if not _is_request(fields, is_bare):
            if reason := _why_left_out(line, fields):
                traffic.leave_out(reason)
            continue
        status, duration, view, db, allocations = [_number(fields.get(key, nan)) for key in _NUMBERS]
        is_timed |= duration >= 0
        if status == 101:
            traffic.leave_out(reasons.CABLE)
        elif _is_error_page(fields, status, failed):
            traffic.leave_out(reasons.ERROR_PAGE)
        # The text of an error comes before the duration, and may run over several lines.
        elif status < 1000 and (duration >= 0 or ("error" in fields and not succeeded(status))):
            traffic.add(_label(fields), (status, duration, view, db, nan, allocations, nan))
        else:
            traffic.leave_out(reasons.UNREADABLE)
    if not is_timed:
        raise InputError(NO_UNIT)
    return traffic.runs(HUNDREDTH_OF_A_MILLISECOND)


def is_of_a_controller(line: str) -> bool:
    fields = _fields(line)
    return "controller" in fields and _is_request(fields)


def _is_error_page(fields: dict[str, Any], status: float, failed: dict[str, _Failure]) -> bool:
    """Tell whether another action answers for a request that has just failed. `failed` is kept up to date, by id."""
    if succeeded(status) and not failed:
        return False
    tag = _ID_TAG.search(fields["prefix"])
    request_id = next((str(fields[key]) for key in _ID_KEYS if fields.get(key)), tag[1] if tag else "")
    action = (fields.get("controller"), fields.get("action"))
    first = failed.pop(request_id, None)
    # A client may send an id again when it retries, or for its next request.
    if first and first.action != action and (first.raised or not succeeded(status)):
        return True
    if request_id and not succeeded(status):
        failed[request_id] = _Failure(action, raised="error" in fields or "exception" in fields)
        if len(failed) > _MOST_REMEMBERED:
            del failed[next(iter(failed))]
    return False


def _is_request(fields: dict[str, Any], is_bare: bool = False) -> bool:
    is_ours = not _KEYS_OF_RAILS.isdisjoint(fields) or (is_bare and "path" in fields and "duration" in fields)
    return is_ours and "status" in fields and bool(_METHOD.fullmatch(str(fields.get("method"))))


def _is_bare(file: File) -> bool:
    """Tell whether this is lograge with Rails's keys removed, as its two decimals or its lack of other keys show."""
    found = False
    for fields in map(_fields, file.first_lines):
        if _is_request(fields, is_bare=True):
            duration = fields.get("duration")
            is_plain = fields.keys() <= _BARE_KEYS and _number(duration) < _MOST_BARE_MILLISECONDS
            if _is_request(fields) or not (is_plain or _TWO_DECIMALS.fullmatch(repr(duration))):
                return False
            found = True
    return found


def _why_left_out(line: str, fields: dict[str, Any]) -> LeftOut | None:
    """Return the reason for a line that is no request, or None if it does not even resemble one."""
    if _OF_RAILS.search(line):
        return reasons.OTHER_KIND
    if not fields:
        return reasons.UNREADABLE if line.count("{") != line.count("}") and _JSON_KEY.search(line) else None
    if str(fields.get("controller")).endswith(("Channel", "Connection")):
        return reasons.CABLE
    lacks_its_end = "path" in fields and fields.keys() <= _OPENING_KEYS
    lacks_its_beginning = "method" not in fields and fields.keys() >= {"status", "duration", "view"}
    if lacks_its_end or lacks_its_beginning:
        return reasons.UNREADABLE
    return reasons.OTHER_CLIENT if "status" in fields and ("method" in fields or "duration" in fields) else None


def _label(fields: dict[str, Any]) -> str | LeftOut:
    if HEALTH_PATH.fullmatch(str(fields.get("path"))):
        return reasons.HEALTH_CHECK
    endpoint = f"{fields.get('controller') or ''}#{fields.get('action')}"
    return endpoint if _ENDPOINT.fullmatch(endpoint) else UNKNOWN_ENDPOINT


def _fields(line: str) -> dict[str, Any]:
    """Return a line's keys and values, with what precedes them as "prefix"."""
    if "method" not in line and "status" not in line:
        return {}
    prefix, _, rest = line.partition("{")
    # The request's own parameters stand in braces or after a quote, and must not pass for fields.
    first = _PAIR.search(prefix) if "method=" in prefix or "status=" in prefix else None
    if first and '"' not in prefix[: first.start()]:
        before, _, parameters = line.partition('{"')
        after = parameters.rpartition("}")[2] if "}" in parameters else ""
        # Of a key that comes twice, the first is lograge's own.
        pairs = _PAIR.findall(f"{before} {after}")
        return dict(reversed(pairs)) | {"prefix": prefix[: first.start()]}
    try:
        return _DECODER.decode("{" + rest[: rest.rfind("}") + 1]) | {"prefix": prefix}
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return nan
    return number if 0 <= number < 1e15 else nan
