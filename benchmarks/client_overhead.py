"""The recorder's own cost, against a server that does nothing: python -m benchmarks.client_overhead"""

import shlex
import sys
from pathlib import Path

import numpy as np

from benchmarks.simulation import print_table
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.one_round import measure

EMPTY_SERVER = """
import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])), backlog=128)
while True:
    with server.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\nok")
"""


def run(variant):
    return measure({"only": variant}, Path())["only"]


def row(threads):
    command = f"{shlex.join([sys.executable, '-c', EMPTY_SERVER])} {{port}}"
    found = run(Variant(command=command, paths=["/"], requests=5000, load_threads=threads))
    times = [np.array(thread.times) for thread in found.requests.threads]
    p50, p99 = 1000 * np.percentile(np.concatenate(times), [50, 99])
    rate = sum(map(len, times)) / max(map(np.sum, times))
    return [threads, f"{p50:.2f} ms", f"{p99:.2f} ms", f"{rate:,.0f}", "yes" if found.notices else "no"]


if __name__ == "__main__":
    print_table(["Load threads", "p50", "p99", "Requests a second", "Warned"], map(row, (1, 8, 30)))
    empty = [run(Variant(command="true")).seconds for _ in range(30)]
    print(f"Timing the command `true`: median {1000 * np.median(empty):.1f} ms")
