"""The log of Rails 5 to 8, with or without the logger's prefix and tags. A file is a run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rrbstats.readers.file import File
from rrbstats.readers.formats import lograge
from rrbstats.readers.traffic import ENDPOINT, UNKNOWN, Traffic
from rrbstats.runs import Caveat, Run

WHOLE_MILLISECOND = 0.001
MOST_UNFINISHED = 0.01
# The last requests of a log may simply have been under way when it was copied.
LAST_REQUESTS = 20
MOST_OVERLAPPING = 0.1
SHARED_COUNTERS = Caveat(
    "shared_counters",
    "Requests overlap in the log. Rails counts allocations and GC time for the whole process, so under threads each "
    "request's figure holds the others' too, and rises with the load. Rely on them only with one thread a process.",
)

# What a collector such as syslog or Docker adds has no quote or brace, which keeps a request's parameters from
# passing for one of these lines.
_PREFIX = (
    r"""[^"'{]{0,200}?"""
    r"(?:[A-Z], \[[^#\]]{0,40}#(\d+)\] +\w+ -- [^:]{0,80}: |\[\d{4}[-/]\d\d[-/]\d\d[T ][^\]]{0,40}\] )?"
    r"((?:\[[^\]]{0,300}\] ){0,20})"
)
_TIME = r"(\d{1,12}(?:\.\d+)?)ms"
_STARTED = re.compile(rf'{_PREFIX}Started [A-Z-]+ ".*" for \S* at (?P<time>.*)')
_PROCESSING = re.compile(rf"{_PREFIX}Processing by ({ENDPOINT}) as")
# Its groups after the prefix are the status and `traffic.COLUMNS`. Gems add parts of their own among these.
_COMPLETED = re.compile(
    rf"{_PREFIX}Completed (\d{{1,3}}) [^()]{{0,60}}?in {_TIME}"
    rf"(?: \((?:Views: {_TIME})?(?:.*?ActiveRecord: {_TIME}(?: \((\d{{1,12}}) quer)?)?"
    rf"(?:.*?Allocations: (\d{{1,12}}))?(?:.*?GC: {_TIME})?|\s*$)"
)


@dataclass(slots=True)
class _Open:
    """A request that a controller has begun. `overtakers` are the rows that were completed above it, under its key."""

    endpoint: str
    rows_before: int
    overtakers: list[int] = field(default_factory=list)


def recognises(file: File) -> bool:
    return any("Completed " in line and _COMPLETED.match(line) for line in file.first_lines)


def read(file: File) -> list[Run]:
    traffic = Traffic(file.window)
    # By process id and tags. With a request id among the tags, each key has one request.
    open_requests: dict[tuple[str, str], list[_Open]] = {}
    started = overlapping = of_lograge = 0
    for line in file.lines():
        if "Completed " in line and (match := _COMPLETED.match(line)):
            if traffic.needs_clock:
                traffic.set_clock(line[: match.start(2)])
            pid, tags, *cells = match.groups("nan")
            overlapping += _complete(open_requests, (pid, tags), cells, traffic)
        elif "Processing by " in line and (match := _PROCESSING.match(line)):
            pid, tags, endpoint = match.groups("nan")
            open_requests.setdefault((pid, tags), []).append(_Open(endpoint, traffic.requests))
        elif "Started " in line and '" for ' in line and '"/cable' not in line:
            started += 1
            if traffic.needs_clock and (match := _STARTED.match(line)):
                traffic.set_clock(match["time"])
        elif "duration" in line:
            of_lograge += lograge.is_of_a_controller(line)
    traffic.refuse_other_kind(of_lograge)
    unfinished = [request for stack in open_requests.values() for request in stack]
    caveats = list(_unfinished(unfinished, traffic.requests))
    has_counters = any("Allocations: " in line or "GC: " in line for line in file.first_lines)
    if has_counters and overlapping > MOST_OVERLAPPING * traffic.requests:
        caveats.append(SHARED_COUNTERS)
    unrouted = max(0, started - traffic.requests - len(unfinished)) / max(1, started)
    return [replace(run, unrouted=unrouted) for run in traffic.runs(WHOLE_MILLISECOND, caveats)]


def _complete(
    open_requests: dict[tuple[str, str], list[_Open]], key: tuple[str, str], cells: list[str], traffic: Traffic
) -> bool:
    """Add a request, and tell whether another was completed while it ran.

    It is taken for the latest that is open under its key. That is right if those below it never complete. If one
    does, they did overlap, and nothing says which was which.
    """
    row, stack = traffic.requests, open_requests.get(key)
    if stack is None:
        traffic.add(UNKNOWN, cells)
        return False
    request = stack.pop()
    traffic.add(request.endpoint, cells)
    if request.overtakers:
        traffic.doubt_endpoints([*request.overtakers, row])
    if stack:
        stack[-1].overtakers += [*request.overtakers, row]
    else:
        del open_requests[key]
    return request.rows_before < row


def _unfinished(requests: list[_Open], completed: int) -> Iterator[Caveat]:
    lost = sum(request.rows_before < completed - LAST_REQUESTS for request in requests)
    if lost > MOST_UNFINISHED * completed:
        yield Caveat(
            "missing_requests",
            f"Over {MOST_UNFINISHED:.0%} of the requests that reached a controller never completed, and are left out. "
            "If workers were killed for being slow, the rest look too good.",
        )
