"""The load client: a mix of requests to 127.0.0.1, from several threads."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from rrbstats.recorder.draws import Mix
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.http_request import Outcome, succeeded
from rrbstats.recorder.login import Visitor
from rrbstats.recorder.requests import Request
from rrbstats.runs.statuses import REDIRECTS

WATCH_SECONDS = 0.25


class ClientFailed(Exception):
    """The load client, and not the server, could not go on."""


@dataclass
class ThreadLog:
    """What one load thread saw."""

    times: list[float] = field(default_factory=list)
    endpoints: list[str] = field(default_factory=list)  # Of the times.
    redirected: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    failed_times: list[float] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    waiting: tuple[str, float] | None = None  # The endpoint in flight, and when it was sent.

    def add(self, request: Request, outcome: Outcome, seconds: float) -> None:
        self.outcomes[outcome] += 1
        if not succeeded(outcome):
            self.failed_times.append(seconds)
            self.failed[request.endpoint] += 1
            return
        self.times.append(seconds)
        self.endpoints.append(request.endpoint)
        # Rails answers a write that went well with 302 or 303, which is no missing page.
        is_expected = outcome == request.status or (outcome in (302, 303) and not request.only_reads)
        if outcome in REDIRECTS and not is_expected:
            self.redirected[request.endpoint] += 1


@dataclass(frozen=True)
class Phase:
    """The warmup, or the timed requests."""

    threads: list[ThreadLog]
    client_cpu_share: float
    # Where it was sent in turns: the longest that a thread was busy in each, added up.
    turn_seconds: float | None = None

    @property
    def successes(self) -> int:
        return sum(len(thread.times) for thread in self.threads)

    @property
    def redirected(self) -> Counter[str]:
        """By endpoint, the redirects that were not expected."""
        return sum((thread.redirected for thread in self.threads), Counter())

    @property
    def failed(self) -> Counter[str]:
        return sum((thread.failed for thread in self.threads), Counter())

    @property
    def busy_seconds(self) -> float:
        if self.turn_seconds is not None:
            return self.turn_seconds
        return max((sum(thread.times) + sum(thread.failed_times) for thread in self.threads), default=0)

    @property
    def outcomes(self) -> Counter[Outcome]:
        return sum((thread.outcomes for thread in self.threads), Counter())


def joined(turns: list[Phase]) -> Phase:
    """Return the turns of one server as a single phase."""
    if not turns:
        return Phase([], 0)
    threads = [ThreadLog() for _ in turns[0].threads]
    for turn in turns:
        for whole, part in zip(threads, turn.threads, strict=True):
            whole.times += part.times
            whole.endpoints += part.endpoints
            whole.redirected += part.redirected
            whole.failed += part.failed
            whole.failed_times += part.failed_times
            whole.outcomes += part.outcomes
    client_cpu_share = median(turn.client_cpu_share for turn in turns)
    return Phase(threads, client_cpu_share, turn_seconds=sum(turn.busy_seconds for turn in turns))


def send_load(variant: Variant, visitors: list[Visitor], mix: Mix, watch: Callable[[], None]) -> Phase:
    """Send `mix`, calling `watch` a few times a second and at the end; it may raise to abort.

    Raises TimeoutError when a request outlasts the variant's `request_timeout`, and ClientFailed
    when a load thread dies.
    """
    logs = [ThreadLog() for _ in mix]
    go, abort = threading.Event(), threading.Event()
    deaths: list[BaseException] = []

    def work(visitor: Visitor, requests: list[Request], log: ThreadLog) -> None:
        go.wait()
        for request in requests:
            if abort.is_set():
                return
            start = time.perf_counter()
            log.waiting = (request.endpoint, start)
            # The watching thread enforces the timeout, which also catches a response that only trickles.
            outcome = visitor.visit(request, variant.request_timeout + 5)
            elapsed = time.perf_counter() - start
            log.waiting = None
            log.add(request, outcome, elapsed)

    def work_or_abort(visitor: Visitor, requests: list[Request], log: ThreadLog) -> None:
        try:
            work(visitor, requests, log)
        except BaseException as error:
            deaths.append(error)
            abort.set()

    jobs = zip(visitors[: len(mix)], mix, logs, strict=True)
    threads = [threading.Thread(target=work_or_abort, args=job, daemon=True) for job in jobs]
    try:
        for thread in threads:
            _start(thread)
        wall, cpu = time.perf_counter(), time.process_time()
        go.set()
        for thread in threads:
            while thread.is_alive():
                thread.join(WATCH_SECONDS)
                if thread.is_alive():
                    watch()
                    _check_not_hung(logs, variant.request_timeout)
        cpu_share = (time.process_time() - cpu) / (time.perf_counter() - wall)
    finally:
        abort.set()
        go.set()
    if deaths:
        raise ClientFailed(f"a load thread died of {deaths[0]!r}") from deaths[0]
    watch()
    return Phase(logs, cpu_share)


def _start(thread: threading.Thread) -> None:
    try:
        thread.start()
    except RuntimeError as error:
        raise ClientFailed(f"{error}; lower `load_threads`") from error


def _check_not_hung(logs: list[ThreadLog], timeout: float) -> None:
    for log in logs:
        waiting = log.waiting  # Read once: its thread may clear it at any moment.
        if waiting is None:
            continue
        endpoint, since = waiting
        if time.perf_counter() - since > timeout:
            raise TimeoutError(f"no answer to {endpoint} within {timeout:g} s (request_timeout)")
