"""Joining the Started, Processing and Completed lines of Rails's log into requests."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rrbstats.readers import reasons
from rrbstats.readers.traffic import Traffic, moment_in
from rrbstats.runs import LeftOut
from rrbstats.runs.requests import UNKNOWN_ENDPOINT
from rrbstats.runs.statuses import succeeded

# A line's process id and tags. With a request id among the tags, a source has just one request.
Source = tuple[str | None, ...]

# A request within this many of either end of a log may have been cut off by that end.
EDGE = 5


@dataclass(slots=True)
class _Request:
    """A request that has not completed."""

    moment: float
    clock: str = ""  # Its Started line without the path, which holds the time. Empty if it had none.
    label: str | LeftOut = UNKNOWN_ENDPOINT
    number: int = 0  # How many requests had reached a controller when it did.
    depth: int = 1  # The most requests of its source, itself and later ones, that were open at once.
    overtakers: list[list[int]] = field(default_factory=list)  # Rows that completed meanwhile, in overlapping groups.


class Joiner:
    """Gives `traffic` each request that completes, and at the `finish` counts those that did not."""

    def __init__(self, traffic: Traffic) -> None:
        self.overlapping = 0
        self._traffic = traffic
        self._started: dict[Source, list[_Request]] = {}
        self._open: dict[Source, list[_Request]] = {}
        self._unannounced: dict[Source, int] = {}  # The row of a Completed line that had no Processing line.
        self._begun_before: set[int] = set()
        self._failed: set[Source] = set()
        self._last_clock = ""
        self._unrouted = self._begun = self._most_overtaken = self._deepest = 0

    def start(self, source: Source, clock: str, if_unrouted: LeftOut) -> None:
        self._last_clock = clock
        if self._traffic.needs_clock:
            self._traffic.set_clock(clock)
        if if_unrouted is reasons.CABLE:
            self._traffic.leave_out(reasons.CABLE)
        else:
            self._unrouted += 1
            self._started.setdefault(source, []).append(_Request(self._traffic.now, clock, if_unrouted, self._begun))

    def process(self, source: Source, endpoint: str) -> None:
        request = _pop(self._started, source) or _Request(self._traffic.now)
        # `exceptions_app` renders the page of a failure with a second controller, and no second Started line.
        if not request.clock and source in self._failed:
            request.label = reasons.ERROR_PAGE
        else:
            self._unrouted -= 1
            if request.label is not reasons.HEALTH_CHECK or source in self._started:
                request.label = endpoint
        self._failed.discard(source)
        self._begun += 1
        request.number = self._begun
        self._open.setdefault(source, []).append(request)

    def complete(self, source: Source, cells: Sequence[str] | None) -> None:
        """End the latest open request of a source. Without `cells`, its line could not be read."""
        request, row = _pop(self._open, source), self._traffic.rows
        if cells is None:
            self._traffic.leave_out(reasons.UNREADABLE)
        elif request is None:
            self._traffic.add(UNKNOWN_ENDPOINT, cells)
            self._unannounced[source] = row
            if row < EDGE and source not in self._started:
                self._begun_before.add(row)
            else:
                self._unrouted -= 1
        else:
            self._traffic.add(request.label, cells)
            self._unannounced.pop(source, None)
            if request.clock and not succeeded(float(cells[0])):
                self._failed.add(source)
            overtaken = self._begun - request.number
            self.overlapping += bool(overtaken or request.overtakers)
            if overtaken > self._most_overtaken:
                self._most_overtaken = overtaken
            if request.overtakers or source in self._open:
                self._note_overlap(source, request, row)

    def _note_overlap(self, source: Source, request: _Request, row: int) -> None:
        """Group the rows of a source's overlapping requests, whose Completed lines may have been swapped.

        A group is passed to the open request before it: if that one completes too, it joins the doubtful group.
        """
        self._deepest = max(self._deepest, request.depth)
        # Extending the longest group, and not a copy of it, keeps the time linear.
        *shorter, group = sorted([[row], *request.overtakers], key=len)
        group += [each for rows in shorter for each in rows]
        if source in self._open:
            earlier = self._open[source][-1]
            earlier.overtakers.append(group)
            earlier.depth = max(earlier.depth, request.depth + 1)
        else:
            self._traffic.doubt_endpoints(group)

    def finish(self, ends_in_started: bool) -> None:
        traffic = self._traffic
        for source, row in self._unannounced.items():
            # Only one request had this source, so a collector must have put its lines out of order.
            if any(source) and (request := _pop(self._open, source)):
                traffic.relabel(row, request.label)
                self._unrouted += row not in self._begun_before
                self._begun_before.discard(row)
        for row in self._begun_before if self._begun else ():
            traffic.relabel(row, reasons.BEGUN_BEFORE)
        longest = traffic.longest_seconds()
        for requests in self._open.values():
            for place, request in enumerate(reversed(requests)):
                for group in request.overtakers:
                    traffic.doubt_endpoints(group)
                # Where requests of one source overlap, it is not known which of them are the open ones.
                is_usual_load = self._deepest > 1 and (place < self._deepest or request.number <= self._deepest + EDGE)
                is_under_way = is_usual_load or self._is_recent(request, longest)
                reason = reasons.UNDER_WAY if is_under_way else reasons.NEVER_COMPLETED
                traffic.leave_out(reasons.ERROR_PAGE if request.label is reasons.ERROR_PAGE else reason, request.moment)
        # Middleware may add a tag after the Started line, so the count decides how many reached no controller.
        started = [request for requests in self._started.values() for request in requests]
        for request in started[::-1][: max(0, self._unrouted)]:
            assert isinstance(request.label, LeftOut)
            is_under_way = bool(ends_in_started or self._open) and self._is_recent(request, longest)
            traffic.leave_out(reasons.UNDER_WAY if is_under_way else request.label, request.moment)

    def _is_recent(self, request: _Request, longest: float) -> bool:
        """Tell whether a request is no older, by the clock and by the requests since, than some that completed."""
        # The clock may show whole seconds. Where there is none, the comparison with NaN is false.
        is_old = moment_in(self._last_clock) - moment_in(request.clock) > longest + 1
        return not is_old and self._begun - request.number <= self._most_overtaken + EDGE


def _pop(stacks: dict[Source, list[_Request]], source: Source) -> _Request | None:
    stack = stacks.pop(source, None)
    if not stack:
        return None
    if len(stack) > 1:
        stacks[source] = stack
    return stack.pop()
