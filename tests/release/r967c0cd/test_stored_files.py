"""Files that release 967c0cd stored still open whole, and its interrupted recordings resume as they began.

That release made stored/ by the commands in recordings.py: the recordings (the interrupted ones cut short by SIGINT
in their second round), the exports, in loaded/ what it read from each recording, and in sent/ the requests that the
servers of each experiment got. Release 8504865 made the two folders that bear its name, and sent the same requests.
Never make them again with later code.
"""

import gzip
import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import rrbstats
from tests.factories import cli
from tests.release.checks import files_in, losses, parse
from tests.release.r967c0cd.recordings import EXPORTS, FINISHED, INTERRUPTED, contents, endpoints_of, requests_in

STORED = Path(__file__).parent / "stored"
RECORDINGS = FINISHED | INTERRUPTED


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Work in a copy of stored/, and return the folder in which its servers log their requests."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    folder = tmp_path / "logs"
    folder.mkdir()
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("APP_PASSWORD", "hunter2")
    monkeypatch.setenv("REQUEST_LOGS", str(folder))
    return folder


def experiment_file(name):
    return STORED / RECORDINGS[name].split()[0]


def resume(name, *more):
    """Repeat a recording's command, and return the runs that it adds."""
    if name.startswith("ruby") and not shutil.which("ruby"):
        pytest.skip("needs Ruby")
    kept = files_in(Path(name))
    result = cli("record", *RECORDINGS[name].split(), "--out", name, *more)
    # With --max-regression the status is the gate's, which noise decides.
    assert result.exit_code in ((0, 1, 3) if name == "gated-interrupted" else (0,)), result.output
    assert kept.items() <= files_in(Path(name)).items()
    return [run for run in rrbstats.load(name) if run.path.name not in kept]


def assert_whole_rounds(name, counts):
    runs = rrbstats.load(name)
    assert len({(run.round.recording, run.schedule, run.goal) for run in runs}) == 1
    rounds = max(run.round.number for run in runs)
    assert rounds in counts
    variants = runs.split("variant")
    for variant in ("slow", "fast"):
        assert sorted(run.round.number for run in variants[variant]) == list(range(1, rounds + 1))
    assert rrbstats.compare(variants["slow"], variants["fast"]).paired


def assert_sent_as_at_first(name, added, logs):
    """Check the warmup and the timed requests of every boot, and the endpoints of every added run."""
    experiment = tomllib.loads(experiment_file(name).read_text())
    sent = json.loads((STORED / "sent" / f"{experiment_file(name).stem}.json").read_text())
    endpoints = sent.pop("endpoints")
    assert added
    assert [requests_in(log, experiment) for log in logs.iterdir()] == [sent] * len(added)
    assert [endpoints_of(run) for run in added] == [endpoints] * len(added)


@pytest.mark.parametrize("name", RECORDINGS)
def test_recorded_runs_load_whole(name):
    stored = json.loads(gzip.decompress((STORED / "loaded" / f"{name}.json.gz").read_bytes()))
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
    assert losses(parse(result.stdout, form), parse(stored, form)) == []


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_recording_is_left_as_it_is(name, logs):
    if name == "gated":  # It passed after three rounds, which is too few, so it goes on.
        assert min(run.round.number for run in resume(name)) == 4
        return
    assert resume(name) == []
    assert list(logs.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupted_recording_resumes_with_the_requests_that_it_began_with(name, logs):
    added = resume(name)
    # Noise decides when an --until-decided recording stops.
    assert_whole_rounds(name, (3, 4, 5) if name == "gated-interrupted" else (3,))
    if not name.startswith("command"):
        assert_sent_as_at_first(name, added, logs)
    [first, *_] = rrbstats.load(STORED / name)
    assert all(run.samples.keys() >= first.samples.keys() for run in added)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["8504865-rounds-interrupted", "rounds-interrupted", "turns-interrupted"])
def test_a_second_resumption_keeps_the_requests_too(name, logs):
    """By then the folder also holds runs that later code wrote."""
    added = resume(name, "--runs", 2) + resume(name)
    assert_whole_rounds(name, (3,))
    assert_sent_as_at_first(name, added, logs)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["turns", "duet"])
def test_a_round_that_was_half_stored_is_made_again_with_the_same_requests(name, logs):
    last = [run.path for run in rrbstats.load(name) if run.round.number == 3]
    last[0].unlink()
    result = cli("record", *FINISHED[name].split(), "--out", name)
    assert result.exit_code == 0, result.output
    assert_whole_rounds(name, (3,))
    assert_sent_as_at_first(name, [run for run in rrbstats.load(name) if run.round.number == 3], logs)


def test_a_gated_recording_refuses_another_limit(logs):
    name = "gated-interrupted"
    before = files_in(Path(name))
    result = cli("record", *INTERRUPTED[name].split(), "--out", name, "--max-regression", "10%")
    assert result.exit_code == 2
    assert files_in(Path(name)) == before
