"""Files that release 8504865 stored still open whole, and its interrupted recordings resume.

That release made stored/: the recordings (two of them cut short by SIGINT in their second round), the exports,
and in loaded/ what it read from each recording. Never make them again with later code.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import rrbstats
from tests.factories import cli
from tests.release.checks import contents, files_in, losses, parse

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


@pytest.mark.slow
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
