"""Finding the Ruby exception in a command's output: what was raised, why, and where in the app."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

# Ruby's Logger and Rails's tags put these before a line.
_LOG_PREFIX = re.compile(r"(?:[A-Z], \[[^\]]*\] +[A-Z]+ -- [^:]*: ?)?(?:\[[^\]]*\](?: |$))*")
_CLASS = r"(?P<kind>[A-Z]\w*(?:::[A-Z]\w*)*)"
# Where any sentence could stand, a class is known by its name.
_ERROR_CLASS = r"(?P<kind>(?:[A-Z]\w*::)+[A-Z]\w*|[A-Z]\w*(?:Error|Exception))"
_PLACE = r"(?P<path>[^\s:][^:]*|<internal:[^>]*>):(?P<line>\d+)"
_METHOD = r":in [`'].*?'"
_FRAME = re.compile(rf"\s*(?:from )?{_PLACE}(?P<method>{_METHOD})?")
_UNCAUGHT = re.compile(rf"(?P<frame>{_PLACE}{_METHOD}): (?P<message>.*?)(?: \({_CLASS}\))?")
_LOGGED = re.compile(rf"(?P<cause>Caused by: |Information for cause: )?{_ERROR_CLASS} \((?P<message>.*?)(?P<end>\):?)?")
_PUMAS = re.compile(rf"(?:! Unable to load application: |.* Rack app .*?: #<){_CLASS}: (?P<message>.*?)>?")
# Rake and Bundler name the exception on the line after one of these.
_ANNOUNCEMENT = re.compile(r"\S+ aborted!|bundler: failed to load command: .*|Caused by:")
_FILLER = re.compile(r"\s*(\.\.\. \d+ levels\.\.\.|Tasks: TOP.*|\(See full trace .*)?")
_NOT_THE_APPS = re.compile(r"(\.\.|bin|vendor|\.bundle)/|(.*/)?(gems|rrbstats-[^/]*)/")


@dataclass
class RubyException:
    """`message` starts with the class. `later` is the output between it and the next exception, without frames."""

    message: list[str]
    frames: list[str] = field(default_factory=list)
    causes: list["RubyException"] = field(default_factory=list)
    later: list[str] = field(default_factory=list)

    def telling_cause(self) -> str:
        """Return the message of the deepest cause that says more than this one does."""
        said = "\n".join(self.message)
        news = [cause for cause in self.causes if cause.message[0].split(": ", 1)[-1] not in said]
        return "\n".join(news[-1].message) if news else ""

    def frame_in(self, folder: Path) -> str:
        """Return the innermost frame in the app's own files, relative to its `folder`."""
        frames = [frame for each in (self, *self.causes) for frame in each.frames]
        for match in filter(None, map(_FRAME.fullmatch, dict.fromkeys(frames))):
            for root in (folder.absolute(), folder.resolve()):
                path = os.path.relpath(root / match["path"], root)
                if not _NOT_THE_APPS.match(path) and os.path.isfile(root / path):
                    return f"{path}:{match['line']}{match['method'] or ''}"
        return ""


def last_exception(output: str) -> RubyException | None:
    # Every run asks, and parsing a healthy server's long log would be wasted.
    if not any(
        sign in output for sign in (":in ", "):\n", " aborted!", "Unable to load", "failed to load", "Rack app")
    ):
        return None
    found = _exceptions(output)
    # Any request for a missing page logs one of these, so it is the last resort.
    telling = [each for each in found if not each.message[0].startswith("ActionController::RoutingError")]
    if not found:
        return None
    chosen = (telling or found)[-1]
    return replace(chosen, later=found[-1].later or chosen.later)


def _exceptions(output: str) -> list[RubyException]:
    found: list[RubyException] = []
    current, previous, is_in_message = None, "", False
    for whole_line in output.replace("\0", "").splitlines():
        line = _LOG_PREFIX.sub("", whole_line, count=1).rstrip()
        if _FILLER.fullmatch(line):
            continue
        if start := _start(line, previous):
            current, is_cause, is_in_message = start
            (found[-1].causes if is_cause and found else found).append(current)
        elif current and _FRAME.fullmatch(line) and (":in " in line or " " not in line.strip().removeprefix("from ")):
            current.frames.append(line)
            is_in_message = False
        elif current and is_in_message:
            is_in_message = not line.endswith("):")
            current.message.append(line.removesuffix("):"))
        elif current and not _ANNOUNCEMENT.fullmatch(line):
            found[-1].later.append(whole_line)
        previous = line
    return found


def _start(line: str, previous: str) -> tuple[RubyException, bool, bool] | None:
    """If an exception starts on this line, return it, whether it is a cause, and whether its message may go on."""
    if match := _UNCAUGHT.fullmatch(line):
        if match["message"].startswith("warning: "):
            return None
        # Ruby prints a cause straight after the frames of the exception that it led to.
        return RubyException([_headline(match)], [match["frame"]]), previous.startswith("\tfrom "), True
    if _ANNOUNCEMENT.fullmatch(previous):
        return RubyException([line]), previous == "Caused by:", True
    if match := _PUMAS.fullmatch(line):
        return RubyException([_headline(match)]), False, True
    if match := _LOGGED.fullmatch(line):
        is_whole = match["end"] == "):" or bool(match["cause"] and match["end"])
        return RubyException([_headline(match)]), bool(match["cause"]), not is_whole
    return None


def _headline(match: re.Match[str]) -> str:
    return ": ".join(filter(None, [match["kind"], match["message"].strip()]))
