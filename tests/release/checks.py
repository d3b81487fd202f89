"""What it takes to keep a release's interface and files."""

import csv
import inspect
import io
import json
import re
from collections import defaultdict

import numpy as np
import pytest

from tests.factories import cli

# These keys must stay, but their wording is free.
PROSE = {"sentence", "method", "message", "remedy"}


def losses(now, stored, place=""):
    """List what `stored` has and `now` lacks. Dictionaries and lists of them may have gained entries."""
    if isinstance(stored, dict) and isinstance(now, dict):
        found = [f"{place}/{key} is gone" for key in stored if key not in now]
        for key in stored.keys() & now.keys():
            if key not in PROSE or not isinstance(stored[key], str):
                found += losses(now[key], stored[key], f"{place}/{key}")
        return found
    if isinstance(stored, list) and isinstance(now, list) and all(isinstance(item, dict) for item in stored):
        found = []
        for index, item in enumerate(stored):
            against_each = [losses(other, item, f"{place}/{index}") for other in now]
            found += min(against_each, key=len, default=[f"{place}/{index} is gone"])
        return found
    expected = pytest.approx(stored, rel=1e-9, abs=0) if is_numeric(stored) else stored
    return [] if now == expected else [f"{place} was {stored!r} and is {now!r}"]


def is_numeric(value):
    values = value if isinstance(value, list) else [value]
    return all(isinstance(each, float) for each in values)


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def parse(export, form):
    if form == "json":
        return json.loads(export)
    rows = csv.DictReader(io.StringIO(export))
    return [{column: number_or_text(cell) for column, cell in row.items()} for row in rows]


def endpoints_of(run):
    """Return the endpoint of each good timed request, one load thread after another."""
    column = run.requests.endpoints
    return None if column is None else [column.names[index] for index in column.indices]


def contents(run):
    """Return what was read from a run's file, as plain data. An earlier release read only part of this."""
    plain = "failures redirects settings environment is_baseline started seconds waiting background"
    column = run.requests.endpoints
    return {name: getattr(run, name) for name in plain.split()} | {
        "samples": {quantity: values.tolist() for quantity, values in run.samples.items()},
        "thread_sizes": list(run.requests.thread_sizes),
        "warmup": [thread.tolist() for thread in run.warmup],
        "memory_trace": np.asarray(run.memory_trace).tolist(),
        "round": [run.round.recording, run.round.number],
        "design": run.design and [run.design.max_rounds, run.design.exponent],
        "schedule": str(run.schedule),
        "goal": [run.goal.metric, run.goal.margin, run.goal.max_regression],
        "gc_stats": [dict(each) for each in run.gc_stats],
        "request_times": np.asarray(run.requests.times).tolist(),
        "endpoints": endpoints_of(run),
        "endpoint_failures": None if column is None else dict(column.failures),
        "endpoint_redirects": None if column is None else dict(column.redirects),
        "queries": [query._asdict() for query in run.profile.queries or ()],
        "full_collections": run.recording.full_collections,
    }


def requests_in(log, experiment):
    """Return the warmup and the timed requests in one boot's log, each as a list for each load thread.

    Only a login tells load threads apart. Several without one race each other, so their requests are sorted.
    """
    lines = log.read_text().splitlines()
    is_racing = experiment.get("load_threads", 1) > 1 and "login" not in experiment
    phases = {"warmup": lines[: experiment["warmup"]], "timed": lines[experiment["warmup"] :]}
    found = {}
    for phase, part in phases.items():
        threads = defaultdict(list)
        for line in sorted(part) if is_racing else part:
            visitor, _, request = line.partition(" ")
            threads[visitor].append(request)
        found[phase] = sorted(threads.values())
    return found


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def flags_of(command):
    result = cli(*command.split()[1:], "--help")
    assert result.exit_code == 0
    options = result.stdout.partition("\nOptions:")[2]
    declarations = re.findall(r"^  (-\S+(?: \S+)*)", options, re.MULTILINE)
    return set(" ".join(declarations).replace(",", "").split())


def assert_keeps_parameters(function, as_released):
    signature = inspect.signature(function)
    now = signature.parameters
    released = inspect.signature(as_released).parameters
    for position, old in enumerate(released.values()):
        if old.kind is old.VAR_KEYWORD:
            continue  # Other tests pass these.
        assert old.name in now
        new = now[old.name]
        # A plot's confidence is now its result's, and the released one where there is no result.
        follows_result = old.name == "confidence" and new.default is None and ".plot." in function.__module__
        assert old.default is old.empty or new.default == old.default or follows_result, old.name
        assert new.kind in (old.kind, new.POSITIONAL_OR_KEYWORD), old.name
        if old.kind is not old.KEYWORD_ONLY:
            assert list(now).index(old.name) == position, old.name
    for new in now.values():
        is_optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert is_optional or new.name in released, new.name
