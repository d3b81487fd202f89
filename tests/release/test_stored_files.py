"""Files that release 8504865 stored still open whole, and its interrupted recordings resume.

That release made stored/: the recordings (two of them cut short by SIGINT in their second round), the exports,
and in loaded/ what it read from each recording. Never make them again with later code.
"""

import csv
import io
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import rrbstats
from tests.factories import cli

STORED = Path(__file__).parent / "stored"
RECORDINGS = ["server", "server-until-decided", "command", "command-until-decided"]
INTERRUPTED = {
    "server-interrupted": "server.toml --runs 3",
    "command-interrupted": "command.toml --runs 8 --until-decided --gzip",
}
EXPORTS = {name: name for name in RECORDINGS} | {
    "several-candidates": "server --by round",
    "suite": "hyperfine/before.json hyperfine/after.json",
}
# These keys must stay, but their wording is free.
PROSE = {"sentence", "method", "message"}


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


def contents(run):
    """Return what was read from a run's file, as plain data."""
    plain = ("failures", "redirects", "settings", "environment", "is_baseline", "started", "seconds")
    return {name: getattr(run, name) for name in plain} | {
        "samples": {quantity: values.tolist() for quantity, values in run.samples.items()},
        "thread_sizes": list(run.thread_sizes),
        "warmup": [thread.tolist() for thread in run.warmup],
        "memory_trace": np.asarray(run.memory_trace).tolist(),
        "round": [run.round.recording, run.round.number],
        "design": run.design and [run.design.max_rounds, run.design.exponent],
    }


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """Work in a copy of stored/. The server's command names its interpreter as $PYTHON."""
    folder = shutil.copytree(STORED, tmp_path / "stored")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHON", sys.executable)
    return folder


@pytest.mark.parametrize("name", [*RECORDINGS, *INTERRUPTED])
def test_recorded_runs_load_whole(name):
    stored = json.loads((STORED / "loaded" / f"{name}.json").read_text())
    now = {run.path.name: contents(run) for run in rrbstats.load(STORED / name)}
    assert now.keys() == stored.keys()
    assert losses(now, stored) == []


@pytest.mark.parametrize("form", ["json", "csv"])
@pytest.mark.parametrize("name", EXPORTS)
def test_exports_keep_their_keys_and_numbers(name, form, monkeypatch):
    monkeypatch.chdir(STORED)
    stored = Path("exports", f"{name}.{form}").read_text()
    result = cli("compare", *EXPORTS[name].split(), "--format", form)
    assert result.exit_code == 0, result.output
    lost = losses(parse(result.stdout, form), parse(stored, form))
    if name == "suite":  # The release took benchmarks as independent, so its overall interval was too narrow.
        corrected = r"/(0|benchmarks/geometric mean)/(change_low|change_high|p_value|p_adjusted|t|df) was"
        lost = [each for each in lost if not re.match(corrected, each)]
    assert lost == []


@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupted_recording_resumes(name, copy):
    kept = files_in(copy / name)
    assert len(kept) == 3

    result = cli("record", *INTERRUPTED[name].split(), "--out", name)

    assert result.exit_code == 0, result.output
    assert kept.items() <= files_in(copy / name).items()
    runs = rrbstats.load(name)
    assert len({run.round.recording for run in runs}) == 1
    # Noise decides when an --until-decided recording stops.
    rounds = max(run.round.number for run in runs)
    assert 3 <= rounds <= (8 if "--until-decided" in INTERRUPTED[name] else 3)
    variants = runs.split("variant")
    for variant in ("slow", "fast"):
        assert sorted(run.round.number for run in variants[variant]) == list(range(1, rounds + 1))
    assert rrbstats.compare(variants["slow"], variants["fast"]).paired


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("server", "server.toml --runs 3"),
        ("server-until-decided", "server.toml --runs 8 --until-decided --gzip"),
        ("command", "command.toml --runs 3 --gzip"),
        ("command-until-decided", "command.toml --runs 8 --until-decided"),
    ],
)
def test_a_finished_recording_is_left_as_it_is(name, arguments, copy):
    before = files_in(copy / name)
    result = cli("record", *arguments.split(), "--out", name)
    assert result.exit_code == 0, result.output
    assert files_in(copy / name) == before
