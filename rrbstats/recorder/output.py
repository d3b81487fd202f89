"""Writing a measurement as an RRB version 3 file (docs/reference/formats.md lists the additions)."""

import gzip
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from rrbstats.recorder.client import Phase
from rrbstats.recorder.cpu import can_pin
from rrbstats.recorder.environment import tuning_variables
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.machine import describe_machine
from rrbstats.recorder.measurement import Measurement
from rrbstats.report.files import write_atomically
from rrbstats.runs import EndpointColumn

# A reader that knows only format 1 would misread turns and duets, and must refuse them.
FORMAT_OF_ROUNDS, FORMAT = 1, 2


def run_document(
    name: str,
    variant: Variant,
    found: Measurement,
    round_number: int,
    started: datetime,
    recorder: dict[str, Any],
    never_requested: Sequence[str] = (),
) -> dict[str, Any]:
    """Return the content of a run's file. Commands, queries, headers and bodies stay out: they may hold secrets."""
    subject = "server" if variant.is_server else "command"
    load = {"worker_iterations": variant.requests, "warmup_iterations": variant.warmup, "workers": variant.load_threads}
    if not variant.is_server:
        load = dict.fromkeys(load, 0)
    document: dict[str, Any] = {
        "version": 3,
        "settings": {
            "variant": name,
            "round": round_number,
            "started_at": started.isoformat(timespec="milliseconds"),
            "startup_iters": 1,
            "random_seed": variant.seed,
            **load,
            **variant.tags,
        },
        "environment": found.ruby | tuning_variables(found.tuning) | describe_machine(),
        "startup": {"times": _rounded([found.seconds])},
        "warmup": _phase(found.warmup),
        "requests": _phase(found.requests),
        "recorder": {"format": FORMAT_OF_ROUNDS, "subject": subject, **recorder},
    }
    if variant.schedule != "rounds":
        document["recorder"] |= {"format": FORMAT, "schedule": variant.schedule}
    if variant.boot == "together":  # Each boot's time holds the others' work.
        document["startup"]["times"] = []
    if variant.is_pinned:
        document["recorder"]["pinned"] = can_pin()
    if found.refused:
        document["recorder"]["refused"] = found.refused
    if variant.schedule == "duet":
        _drop_wall_times(document, variant)
    threads = found.requests.threads if found.requests else []
    endpoints = EndpointColumn.of(name for thread in threads for name in thread.endpoints)
    if found.requests and threads:
        document["endpoints"] = {
            "names": endpoints.names,
            "indices": endpoints.indices.tolist(),
            "failures": found.requests.failed,
            "redirects": found.requests.redirected,
            "never_requested": never_requested,
        }
    if stats := found.ruby_stats:
        document["ruby_stats"] = {name: [round(each, 9) for each in values] for name, values in stats.counts.items()}
        document["ruby_stats"] |= {"slot_fragmentation": round(stats.slot_fragmentation, 6), "workers": stats.workers}
        document["ruby_stats"]["full_collections"] = stats.full_collections
        if stats.queries is not None:
            shapes = EndpointColumn.of(query.shape for query in stats.queries)
            rows = [(shape, *query[1:]) for shape, query in zip(shapes.indices.tolist(), stats.queries, strict=True)]
            document["queries"] = {"shapes": shapes.names, "rows": rows}
    if found.stacks:
        places = {
            frame: place for place, frame in enumerate({frame for stack in found.stacks for frame in stack.frames})
        }
        stacks = [(samples, [places[frame] for frame in frames]) for frames, samples in found.stacks]
        document["profile"] = {"frames": list(places), "stacks": stacks}
    if found.cpu:
        document["cpu"] = {
            "seconds": [round(seconds, 8) for seconds in found.cpu.seconds],
            "waiting": round(found.cpu.waiting, 6),
            "background": round(found.cpu.background, 3),
        }
    if found.memory:
        document["memory"] = {
            "process_tree": [[round(second, 3), size] for second, size in found.memory],
            "pss": found.pss,
        }
    return document


def write_run(document: dict[str, Any], folder: Path, position: int, compress: bool) -> Path:
    """Write a run under a name that RRB's `process.rb` finds; `position` is its place in the round."""
    settings = document["settings"]
    second = int(datetime.fromisoformat(settings["started_at"]).timestamp())
    slug = re.sub(r"[^A-Za-z0-9.]+", "-", settings["variant"])[:60].strip("-")
    path = folder / f"rails_ruby_bench_{second}_{settings['round']}_{position}_{slug}.json"
    content = msgspec.json.encode(document) + b"\n"
    if compress:
        path = path.with_suffix(".json.gz")
        content = gzip.compress(content, mtime=0)
    write_atomically(path, content)
    return path


def _drop_wall_times(document: dict[str, Any], variant: Variant) -> None:
    """In a duet each wall time holds the others' work too."""
    for name in ("warmup", "requests"):
        document[name] = {"times": [], "outcomes": document[name].get("outcomes", {})}
    if not variant.is_server:
        document["startup"]["times"] = []


def _phase(phase: Phase | None) -> dict[str, Any]:
    if phase is None or not phase.threads:
        return {"times": []}
    # RRB has no empty threads, so those that only failed come last and appear under "failed" alone.
    threads = sorted(phase.threads, key=lambda thread: not thread.times)
    stored = {
        "times": [_rounded(thread.times) for thread in threads if thread.times],
        "failed": [_rounded(thread.failed_times) for thread in threads],
        "outcomes": {str(outcome): count for outcome, count in phase.outcomes.items()},
        "client_cpu_share": round(phase.client_cpu_share, 3),
    }
    if phase.turn_seconds is not None:
        stored["turn_seconds"] = round(phase.turn_seconds, 6)
    return stored


def _rounded(times: list[float]) -> list[float]:
    return [round(seconds, 6) for seconds in times]
