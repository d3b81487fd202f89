"""Asking a server's Ruby processes for `GC.stat`, which probe.rb answers."""

import contextlib
import os
import select
import signal
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from rrbstats.recorder.environment import is_ruby

ASK_AGAIN_SECONDS = 0.5
# A process that allocates less of the total than this, such as Puma's master, serves no requests.
LEAST_SHARE_OF_A_WORKER = 0.01
# The key of each count in a report, and its quantity's name and factor.
_COUNTS = {"allocations": ("allocations", 1), "gc_count": ("gc_count", 1), "gc_nanoseconds": ("gc_time", 1e-9)}

Reports = dict[int, dict[str, int]]


@dataclass(frozen=True)
class RubyStats:
    """What Ruby counted during the timed requests.

    Attributes
    ----------
    counts
        By quantity: a value for each request that succeeded, where they ran one at a time; otherwise their mean.
    workers
        The `GC.stat` of each process that served, at the end.
    """

    counts: dict[str, list[float]]
    slot_fragmentation: float
    workers: list[dict[str, int]]
    full_collections: int


class _Stretch(NamedTuple):
    """Some requests, and each process's report after them."""

    sent: int
    succeeded: int
    reports: Reports


class Probe:
    """The recorder's end of probe.rb. `processes` returns the server's, and `timeout` bounds the wait for them."""

    def __init__(self, processes: Callable[[], list[psutil.Process]], timeout: float) -> None:
        self._processes = processes
        self._timeout = timeout
        self._rubies: list[psutil.Process] = []
        self._first: Reports = {}
        self._stretches: list[_Stretch] = []

    def __enter__(self) -> Self:
        # RUBYOPT is split at spaces, which the path of a package may well have.
        has_spaces = len(tempfile.gettempdir().split()) > 1
        self._scratch = tempfile.TemporaryDirectory(prefix="rrbstats-", dir="/tmp" if has_spaces else None)
        self._folder = Path(self._scratch.name)
        (self._folder / "probe.rb").write_bytes(resources.files("rrbstats.recorder").joinpath("probe.rb").read_bytes())
        os.mkfifo(self._folder / "reports")
        self._pipe = os.open(self._folder / "reports", os.O_RDWR | os.O_NONBLOCK)
        return self

    def __exit__(self, *_error: object) -> None:
        os.close(self._pipe)
        self._scratch.cleanup()

    def added_to(self, variables: dict[str, str]) -> dict[str, str]:
        options = f"{variables.get('RUBYOPT', '')} -r{self._folder / 'probe.rb'}"
        return variables | {"RUBYOPT": options.strip()}

    def start(self) -> None:
        """Count from now on. Raises TimeoutError unless there are Ruby processes, and all of them answer."""
        self._rubies = self._find_rubies()
        if not self._rubies:
            raise TimeoutError("the server has no Ruby process")
        self._first, self._stretches = self._ask(), []

    def note(self, sent: int, succeeded: int) -> None:
        """Put what was counted since the last call down to these requests."""
        self._stretches.append(_Stretch(sent, succeeded, self._ask()))

    def finish(self, one_at_a_time: bool) -> RubyStats | None:
        """Return the figures; None if a process came or went meanwhile, and took its counts with it."""
        (self._folder / "last-call").touch()
        last = self._ask()
        alive = {process.pid for process in self._find_rubies()}
        if not (self._first.keys() == last.keys() == alive):
            return None
        counts = {}
        for key, (name, factor) in _COUNTS.items():
            if all(key in report for report in last.values()):
                counts[name] = [value * factor for value in self._per_request(key, one_at_a_time)]
        allocated = {pid: last[pid]["allocations"] - self._first[pid]["allocations"] for pid in last}
        workers = [last[pid] for pid in last if allocated[pid] >= LEAST_SHARE_OF_A_WORKER * sum(allocated.values())]
        live, slots = (sum(each[key] for each in workers) for key in ("live_slots", "slots_of_live_pages"))
        gc_stats = [{key: value for key, value in each.items() if key not in ("pid", *_COUNTS)} for each in workers]
        after = self._stretches[-1].reports
        full_collections = sum(after[pid]["major_gc_count"] - self._first[pid]["major_gc_count"] for pid in last)
        return RubyStats(counts, max(0.0, 1 - live / slots), gc_stats, full_collections)

    def _per_request(self, key: str, one_at_a_time: bool) -> list[float]:
        readings = [self._first, *(stretch.reports for stretch in self._stretches)]
        totals = [sum(report[key] for report in reports.values()) for reports in readings]
        if one_at_a_time and all(stretch.sent == 1 for stretch in self._stretches):
            return [totals[place + 1] - totals[place] for place, each in enumerate(self._stretches) if each.succeeded]
        return [(totals[-1] - totals[0]) / sum(stretch.succeeded for stretch in self._stretches)]

    def _find_rubies(self) -> list[psutil.Process]:
        found = []
        for process in self._processes():
            with contextlib.suppress(psutil.Error):
                if is_ruby(process):
                    found.append(process)
        return found

    def _ask(self) -> Reports:
        """Return the report of each Ruby process that still lives."""
        self._read_reports()  # Late answers to an earlier question are stale.
        reports: Reports = {}
        deadline = time.monotonic() + self._timeout
        while silent := [process for process in self._rubies if process.pid not in reports]:
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"Ruby process {silent[0].pid} did not answer within {self._timeout:g} s (request_timeout). "
                    "Does a wrapper replace RUBYOPT, or the application trap SIGURG?"
                )
            self._signal(silent)
            while {each.pid for each in self._rubies} - reports.keys():
                if not select.select([self._pipe], [], [], ASK_AGAIN_SECONDS)[0]:
                    break
                reports |= self._read_reports()
        return reports

    def _signal(self, processes: list[psutil.Process]) -> None:
        for process in processes:
            try:
                process.send_signal(signal.SIGURG)  # A process without the probe ignores it.
                has_ended = process.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                has_ended = True
            if has_ended:
                self._rubies.remove(process)

    def _read_reports(self) -> Reports:
        text = b""
        with contextlib.suppress(BlockingIOError):
            text = os.read(self._pipe, 2**20)
        reports = {}
        for line in text.decode().splitlines():
            pairs = (field.partition("=") for field in line.split())
            report = {key: int(value) for key, _, value in pairs if value.isdigit()}
            reports[report["pid"]] = report
        return reports
