"""Rounds side by side, and what servers that are up together may share."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from rrbstats import gate, load
from rrbstats.recorder.jobs import usable_cores
from tests.factories import cli, codes, write
from tests.recorder.test_recording import SERVER, is_running

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or len(usable_cores()) < 2, reason="it needs Linux and two cores"),
]
LOAD = 'paths = ["/"]\nrequests = 6\nwarmup = 2\nload_threads = 1\nschedule = "turns"\n'


def experiment(tmp_path, command, keys=""):
    return write(tmp_path / "experiment.toml", f"command = {json.dumps(command)}\n{keys}\n[variants.a]\n[variants.b]")


def record(path, *arguments):
    return cli("record", path, "--out", path.parent / "out", *arguments)


@pytest.mark.parametrize("schedule", ["rounds", "turns", "duet"])
def test_each_job_has_its_own_core_and_number(tmp_path, schedule):
    path = experiment(
        tmp_path, "echo {job} $(grep Cpus_allowed_list /proc/self/status) >> jobs", f'schedule = "{schedule}"'
    )
    assert record(path, "--runs", 5, "--jobs", 2).exit_code == 0
    seen = {tuple(line.split()[::2]) for line in (tmp_path / "jobs").read_text().splitlines()}
    assert sorted(job for job, _ in seen) == ["1", "2"] and len({cores for _, cores in seen}) == 2
    runs = load(tmp_path / "out")
    assert sorted((run.round.number, run.keys["variant"]) for run in runs) == [
        (n, v) for n in range(1, 6) for v in "ab"
    ]
    assert {run.keys["cores"] for run in runs} == {os.cpu_count()}


def test_more_jobs_than_cores_are_refused(tmp_path):
    outcome = record(experiment(tmp_path, "true"), "--jobs", len(usable_cores()) + 1)
    assert (outcome.exit_code, "a core of its own" in outcome.stderr) == (2, True)


def test_the_round_of_one_job_is_kept_when_another_fails(tmp_path):
    outcome = record(experiment(tmp_path, "echo job {job}; test {job} = 1", 'schedule = "turns"'), "--jobs", 2)
    assert (outcome.exit_code, "round 2" in outcome.stderr, "| job 2" in outcome.stderr) == (2, True, True)
    assert [run.round.number for run in load(tmp_path / "out")] == [1, 1]


def test_a_signal_to_the_recorder_stops_every_job(tmp_path):
    path = experiment(tmp_path, "echo $$ >> pids; exec sleep 60", 'schedule = "duet"')
    command = [sys.executable, "-m", "rrbstats", "record", path, "--jobs", "2", "--out", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
        pids, deadline = [], time.monotonic() + 30
        while len(pids) < 4 and time.monotonic() < deadline:
            time.sleep(0.05)
            pids = (tmp_path / "pids").read_text().split() if (tmp_path / "pids").exists() else []
        recorder.send_signal(signal.SIGTERM)
    assert (len(pids), recorder.returncode) == (4, 128 + signal.SIGTERM)
    assert not any(is_running(int(pid)) for pid in pids)


@pytest.mark.parametrize(
    ("name", "jobs", "is_shared"),
    [("cache", 1, True), ("{variant}", 1, False), ("{variant}", 2, True), ("{variant}-{job}", 2, False)],
)
def test_a_database_in_common_blocks_a_pass(tmp_path, name, jobs, is_shared):
    outcome = record(experiment(tmp_path, f"exec {SERVER} 3<>{name}.sqlite3", LOAD), "--runs", 2, "--jobs", jobs)
    ruling = gate(tmp_path / "out", max_regression=0.5)
    assert ("open in common" in outcome.stderr) == ("shared_database" in codes(ruling.comparison)) == is_shared
    assert ("shared_database" in [each.code for each in ruling.reasons]) == is_shared


def test_the_runs_of_a_broken_round_are_moved_aside(tmp_path):
    path = experiment(tmp_path, "true", 'schedule = "turns"')
    record(path, "--runs", 2)
    lost, kept = sorted((tmp_path / "out").glob("*_2_?_?.json"))
    lost.unlink()
    content = kept.read_bytes()
    assert "Moved 1 run" in record(path, "--runs", 2).stderr
    assert (tmp_path / "out/.incomplete" / kept.name).read_bytes() == content
    assert len(load(tmp_path / "out")) == 4


def test_turns_work_with_little_address_space(tmp_path):
    path = experiment(tmp_path, f"exec {SERVER}", LOAD)
    command = [sys.executable, "-m", "rrbstats", "record", path, "--runs", "2", "--out", tmp_path / "out"]
    done = subprocess.run(
        command,
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "2"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (900_000 * 1024,) * 2),
    )
    assert done.returncode == 0, done.stderr


def test_pss_counts_shared_pages_once(tmp_path):
    forking = (
        "import os, runpy, sys, time; held = b'x' * 2**26; os.fork() or time.sleep(99); runpy.run_path(sys.argv.pop(1))"
    )
    command = SERVER.replace(" -S ", f' -S -c "{forking}" ')
    assert record(experiment(tmp_path, f"exec {command}", LOAD), "--runs", 1).exit_code == 0
    run = load(tmp_path / "out").runs[0]
    assert 2**26 < run.value("pss") < 1.5 * 2**26 and run.value("memory") > 2 * 2**26


def test_servers_that_boot_together_have_no_startup_time(tmp_path):
    # Each waits for the other to have started, which it never would if they booted in turn.
    command = f"touch {{variant}}; until [ -e a -a -e b ]; do sleep 0.01; done; exec {SERVER}"
    assert (
        record(experiment(tmp_path, command, LOAD + 'boot = "together"\nstartup_timeout = 20'), "--runs", 1).exit_code
        == 0
    )
    assert {"startup", "request"} & load(tmp_path / "out").quantities == {"request"}


@pytest.mark.parametrize(("prepare", "is_shared"), [("", True), ("rm -f cache.sqlite3", False)])
def test_a_cache_that_one_variant_leaves_for_the_next(tmp_path, prepare, is_shared):
    keys = LOAD.replace("turns", "rounds") + f'prepare = "{prepare}"'
    outcome = record(experiment(tmp_path, f"exec {SERVER} 3<>cache.sqlite3", keys), "--runs", 1)
    assert ("shared_database" in outcome.stdout) == is_shared


def test_half_a_round_is_not_finished_on_other_cores(tmp_path):
    path = experiment(tmp_path, "true")
    record(path, "--runs", 2, "--jobs", 2)
    next((tmp_path / "out").glob("*_2_?_b.json")).unlink()
    assert "Moved 1 run" in record(path, "--runs", 2).stderr
