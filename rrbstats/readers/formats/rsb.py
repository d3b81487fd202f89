"""RSB, the Rails Simpler Benchmark: its ApacheBench files (version 1) and wrk files ("wrk:2")."""

import re
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats.rrb_keys import causes_of, time_in_name
from rrbstats.runs import ANY_CAUSE, Caveat, Configuration, Load, Origin, Recording, Requests, Run

MOST_REQUESTS = 10**11
# ApacheBench stamps whole seconds, so a shorter span can be out by more than a tenth.
SHORTEST_SPAN = 10

SYNTHETIC = Caveat(
    "synthetic_samples",
    "wrk adds synthetic samples to its histogram to correct for coordinated omission, so request counts and "
    "throughput can be too high, and failed responses cannot be taken out of the times.",
)
COARSE_CLOCK = Caveat("coarse_clock", "A run spans under 100 of ab's whole seconds, so throughput may be over 1% off.")
Whole = Annotated[int, Meta(ge=0, le=MOST_REQUESTS)]


class _Wrk(Struct):
    latencies: list[Whole]
    errors: dict[str, Whole] = {}


class _Requests(Struct):
    benchmark: _Wrk | list[float]
    min_starttime: float | None = None
    max_starttime: float | None = None


class _File(Struct):
    version: int | str
    settings: dict[str, Any]
    requests: _Requests
    environment: dict[str, Any] = {}
    mem: dict[str, float | None] = {}


def recognises(file: File) -> bool:
    requests = file.fields.get("requests")
    return file.fields.get("version") == "wrk:2" or (isinstance(requests, dict) and "benchmark" in requests)


def read(file: File) -> list[Run]:
    content = shaped(file.fields, _File)
    if content.version not in (1, "wrk:2"):
        raise InputError(f"version: {content.version!r} is unknown; RSB wrote 1 or 'wrk:2'")
    settings, environment = flat_keys(content.settings), flat_keys(content.environment)
    # The port and the runner's process id change with every batch; the rest of these says what was measured.
    settings["server"] = re.sub(r"\s+(--tag|-p|--port)\s+\S+", "", str(settings.get("server_cmd", "")))
    settings["route"] = re.sub(r"^\w+://[^/]*", "", str(settings.get("url", "")))
    benchmark = content.requests.benchmark
    run = _wrk(benchmark, content) if isinstance(benchmark, _Wrk) else _apache(benchmark, content.requests)
    if "request" not in run.samples:
        raise InputError("requests.benchmark: it holds no request")
    causes = causes_of([*settings, *environment]) | {"extra_env.RSB_EXTRA_GEMFILES": (ANY_CAUSE,)}
    configuration = Configuration(settings=settings, environment=environment, causes=causes)
    recording = Recording(started=time_in_name(file.path), seconds=run.seconds)
    return [replace(run, configuration=configuration, recording=recording)]


def _wrk(phase: _Wrk, content: _File) -> Run:
    if len(phase.latencies) % 2:
        raise InputError("requests.benchmark.latencies: values and counts alternate, but its length is odd")
    histogram = np.array(phase.latencies, dtype=float).reshape(-1, 2)
    microseconds, counts = histogram[histogram[:, 1] > 0].T
    total = int(counts.sum())
    if total > MOST_REQUESTS:
        raise InputError(f"requests.benchmark.latencies: more requests than the limit of {MOST_REQUESTS:,}")
    seconds = shaped(content.settings.get("benchmark_seconds"), float, "settings.benchmark_seconds")
    if not 0 < seconds < 1e9:
        raise InputError(f"settings.benchmark_seconds: {seconds} is not a duration")
    # Responses of 400 and above are in the histogram; the other errors are not.
    failures = sum(phase.errors.values())
    successes = max(0, total - phase.errors.get("status", 0))
    error_rate = failures / max(1, successes + failures)
    memory = content.mem.get("final bytes")
    requests = Requests(microseconds / 1e6, counts)
    samples = present(throughput=successes / seconds, request=requests.times, memory=memory, error_rate=error_rate)
    load, origin = Load(failures=failures), Origin(caveats=(SYNTHETIC,))
    return Run(samples=samples, requests=requests, load=load, origin=origin, recording=Recording(seconds=seconds))


def _apache(milliseconds: list[float], requests: _Requests) -> Run:
    times = measurements(milliseconds, "requests.benchmark") / 1e3
    span = 0.0
    if requests.min_starttime and requests.max_starttime is not None:
        span = requests.max_starttime - requests.min_starttime
    if span < SHORTEST_SPAN:
        return Run(samples=present(request=times))
    caveats = (COARSE_CLOCK,) if span < 100 else ()
    return Run(samples=present(throughput=len(times) / span, request=times), origin=Origin(caveats=caveats))
