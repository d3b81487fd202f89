"""Files that a release stored still open whole, and its interrupted recordings resume as they began.

Each release made its folder in stored/ by the commands in recordings.py: the recordings (the interrupted ones cut
short by SIGINT in their second round), the exports, in loaded/ what it read from each recording, and in sent/ the
requests that the servers got. init.toml is what `init` wrote for a small Rails app. Never make them again.
"""

import gzip
import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import rrbstats
from rrbstats.recorder.experiment import read_experiment
from tests.factories import cli
from tests.release.checks import contents, endpoints_of, files_in, losses, parse, requests_in
from tests.release.recordings import EXPORTS, FINISHED, INTERRUPTED

STORED = Path(__file__).parent / "stored"
RECORDINGS = FINISHED | INTERRUPTED


@pytest.fixture
def logs(name, tmp_path, monkeypatch):
    """Work in a copy of the release's folder, and return the folder in which its servers log their requests."""
    monkeypatch.chdir(shutil.copytree((STORED / name).parent, tmp_path / "stored"))
    folder = tmp_path / "logs"
    folder.mkdir()
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("APP_PASSWORD", "hunter2")
    monkeypatch.setenv("REQUEST_LOGS", str(folder))
    return folder


def experiment_file(name):
    return (STORED / name).with_name(RECORDINGS[name].split()[0])


def here(name):
    return Path(Path(name).name)


def resume(name, *more):
    """Repeat a recording's command, and return the runs that it adds."""
    if "ruby" in name and not shutil.which("ruby"):
        pytest.skip("needs Ruby")
    kept = files_in(here(name))
    result = cli("record", *RECORDINGS[name].split(), "--out", here(name), *more)
    # With --max-regression the status is the gate's, which noise decides.
    assert result.exit_code in ((0, 1, 3) if "gated-interrupted" in name else (0,)), result.output
    assert kept.items() <= files_in(here(name)).items()
    return [run for run in rrbstats.load(here(name)) if run.path.name not in kept]


def assert_whole_rounds(name, counts):
    runs = rrbstats.load(here(name))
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
    sent = json.loads(((STORED / name).parent / "sent" / f"{experiment_file(name).stem}.json").read_text())
    endpoints = sent.pop("endpoints")
    assert added
    assert [requests_in(log, experiment) for log in logs.iterdir()] == [sent] * len(added)
    assert [endpoints_of(run) for run in added] == [endpoints] * len(added)


@pytest.mark.parametrize("name", RECORDINGS)
def test_recorded_runs_load_whole(name):
    stored = json.loads(gzip.decompress(((STORED / name).parent / "loaded" / f"{here(name)}.json.gz").read_bytes()))
    now = {run.path.name: contents(run) for run in rrbstats.load(STORED / name)}
    assert now.keys() == stored.keys()
    assert losses(now, stored) == []


@pytest.mark.parametrize("path", sorted(STORED.glob("*/exports/*")), ids=lambda path: str(path.relative_to(STORED)))
def test_exports_keep_their_keys_and_numbers(path, monkeypatch):
    release = path.parents[1]
    monkeypatch.chdir(release)
    stem, form, _ = path.name.split(".")
    result = cli(*EXPORTS[f"{release.name}/{stem}"].split(), "--format", form)
    assert result.exit_code == (1 if stem in ("gate", "trend") else 0), result.output
    lost = losses(parse(result.stdout, form), parse(gzip.decompress(path.read_bytes()).decode(), form))
    if stem == "suite":  # That release took benchmarks as independent, so its overall interval was too narrow.
        corrected = r"/(0|benchmarks/geometric mean)/(change_low|change_high|p_value|p_adjusted|t|df) was"
        lost = [each for each in lost if not re.match(corrected, each)]
    assert lost == []


def test_the_file_that_init_wrote_is_read_whole():
    [variant] = read_experiment(STORED / "df7157c/init.toml", {"base": {}}).variants.values()
    assert (variant.requests, variant.schedule, variant.boot, variant.profile) == (200, "turns", "together", True)
    assert variant.env["DATABASE_URL"] == "sqlite3:tmp/rrbstats/primary-base-{job}.sqlite3"
    assert "db:migrate" in variant.prepare


# A recording of commits is tied to the place of its repository.
@pytest.mark.parametrize("name", [name for name in FINISHED if name != "df7157c/refs"])
def test_a_finished_recording_is_left_as_it_is(name, logs):
    if name == "967c0cd/gated":  # It passed after three rounds, which is too few, so it goes on.
        assert min(run.round.number for run in resume(name)) == 4
        return
    assert resume(name) == []
    assert list(logs.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupted_recording_resumes_with_the_requests_that_it_began_with(name, logs):
    added = resume(name)
    # Noise decides when an --until-decided recording stops.
    assert_whole_rounds(name, range(3, 9) if "--until-decided" in INTERRUPTED[name] else (3,))
    if name == "df7157c/ruby-interrupted":  # Each round has its own draw, which the seed fixes.
        drawn = {run.round.number: endpoints_of(run) for run in rrbstats.load("ruby")}
        assert [endpoints_of(run) for run in added] == [drawn[run.round.number] for run in added]
    elif name.startswith("967c0cd") and "command" not in name:
        assert_sent_as_at_first(name, added, logs)
    [first, *_] = rrbstats.load(STORED / name)
    assert all(run.samples.keys() >= first.samples.keys() for run in added)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["967c0cd/8504865-rounds-interrupted", "967c0cd/turns-interrupted"])
def test_a_second_resumption_keeps_the_requests_too(name, logs):
    """By then the folder also holds runs that later code wrote."""
    added = resume(name, "--runs", 2) + resume(name)
    assert_whole_rounds(name, (3,))
    assert_sent_as_at_first(name, added, logs)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["967c0cd/turns", "967c0cd/duet"])
def test_a_round_that_was_half_stored_is_made_again_with_the_same_requests(name, logs):
    last = [run.path for run in rrbstats.load(here(name)) if run.round.number == 3]
    last[0].unlink()
    result = cli("record", *FINISHED[name].split(), "--out", here(name))
    assert result.exit_code == 0, result.output
    assert_whole_rounds(name, (3,))
    assert_sent_as_at_first(name, [run for run in rrbstats.load(here(name)) if run.round.number == 3], logs)


@pytest.mark.parametrize("name", ["967c0cd/gated-interrupted"])
def test_a_gated_recording_refuses_another_limit(name, logs):
    before = files_in(here(name))
    result = cli("record", *INTERRUPTED[name].split(), "--out", here(name), "--max-regression", "10%")
    assert result.exit_code == 2
    assert files_in(here(name)) == before
