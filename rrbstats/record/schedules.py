"""Schedules: when each of the servers that are up gets its load."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import NamedTuple

from rrbstats.record.client import WATCH_SECONDS, Phase, ThreadLog, joined, request_mix
from rrbstats.record.exchange import Outcome, succeeded
from rrbstats.record.measurement import CpuUse
from rrbstats.record.server import Server

# A server still logs and closes after it has answered, which must not fall into the next one's turn.
SETTLE_SECONDS = 0.001
IDLE_SECONDS = 0.1


class Served(NamedTuple):
    """What one server did in one phase, the warmup or the timed requests."""

    phase: Phase
    cpu: CpuUse | None


Schedule = Callable[[Sequence[Server], str, int], list[Served]]


def rounds(servers: Sequence[Server], phase_name: str, count: int) -> list[Served]:
    """Give the only server all its requests at once."""
    [server] = servers
    before = server.cpu_seconds()
    phase = server.load(request_mix(server.variant, phase_name, count))
    server.sample()
    used = server.cpu_seconds() - before
    if not phase.successes:
        return [Served(phase, None)]
    return [Served(phase, CpuUse([used / phase.successes], _waiting(used, phase.busy_seconds)))]


def turns(servers: Sequence[Server], phase_name: str, count: int) -> list[Served]:
    """Give the same few requests to each server in turn, in a new order each time."""
    batches = {server: list(_in_turns(server, phase_name, count)) for server in servers}
    phases: dict[Server, list[Phase]] = {server: [] for server in servers}
    starts: dict[Server, list[float]] = {server: [] for server in servers}
    in_own_turns = dict.fromkeys(servers, 0.0)
    for number in range(len(batches[servers[0]])):
        for server in _shuffled(servers):
            starts[server].append(server.cpu_seconds())
            phases[server].append(server.load(batches[server][number]))
            time.sleep(SETTLE_SECONDS)
            in_own_turns[server] += server.cpu_seconds() - starts[server][-1]

    served = []
    for server in servers:
        server.sample()
        phase, readings = joined(phases[server]), [*starts[server], server.cpu_seconds()]
        used = readings[-1] - readings[0]
        if not (phase.successes and used):
            served.append(Served(phase, None))
            continue
        seconds = [used / phase.successes]
        if len(phases[server]) == count:
            seconds = _of_successes(readings, [bool(turn.successes) for turn in phases[server]])
        background = max(0.0, 1 - in_own_turns[server] / used)
        served.append(Served(phase, CpuUse(seconds, _waiting(used, phase.busy_seconds), background)))
    return served


def duet(servers: Sequence[Server], phase_name: str, count: int) -> list[Served]:
    """Give each request to all servers at the same moment, and wait for all before the next."""
    if count == 0:
        return [Served(Phase([], 0), None) for _ in servers]
    paths = {server: request_mix(server.variant, phase_name, count)[0] for server in servers}
    answers: dict[Server, list[tuple[Outcome, float]]] = {server: [] for server in servers}
    readings = {server: [server.cpu_seconds()] for server in servers}
    begun, client_cpu = time.perf_counter(), time.process_time()
    senders = ThreadPoolExecutor(len(servers))
    try:
        for number in range(count):
            sent = {server: senders.submit(server.request, paths[server][number]) for server in _shuffled(servers)}
            while wait(sent.values(), WATCH_SECONDS).not_done:
                for server in servers:
                    server.watch()
            time.sleep(SETTLE_SECONDS)
            for server in servers:
                answers[server].append(sent[server].result())
                server.watch()
                readings[server].append(server.cpu_seconds())
    finally:
        senders.shutdown(wait=False)  # A request that hangs ends when its server is stopped.
    elapsed = time.perf_counter() - begun
    # A server's wall time holds the others' work and the client's, none of which is waiting.
    all_used = time.process_time() - client_cpu + sum(each[-1] - each[0] for each in readings.values())

    served = []
    for server, idle_rate in zip(servers, _idle_rates(servers), strict=True):
        log = ThreadLog()
        for outcome, seconds in answers[server]:
            log.add(outcome, seconds)
        phase, used = Phase([log], 0), readings[server][-1] - readings[server][0]
        cpu = None
        if log.times and used:
            each_used = _of_successes(readings[server], [succeeded(outcome) for outcome, _ in answers[server]])
            cpu = CpuUse(each_used, _waiting(all_used, phase.busy_seconds), min(1.0, idle_rate * elapsed / used))
        served.append(Served(phase, cpu))
    return served


SCHEDULES: dict[str, Schedule] = {"rounds": rounds, "turns": turns, "duet": duet}


def _shuffled(servers: Sequence[Server]) -> list[Server]:
    return random.sample(servers, len(servers))


def _in_turns(server: Server, phase_name: str, count: int) -> Iterator[list[list[str]]]:
    """Cut each load thread's paths into the pieces of one turn each."""
    mix, size = request_mix(server.variant, phase_name, count), server.variant.turn_size
    for first in range(0, max(map(len, mix), default=0), size):
        yield [paths[first : first + size] for paths in mix]


def _of_successes(readings: list[float], successes: list[bool]) -> list[float]:
    """Charge each request all up to the next, so that work after an answer is not lost."""
    return [after - before for (before, after), good in zip(pairwise(readings), successes, strict=True) if good]


def _waiting(cpu_seconds: float, wall_seconds: float) -> float:
    return max(0.0, 1 - cpu_seconds / wall_seconds)


def _idle_rates(servers: Sequence[Server]) -> list[float]:
    """Return the share of a core that each uses with nothing to do."""
    for server in servers:
        server.sample()
    before = [server.cpu_seconds() for server in servers]
    time.sleep(IDLE_SECONDS)
    return [(server.cpu_seconds() - earlier) / IDLE_SECONDS for server, earlier in zip(servers, before, strict=True)]
