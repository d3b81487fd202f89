"""The log of Rails 5 to 8, with or without the logger's prefix and tags. A file is a run."""

import re
from http import HTTPStatus

from rrbstats.readers import reasons
from rrbstats.readers.file import File
from rrbstats.readers.formats import lograge
from rrbstats.readers.joining import Joiner, Source
from rrbstats.readers.traffic import ENDPOINT, HEALTH_PATH, Traffic
from rrbstats.runs import Caveat, LeftOut, Run

WHOLE_MILLISECOND = 0.001
MOST_OVERLAPPING = 0.1
SHARED_COUNTERS = Caveat(
    "shared_counters",
    "Requests overlap in the log. Rails counts allocations and GC time for the whole process, so under threads each "
    "request's figure holds the others' too, and rises with the load.",
)

# Brackets that change with each line: a time, or syslog's structured data.
_CHANGING = r'\d{4}[-/]\d\d[-/]|\d\d:\d\d:\d\d[.,\]]| *\d+\.\d+\]|[\w@]+ \w+="'
_TAG = rf"\[(?!{_CHANGING}|ActiveJob\])[^\]]{{0,500}}+\]"
# Its groups are the process id and the last series of tags, which may hold brackets of their own. Quotes and braces
# may stand only within brackets, so a request's parameters cannot pass for one of Rails's lines.
_PREFIX = re.compile(
    rf"""(?>[^"'{{\[]++|\[[^\]#]{{0,40}}+#(\d+)\]|((?:{_TAG}[^"'{{\[:\d]*+)+)|\[(?={_CHANGING})[^\]]{{0,500}}+\])*"""
)
# What Rails writes by default: the logger's prefix and a request id. It gives the same groups in half the time.
_DEFAULT_PREFIX = re.compile(r"(?:[A-Z], \[[0-9:.T-]{26} #(\d+)\] +[A-Z]+ -- : )?(\[[0-9a-f]{8}-[0-9a-f-]{27}\] )?")
# Rack and Python have each renamed a few statuses.
_RENAMED = r"(?:Unprocessable|Payload|Content|Request|Requested|URI|Range)[- ][A-Z][A-Za-z ]{0,30}?"
_PHRASE = "|".join([*(status.phrase for status in HTTPStatus), _RENAMED])
_BEFORE_PARTS = r"[^()]{1,60}?(?= in \S+ \((?:Views|ActiveRecord|Allocations|GC): )"
_TIME = r"(\d{1,12}(?:\.\d+)?)ms"
_STARTED = re.compile(r'Started [A-Z-]+ "([^\s?]*)\S*"(?: \[([\w-]*)\])? for ')
_PROCESSING = re.compile(rf"Processing by ({ENDPOINT})?")
# Its groups are the status and `traffic.COLUMNS`. Gems add parts of their own among these.
_COMPLETED = re.compile(
    rf"Completed (\d{{1,3}})? (?:{_PHRASE}||{_BEFORE_PARTS}) in {_TIME}"
    rf"(?: \((?:Views: {_TIME})?(?:.*?ActiveRecord: {_TIME}(?: \((\d{{1,12}}) quer)?)?"
    rf"(?:.*?Allocations: (\d{{1,12}}))?(?:.*?GC: {_TIME})?)?"
)
_LIKE_COMPLETED = re.compile(rf"Completed \d+( (?:{_PHRASE})(?: in\b| i?$|$))?")


def recognises(file: File) -> bool:
    return any((match := _COMPLETED.search(line)) and _source(match) for line in file.first_lines)


def read(file: File) -> list[Run]:
    traffic = Traffic(file.window)
    joiner = Joiner(traffic)
    line = ""
    for line in file.lines():
        if "Completed " in line and (match := _COMPLETED.search(line) or _LIKE_COMPLETED.search(line)):
            source, is_whole = _source(match), match.re is _COMPLETED
            if source is None or not (is_whole or match[1]):
                traffic.leave_out(reasons.APP_LINE)
                continue
            if traffic.needs_clock:
                traffic.set_clock(line[: match.start()])
            joiner.complete(source, match.groups("nan") if is_whole else None)
        elif "Processing by " in line and (match := _PROCESSING.search(line)):
            if match[1] and (source := _source(match)):
                joiner.process(source, match[1])
        elif "Started " in line and (match := _STARTED.search(line)):
            if source := _source(match):
                joiner.start(source, line[: match.start()] + line[match.end() :], _if_unrouted(match))
        elif "duration" in line and lograge.is_of_a_controller(line):
            traffic.leave_out(reasons.OTHER_KIND)
    joiner.finish(ends_in_started=bool(_STARTED.search(line)))
    has_counters = any("Allocations: " in line or "GC: " in line for line in file.first_lines)
    is_shared = has_counters and joiner.overlapping > MOST_OVERLAPPING * traffic.rows
    return traffic.runs(WHOLE_MILLISECOND, (SHARED_COUNTERS,) if is_shared else ())


def _source(message: re.Match[str]) -> Source | None:
    """Return the process id and tags before a message, or None if it stands within some other message."""
    line, end = message.string, message.start()
    prefix = _DEFAULT_PREFIX.fullmatch(line, 0, end) or _PREFIX.fullmatch(line, 0, end)
    return prefix.groups() if prefix else None


def _if_unrouted(started: re.Match[str]) -> LeftOut:
    """Return what a request counts as if no controller takes it up."""
    if started[2] or started[1].startswith("/cable"):
        return reasons.CABLE
    return reasons.HEALTH_CHECK if HEALTH_PATH.fullmatch(started[1]) else reasons.UNROUTED
