"""The CPU time of a process tree, and keeping processes to one core."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Iterator

import psutil


class CpuClock:
    """The CPU seconds that some processes have used, with those of the children that they have waited for."""

    def __init__(self) -> None:
        self._readings: dict[psutil.Process, float] = {}
        self._orphans: set[psutil.Process] = set()
        self._of_ended_orphans = 0.0
        self._total = 0.0

    def follow(self, processes: Iterable[psutil.Process]) -> None:
        """Count these from now on, beside those that are counted already."""
        for process in processes:
            self._readings.setdefault(process, 0.0)
        pids = {process.pid for process in self._readings}
        for process in self._readings:
            with contextlib.suppress(psutil.Error):
                if process.ppid() not in pids:
                    self._orphans.add(process)

    def read(self) -> float:
        for process in list(self._readings):
            try:
                self._readings[process] = _seconds_used(process)
            except (psutil.Error, OSError):
                last = self._readings.pop(process)
                # Any other has passed its time on to its parent, but only Linux tells us that time.
                if process in self._orphans or sys.platform != "linux":
                    self._of_ended_orphans += last
        # A parent gets its child's time in whole ticks, so the sum can step back a little.
        self._total = max(self._total, self._of_ended_orphans + sum(self._readings.values()))
        return self._total


def _seconds_used(process: psutil.Process) -> float:
    times = process.cpu_times()
    if sys.platform != "linux":
        return times.user + times.system
    of_children = times.children_user + times.children_system
    # What clock_getcpuclockid(3) returns. This clock has nanoseconds, where cpu_times has 10 ms ticks.
    clock = (~process.pid << 3) | 2
    return time.clock_gettime(clock) + of_children


def can_pin() -> bool:
    return hasattr(os, "sched_setaffinity")


def divide_cores(pin: bool) -> tuple[set[int], set[int]]:
    """Return the core for the subjects and those for the client. No cores means any."""
    if not (pin and can_pin()):
        return set(), set()
    *others, last = sorted(os.sched_getaffinity(0))  # The first tends to get the interrupts.
    return {last}, set(others) or {last}


@contextlib.contextmanager
def running_on(cores: set[int]) -> Iterator[None]:
    """Keep this thread to `cores` inside the block, and for good the threads and processes that it starts there."""
    if not cores:
        yield
        return
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
