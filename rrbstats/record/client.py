"""The load client: a seeded mix of GET requests to 127.0.0.1, from several threads."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from rrbstats.record.exchange import Outcome, fetch, succeeded
from rrbstats.record.experiment import Variant

WATCH_SECONDS = 0.25


class ClientFailed(Exception):
    """The load client, and not the server, could not go on."""


def request_mix(variant: Variant, phase: str, count: int) -> list[list[str]]:
    """Deal out each thread's paths. Each phase has its own stream, so warmup never alters the timed mix."""
    paths = random.Random(f"{variant.seed} {phase}").choices(variant.paths, k=count)
    busy_threads = min(count, variant.load_threads)
    return [paths[first :: variant.load_threads] for first in range(busy_threads)]


@dataclass
class ThreadLog:
    """What one load thread saw."""

    times: list[float] = field(default_factory=list)
    failed_times: list[float] = field(default_factory=list)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    waiting: tuple[str, float] | None = None  # The path of the request in flight, and when it was sent.


@dataclass(frozen=True)
class Phase:
    """The warmup, or the timed requests."""

    threads: list[ThreadLog]
    client_cpu_share: float

    @property
    def outcomes(self) -> Counter[Outcome]:
        return sum((thread.outcomes for thread in self.threads), Counter())


def send_load(variant: Variant, port: int, mix: list[list[str]], watch: Callable[[], None]) -> Phase:
    """Send `mix`, calling `watch` a few times a second and at the end; it may raise to abort.

    Raises TimeoutError when a request outlasts the variant's `request_timeout`, and ClientFailed
    when a load thread dies.
    """
    logs = [ThreadLog() for _ in mix]
    go, abort = threading.Event(), threading.Event()
    deaths: list[BaseException] = []

    def work(paths: list[str], log: ThreadLog) -> None:
        go.wait()
        for path in paths:
            if abort.is_set():
                return
            start = time.perf_counter()
            log.waiting = (path, start)
            # The watching thread enforces the timeout, which also catches a response that only trickles.
            outcome = fetch(port, path, variant.headers, variant.request_timeout + 5)
            elapsed = time.perf_counter() - start
            log.waiting = None
            log.outcomes[outcome] += 1
            if succeeded(outcome):
                log.times.append(elapsed)
            else:
                log.failed_times.append(elapsed)

    def work_or_abort(paths: list[str], log: ThreadLog) -> None:
        try:
            work(paths, log)
        except BaseException as error:
            deaths.append(error)
            abort.set()

    threads = [threading.Thread(target=work_or_abort, args=job, daemon=True) for job in zip(mix, logs, strict=True)]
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
        path, since = waiting
        if time.perf_counter() - since > timeout:
            raise TimeoutError(f"no answer to {path} within {timeout:g} s (request_timeout)")
