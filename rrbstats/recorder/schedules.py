"""Schedules: when each of the servers that are up gets its load."""

import random
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from rrbstats.recorder.client import WATCH_SECONDS, Phase, ThreadLog, joined
from rrbstats.recorder.draws import Draw, Mix
from rrbstats.recorder.http_request import Outcome, succeeded
from rrbstats.recorder.measurement import CpuUse, waiting_share
from rrbstats.recorder.server import Server

# A server still logs and closes after it has answered, which must not fall into the next one's turn.
SETTLE_SECONDS = 0.001
IDLE_SECONDS = 0.1
# Below this share of a core, an idle server is only waking up for its timers.
RESTING_RATE = 0.01


class Served(NamedTuple):
    """What one server did in one phase, the warmup or the timed requests."""

    phase: Phase
    cpu: CpuUse | None


def rounds(mixes: Mapping[Server, Mix]) -> list[Served]:
    """Give the only server all its requests at once."""
    [(server, mix)] = mixes.items()
    server.start_ruby_stats()
    before = server.cpu_seconds()
    phase = server.load(mix)
    server.sample()
    used = server.cpu_seconds() - before
    server.note_ruby_stats(phase.outcomes.total(), phase.successes)
    if not phase.successes:
        return [Served(phase, None)]
    return [Served(phase, CpuUse([used / phase.successes], waiting_share(used, phase.busy_seconds - used)))]


def turns(mixes: Mapping[Server, Mix]) -> list[Served]:
    """Give the same few requests to each server in turn, in a new order each time."""
    servers = list(mixes)
    batches = {server: list(_in_turns(mix, server.variant.turn_size)) for server, mix in mixes.items()}
    phases: dict[Server, list[Phase]] = {server: [] for server in servers}
    starts: dict[Server, list[float]] = {server: [] for server in servers}
    in_own_turns = dict.fromkeys(servers, 0.0)
    for server in servers:
        server.start_ruby_stats()
    begun = time.perf_counter()
    for number in range(len(batches[servers[0]])):
        for server in _shuffled(servers):
            starts[server].append(server.cpu_seconds())
            turn = server.load(batches[server][number])
            at_last_answer = server.cpu_seconds()
            time.sleep(SETTLE_SECONDS)
            settled = server.cpu_seconds()
            # Under steady load, the next request would wait for what the server does after an answer.
            phases[server].append(replace(turn, turn_seconds=turn.busy_seconds + settled - at_last_answer))
            server.note_ruby_stats(turn.outcomes.total(), turn.successes, batches[server][number][0][0].endpoint)
            in_own_turns[server] += server.cpu_seconds() - starts[server][-1]
    elapsed = time.perf_counter() - begun

    served = []
    for server in servers:
        server.sample()
        phase, readings = joined(phases[server]), [*starts[server], server.cpu_seconds()]
        used = readings[-1] - readings[0]
        if not (phase.successes and used):
            served.append(Served(phase, None))
            continue
        seconds = [used / phase.successes]
        if len(phases[server]) == phase.outcomes.total():
            seconds = _of_successes(readings, [bool(turn.successes) for turn in phases[server]])
        background = _background(used - in_own_turns[server], used, elapsed) if len(servers) > 1 else 0
        served.append(Served(phase, CpuUse(seconds, waiting_share(used, phase.busy_seconds - used), background)))
    return served


def duet(mixes: Mapping[Server, Mix]) -> list[Served]:
    """Give each request to all servers at the same moment, and wait for all before the next."""
    servers = list(mixes)
    if not mixes[servers[0]]:
        return [Served(Phase([], 0), None) for _ in servers]
    for server in servers:
        server.start_ruby_stats()
    requests = {server: mix[0] for server, mix in mixes.items()}
    answers: dict[Server, list[tuple[Outcome, float]]] = {server: [] for server in servers}
    readings = {server: [server.cpu_seconds()] for server in servers}
    begun, client_cpu = time.perf_counter(), time.process_time()
    senders = ThreadPoolExecutor(len(servers))
    try:
        for number in range(len(requests[servers[0]])):
            sent = {server: senders.submit(server.request, requests[server][number]) for server in _shuffled(servers)}
            while wait(sent.values(), WATCH_SECONDS).not_done:
                for server in servers:
                    server.watch()
            time.sleep(SETTLE_SECONDS)
            for server in servers:
                outcome, seconds = sent[server].result()
                answers[server].append((outcome, seconds))
                server.note_ruby_stats(1, int(succeeded(outcome)), requests[server][number].endpoint)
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
        for request, (outcome, seconds) in zip(requests[server], answers[server], strict=True):
            log.add(request, outcome, seconds)
        phase, used = Phase([log], 0), readings[server][-1] - readings[server][0]
        cpu = None
        if log.times and used:
            each_used = _of_successes(readings[server], [succeeded(outcome) for outcome, _ in answers[server]])
            waiting = waiting_share(used, phase.busy_seconds - all_used)
            cpu = CpuUse(each_used, waiting, _background(idle_rate * elapsed, used, elapsed))
        served.append(Served(phase, cpu))
    return served


def serve(servers: Sequence[Server], draw: Draw) -> list[tuple[Served, Served]]:
    """Return what each server did in its warmup and in its timed requests."""
    shared = servers[0].variant
    warmup_mixes = {server: draw.warmup(server.variant) for server in servers}
    timed_mixes = {server: draw.timed(server.variant) for server in servers}
    if shared.schedule != "duet":
        # To give each request its own counts, a lone server takes turns with itself.
        in_turns = shared.schedule == "turns" or (shared.ruby_stats and shared.load_threads == 1)
        schedule = turns if in_turns else rounds
        warmups = schedule(warmup_mixes)
        return list(zip(warmups, schedule(timed_mixes), strict=True))

    # In a duet a wait can hide behind the others' work. Warming up in turns takes no longer, and shows it.
    warmups = turns(warmup_mixes)
    found = []
    for warmup, timed in zip(warmups, duet(timed_mixes), strict=True):
        cpu = timed.cpu
        if cpu and warmup.cpu:
            cpu = replace(cpu, waiting=max(cpu.waiting, warmup.cpu.waiting))
        found.append((warmup, Served(timed.phase, cpu)))
    return found


def _shuffled(servers: Sequence[Server]) -> list[Server]:
    return random.sample(servers, len(servers))


def _in_turns(mix: Mix, size: int) -> Iterator[Mix]:
    """Cut each load thread's requests into the pieces of one turn each."""
    for first in range(0, max(map(len, mix), default=0), size):
        yield [requests[first : first + size] for requests in mix]


def _of_successes(readings: list[float], successes: list[bool]) -> list[float]:
    """Charge each request all up to the next, so that work after an answer is not lost."""
    return [after - before for (before, after), good in zip(pairwise(readings), successes, strict=True) if good]


def _background(unasked: float, used: float, elapsed: float) -> float:
    """Return the share of the CPU time `used` that was spent with no request to serve."""
    if unasked < RESTING_RATE * elapsed:
        return 0
    return min(1.0, unasked / used)


def _idle_rates(servers: Sequence[Server]) -> list[float]:
    """Return the share of a core that each uses with nothing to do."""
    for server in servers:
        server.sample()
    before = [server.cpu_seconds() for server in servers]
    time.sleep(IDLE_SECONDS)
    return [(server.cpu_seconds() - earlier) / IDLE_SECONDS for server, earlier in zip(servers, before, strict=True)]
