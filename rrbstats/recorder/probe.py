"""Asking a server's Ruby processes for their counts, which ruby/probe.rb answers."""

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from rrbstats.recorder.environment import is_ruby
from rrbstats.recorder.profiles import read_queries, read_stacks
from rrbstats.runs.profiles import Query, Stack

ASK_AGAIN_SECONDS = 0.5
# A process that allocates less of the total than this, such as Puma's master, serves no requests.
LEAST_SHARE_OF_A_WORKER = 0.01
# The key of each count in a report, and its quantity's name and factor.
_COUNTS = {
    "allocations": ("allocations", 1),
    "gc_count": ("gc_count", 1),
    "gc_nanoseconds": ("gc_time", 1e-9),
    "queries": ("queries", 1),
    "cached_queries": ("cached_queries", 1),
    "schema_queries": ("schema_queries", 1),
    "db_nanoseconds": ("db_time", 1e-9),
    "view_nanoseconds": ("view_time", 1e-9),
}
NO_STACKPROF = (
    "stackprof is not installed for the server's Ruby. Run `gem install stackprof`; the Gemfile need not have it"
)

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
    queries: list[Query] | None = None


class _Stretch(NamedTuple):
    """Some requests, and each process's report after them."""

    sent: int
    succeeded: int
    endpoint: str
    reports: Reports


class Probe:
    """The recorder's end of probe.rb, which is in `folder`. `timeout` bounds the wait for the server's `processes`."""

    def __init__(self, folder: Path, processes: Callable[[], list[psutil.Process]], timeout: float) -> None:
        self._folder = folder
        self._processes = processes
        self._timeout = timeout
        self._rubies: list[psutil.Process] = []
        self._first: Reports = {}
        self._stretches: list[_Stretch] = []

    def __enter__(self) -> Self:
        os.mkfifo(self._folder / "reports")
        self._pipe = os.open(self._folder / "reports", os.O_RDWR | os.O_NONBLOCK)
        return self

    def __exit__(self, *_error: object) -> None:
        os.close(self._pipe)

    def start(self) -> None:
        """Count from now on. Raises TimeoutError unless there are Ruby processes, and all of them answer."""
        (self._folder / "count-queries").touch()
        self._first, self._stretches = self._ask_all(), []

    def note(self, sent: int, succeeded: int, endpoint: str) -> None:
        """Put what was counted since the last call down to these requests, which `endpoint` names if there is one."""
        self._stretches.append(_Stretch(sent, succeeded, endpoint, self._ask()))

    def profile(self, load: Callable[[], object]) -> list[Stack]:
        """Call `load` under stackprof. Raises TimeoutError if that is not installed."""
        (self._folder / "profile").touch()
        if not any("profiling" in report for report in self._ask_all().values()):
            raise TimeoutError(NO_STACKPROF)
        load()
        (self._folder / "profile").unlink()
        self._ask()
        return read_stacks(self._folder)

    def finish(self, one_at_a_time: bool) -> RubyStats | None:
        """Return the figures; None if a process came or went meanwhile, and took its counts with it."""
        (self._folder / "last-call").touch()
        last = self._ask()
        alive = {process.pid for process in self._find_rubies()}
        if not (self._first.keys() == last.keys() == alive):
            return None
        counts = {}
        for key, (name, factor) in _COUNTS.items():
            # Without preloading, Puma's master has no Active Record, and so no count of queries.
            if any(key in report for report in self._first.values()):
                counts[name] = [value * factor for value in self._per_request(key, one_at_a_time)]
        allocated = {pid: last[pid]["allocations"] - self._first[pid]["allocations"] for pid in last}
        workers = [last[pid] for pid in last if allocated[pid] >= LEAST_SHARE_OF_A_WORKER * sum(allocated.values())]
        live, slots = (sum(each[key] for each in workers) for key in ("live_slots", "slots_of_live_pages"))
        gc_stats = [
            {key: value for key, value in each.items() if key not in ("pid", "report", *_COUNTS)} for each in workers
        ]
        queries = self._queries(one_at_a_time) if "queries" in counts else None
        after = self._stretches[-1].reports
        full_collections = sum(after[pid]["major_gc_count"] - self._first[pid]["major_gc_count"] for pid in last)
        return RubyStats(counts, max(0.0, 1 - live / slots), gc_stats, full_collections, queries)

    def _per_request(self, key: str, one_at_a_time: bool) -> list[float]:
        readings = [self._first, *(stretch.reports for stretch in self._stretches)]
        totals = [sum(report.get(key, 0) for report in reports.values()) for reports in readings]
        if one_at_a_time and all(stretch.sent == 1 for stretch in self._stretches):
            return [totals[place + 1] - totals[place] for place, each in enumerate(self._stretches) if each.succeeded]
        return [(totals[-1] - totals[0]) / sum(stretch.succeeded for stretch in self._stretches)]

    def _queries(self, one_at_a_time: bool) -> list[Query]:
        by_endpoint = one_at_a_time and all(stretch.sent == 1 for stretch in self._stretches)
        endpoints: dict[tuple[int, int], str] = {}
        before = self._first
        for stretch in self._stretches:
            # A process that was asked twice has written twice.
            for pid, report in stretch.reports.items():
                numbers = range(before[pid]["report"] + 1, report["report"] + 1) if stretch.succeeded else ()
                endpoints |= {(pid, number): stretch.endpoint if by_endpoint else "" for number in numbers}
            before = stretch.reports
        return read_queries(self._folder, endpoints)

    def _ask_all(self) -> Reports:
        self._rubies = self._find_rubies()
        if not self._rubies:
            raise TimeoutError("the server has no Ruby process")
        return self._ask()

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
                    "Does a wrapper replace RUBYOPT, or the application trap SIGCONT?"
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
                process.send_signal(signal.SIGCONT)  # A process without the probe ignores it.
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
