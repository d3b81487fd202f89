"""The lines of Heroku's router, in a log that has no requests of Rails or lograge. A file is a run."""

import re
from math import nan

from rrbstats.readers import reasons
from rrbstats.readers.file import File
from rrbstats.readers.traffic import HEALTH_PATH, Traffic
from rrbstats.runs import Run
from rrbstats.runs.requests import UNKNOWN_ENDPOINT

MILLISECOND = 1e-3
_ROUTER = re.compile(r"heroku[\[/ ]router\b.{0,40}?\bat=(\w+) ")
_OUTCOME = re.compile(r" service=(?:(\d{1,9})ms)? status=(\d{3})?(?!\S)")
_PATH = re.compile(r' path="?([^"?\s]*)')


def recognises(file: File) -> bool:
    return any(_ROUTER.search(line) and _OUTCOME.search(line) for line in file.first_lines)


def read(file: File) -> list[Run]:
    traffic = Traffic(file.window)
    for line in file.lines():
        if not (router := _ROUTER.search(line)):
            continue
        if traffic.needs_clock:
            traffic.set_clock(line[: router.start()])
        outcome, path, is_error = _OUTCOME.search(line), _PATH.search(line), router[1] == "error"
        if not outcome or not (is_error or all(outcome.groups())):
            traffic.leave_out(reasons.UNREADABLE)
        elif outcome[2] == "101":
            traffic.leave_out(reasons.CABLE)
        else:
            label = reasons.HEALTH_CHECK if path and HEALTH_PATH.fullmatch(path[1]) else UNKNOWN_ENDPOINT
            # An answer that broke off is an error, whatever its status.
            traffic.add(label, (0 if is_error else outcome[2], outcome[1] or nan, *[nan] * 5))
    return traffic.runs(MILLISECOND)
