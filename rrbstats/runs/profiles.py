"""Where a run's time went: its queries, and samples of its stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rrbstats.runs.work import Work

GARBAGE_COLLECTION = "(garbage collection)"
OUTSIDE_THE_APP = "(outside the app)"


class Query(NamedTuple):
    """The timed queries of one shape that one line issued for one endpoint; "" where that is not known."""

    shape: str
    endpoint: str
    source: str
    executions: int
    seconds: float


class Frame(NamedTuple):
    """A method or template. Only those of the app have a `source`, which is file:line."""

    name: str
    source: str


class Stack(NamedTuple):
    """Frames from the outermost inwards, and how often the profiler found the CPU there."""

    frames: tuple[Frame, ...]
    samples: int

    @property
    def owner(self) -> Frame:
        """The nearest frame of the app, which asked for whatever Rails and the gems did below it."""
        if any(frame.name == GARBAGE_COLLECTION for frame in self.frames):
            return Frame(GARBAGE_COLLECTION, "")
        return next((frame for frame in reversed(self.frames) if frame.source), Frame(OUTSIDE_THE_APP, ""))


@dataclass(frozen=True, eq=False)
class Profile:
    """`queries` is None without Active Record or `ruby_stats`, and `stacks` is empty without `profile`.

    Only runs of an app's tests have `work`, and their stacks count allocations.
    """

    queries: Sequence[Query] | None = None
    stacks: Sequence[Stack] = ()
    work: Sequence[Work] = ()
