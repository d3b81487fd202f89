"""Record Action Cable's memory and broadcast round trips as clients join.

Usage: python record.py OUT_DIR [ROUNDS]. Needs the `websockets` package, and `setup.sh` run before.

One boot adds clients in steps. Each step is written as one RRB file, whose "requests" are that step's
round trips and whose memory samples go back to the boot. Compare variants at one client count.
"""

import asyncio
import json
import random
import sys
import time
import uuid
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from rrbstats.recorder.client import Phase, ThreadLog
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.http_request import LOOPBACK
from rrbstats.recorder.measurement import Measurement, MemoryTrace
from rrbstats.recorder.output import run_document, write_run
from rrbstats.recorder.server import Server
from rrbstats.recorder.signals import stop_signals_raise

SUBJECTS = Path(__file__).resolve().parents[1] / "subjects"
VARIANTS = {"default": {}, "arena-max-2": {"MALLOC_ARENA_MAX": "2"}}
CLIENT_STEPS = (250, 500, 750, 1000)
BROADCASTS = 10
ROOM = json.dumps({"channel": "RoomChannel"})


async def join(port: int) -> ClientConnection:
    address = f"{LOOPBACK}:{port}"
    client = await connect(f"ws://{address}/cable", origin=Origin(f"http://{address}"), proxy=None, ping_interval=None)
    await client.recv()  # A subscription sent before the welcome frame is lost.
    await client.send(json.dumps({"command": "subscribe", "identifier": ROOM}))
    await hear(client, "confirm_subscription")
    return client


async def hear(client: ClientConnection, text: str) -> None:
    while text not in str(await client.recv()):
        pass


async def round_trip(clients: list[ClientConnection]) -> float:
    """Return the seconds until every client has heard a 200-byte message from the first."""
    text = uuid.uuid4().hex.ljust(200, ".")
    message = json.dumps({"action": "say", "text": text})
    start = time.perf_counter()
    await clients[0].send(json.dumps({"command": "message", "identifier": ROOM, "data": message}))
    await asyncio.gather(*(hear(client, text) for client in clients))
    return time.perf_counter() - start


async def ramp(server: Server) -> dict[int, tuple[Phase, MemoryTrace]]:
    clients: list[ClientConnection] = []
    steps = {}
    async with asyncio.timeout(120):
        for count in CLIENT_STEPS:
            while len(clients) < count:
                server.sample()
                clients += await asyncio.gather(*(join(server.port) for _ in range(25)))
            log = ThreadLog(outcomes=Counter({101: BROADCASTS}))
            wall, cpu = time.perf_counter(), time.process_time()
            for _ in range(BROADCASTS):
                log.times.append(await round_trip(clients))
                server.sample()
            cpu_share = (time.process_time() - cpu) / (time.perf_counter() - wall)
            steps[count] = Phase([log], cpu_share), server.memory.copy()
    for client in clients:
        client.transport.abort()
    return steps


def record_boot(name: str, round_number: int, position: int, recording: str, out: Path) -> None:
    started = datetime.now(UTC)
    command = f"puma -e production -b tcp://{LOOPBACK}:{{port}} -t 8:8 cable.ru"
    keys = {"command": command, "paths": ["/"], "requests": BROADCASTS, "warmup": 0, "load_threads": 1}
    variant = Variant(**keys, env=VARIANTS[name])
    with Server(variant, SUBJECTS) as server:
        steps = asyncio.run(ramp(server))
        ruby = server.describe_ruby()
    for count, (phase, memory) in steps.items():
        step = Variant(**keys, env=VARIANTS[name], tags={"clients": count})
        found = Measurement(server.startup_seconds, ruby, requests=phase, memory=memory, tuning=server.tuning)
        recorder = {"recording": recording, "baseline": next(iter(VARIANTS))}
        document = run_document(name, step, found, round_number, started, recorder)
        write_run(document, out / f"{count}-clients", position, compress=True)


def main(out: str, rounds: str = "10") -> None:
    recording = uuid.uuid4().hex[:12]
    with stop_signals_raise():
        for round_number in range(1, int(rounds) + 1):
            for position, name in enumerate(random.sample(list(VARIANTS), len(VARIANTS)), 1):
                record_boot(name, round_number, position, recording, Path(out))
                print(f"round {round_number}, {name}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
