"""Turns and duets against real local servers whose cost is known."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from rrbstats import InputError, compare, load, plan, plot
from rrbstats.plot.gallery import comparison_drawings
from rrbstats.recorder import physical_memory as pages
from rrbstats.recorder.experiment import read_experiment
from tests.factories import cli, codes, write
from tests.recorder.test_recording import is_running

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has fine CPU clocks and pinning"),
]
PYTHON = shlex.join([sys.executable, "-S"])
SERVER = f"{PYTHON} {shlex.quote(str(Path(__file__).with_name('busy_server.py')))} {{port}}"
TOGETHER = pytest.mark.parametrize("schedule", ["turns", "duet"])


@pytest.fixture
def record(tmp_path):
    """Record variants a and b, given as their `env`; afterwards, check that nothing is left running."""

    def run(schedule, a="", b="", runs=1, **keys):
        usual = {"command": SERVER, "paths": ["/x", "/y"], "requests": 12, "warmup": 2, "load_threads": 1}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (usual | keys | {"schedule": schedule}).items()]
        lines += ['env.NAME = "{variant}"', "[variants.a.env]", a, "[variants.b.env]", b]
        return cli("record", write(tmp_path / "e.toml", "\n".join(lines)), "--runs", runs, "--out", tmp_path / "out")

    yield run
    pids = (tmp_path / "pids").read_text().split() if (tmp_path / "pids").exists() else []
    assert [pid for pid in map(int, pids) if is_running(pid)] == []


def result(tmp_path, **options):
    return compare(*load(tmp_path / "out").split("variant").values(), **options)


@pytest.mark.parametrize("schedule", ["rounds", "turns", "duet"])
def test_cpu_time_includes_short_lived_children(record, tmp_path, schedule):
    record(schedule, "SPIN = 0.01", "SPIN = 0.01\nCHILD = 0.03")
    row = result(tmp_path, metric="cpu").deciding
    assert row.baseline == pytest.approx(0.012, abs=0.003)
    assert 0.026 < row.difference < 0.045


def test_a_duet_is_decided_by_cpu_time_and_keeps_no_wall_time(record, tmp_path):
    assert "more CPU time than a" in record("duet", "SPIN = 0.01", "SPIN = 0.02", runs=3).stdout
    found = result(tmp_path)
    assert (found.deciding.name, found.verdict) == ("cpu", "regressed")
    assert found["cpu_p50"].difference == pytest.approx(0.01, abs=0.002)
    assert found.baseline.quantities == {"cpu", "startup", "memory", "pss", "error_rate"}
    for path in (tmp_path / "out").iterdir():
        stored = json.loads(path.read_text())
        assert (stored["requests"], stored["recorder"]["format"]) == ({"times": [], "outcomes": {"200": 12}}, 2)
    assert set((tmp_path / "cores").read_text().split()) == {"1"}
    assert cli("gate", tmp_path / "out").exit_code == 1
    assert plan(tmp_path / "out").paired
    assert {"cpu", "percentile_bars", "request_cdf", "change_by_percentile"} <= comparison_drawings([found]).keys()
    ax = plot.request_cdf(found)
    assert ax.get_xlabel() == "CPU time (ms)"
    assert np.median(ax.lines[0].get_xdata()) == pytest.approx(1000 * found["cpu_p50"].baseline, rel=0.05)


def test_turns_give_each_request_to_all_before_the_next(record, tmp_path):
    record("turns", requests=40)
    timed = [line.split() for line in (tmp_path / "requests.log").read_text().splitlines()[-80:]]
    pairs = list(zip(timed[::2], timed[1::2], strict=True))
    assert all(first[1] == second[1] and first[0] != second[0] for first, second in pairs)
    assert {first[0] for first, _ in pairs} == {"a", "b"}


@pytest.mark.parametrize("threads", [1, 2])
def test_throughput_of_turns_counts_only_its_own_turns(record, tmp_path, threads):
    record("turns", "DELAY = 0.02", "DELAY = 0.2", load_threads=threads, requests=9, warmup=0)
    found = result(tmp_path)
    assert 15 < found["throughput"].baseline <= 50  # The server answers one request at a time.
    assert 3.5 < found["throughput"].candidate <= 5
    assert [run.size("request") for run in found.sides.runs] == [9, 9]
    assert ("cpu_p50" in found) == (threads == 1)
    if threads > 1:
        with pytest.raises(InputError, match="has no cpu_p99"):
            result(tmp_path, metric="cpu_p99")


def test_a_duet_does_not_pass_a_candidate_that_sleeps(record, tmp_path):
    record("duet", "SPIN = 0.004", "SPIN = 0.002\nDELAY = 0.08", runs=3, requests=6)
    outcome = cli("gate", tmp_path / "out")
    assert (outcome.exit_code, "b waits longer" in outcome.stdout, "**waiting**" in outcome.stdout) == (3, True, True)


@pytest.mark.parametrize(
    ("a", "b"),
    [("SPIN = 0.002\nDELAY = 0.06", "SPIN = 0.002\nDELAY = 0.09"), ("SPIN = 0.03", "SPIN = 0.03\nDELAY = 0.015")],
    ids=["beside a long wait", "behind the other's work"],
)
def test_a_duet_sees_a_longer_wait(record, tmp_path, a, b):
    record("duet", a, b, runs=3, requests=3, warmup=4)
    outcome = cli("gate", tmp_path / "out", "--max-regression", "50%")
    assert (outcome.exit_code, "b waits longer" in outcome.stdout) == (3, True)


def test_turns_charge_work_after_an_answer_to_throughput(record, tmp_path):
    record("turns", "AFTERWARDS = 0.003", "AFTERWARDS = 0.003", requests=40)
    for run in load(tmp_path / "out"):
        assert 1 / run.value("throughput") - run.value("request_mean") > 0.0002


def test_unlike_schedules_get_no_verdict(record, tmp_path):
    for schedule in ("rounds", "turns"):
        record(schedule, runs=2, requests=2)
        (tmp_path / "out").rename(tmp_path / schedule)
    outcome = cli("gate", tmp_path / "rounds", tmp_path / "turns", "--where", "variant=a", "--max-regression", "99%")
    assert (outcome.exit_code, "different schedules" in outcome.stdout) == (3, True)


@TOGETHER
def test_background_work_is_pointed_out(record, tmp_path, schedule):
    record(schedule, "SPIN = 0.005\nBACKGROUND = 1", "SPIN = 0.005", runs=2)
    assert "background_work" in codes(result(tmp_path))
    assert cli("gate", tmp_path / "out", "--max-regression", "90%").exit_code == 3


@TOGETHER
def test_failed_requests_are_counted(record, tmp_path, schedule):
    record(schedule, paths=["/x", "/error"], warmup=0)
    failures = (tmp_path / "requests.log").read_text().count("b /error")
    [run] = load(tmp_path / "out").where(variant="b")
    assert (run.failures, run.size("cpu"), run.value("error_rate")) == (failures, 12 - failures, failures / 12)


@TOGETHER
@pytest.mark.parametrize(
    ("fault", "words"), [("DIE_AT = 6", "| last words of b"), ("HANG_AT = 6", "hangs"), ("DIE_AT = 1", "did not start")]
)
def test_a_fault_is_put_down_to_its_own_server(record, tmp_path, schedule, fault, words):
    outcome = record(schedule, b=fault, request_timeout=1)
    assert (outcome.exit_code, list((tmp_path / "out").iterdir())) == (2, [])
    assert "Error: b, round 1: " in outcome.stderr
    assert words in outcome.stderr


def test_a_broken_round_is_made_again_whole(record, tmp_path):
    record("duet", runs=2, requests=2)
    first = {path: path.read_bytes() for path in (tmp_path / "out").glob("*_1_?_?.json")}
    [lost, partner] = (tmp_path / "out").glob("*_2_?_?.json")
    lost.unlink()
    stale = partner.read_bytes()
    record("duet", runs=2, requests=2)
    now = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.json")}
    assert (len(now), first.items() <= now.items(), stale in now.values()) == (4, True, False)


@TOGETHER
def test_commands(record, tmp_path, schedule):
    spin = "import os, time\nwhile time.process_time() < float(os.environ['SPIN']): pass"
    record(schedule, "SPIN = 0.1", "SPIN = 0.2", runs=2, paths=[], command=f"{PYTHON} -c {shlex.quote(spin)}; true")
    found = result(tmp_path)
    assert found["cpu"].difference == pytest.approx(0.1, abs=0.02)
    assert [row.name for row in found.rows] == (["cpu"] if schedule == "duet" else ["time", "cpu"])


def test_each_server_is_dealt_an_equal_share_of_memory(monkeypatch):
    monkeypatch.setattr(pages, "BYTES_A_SERVER", 32 * 2**20)
    with pages.dealing_memory(3) as free_share:
        held = [psutil.Process().memory_info().rss]
        for index in range(3):
            free_share(index)
            held.append(psutil.Process().memory_info().rss)
    assert -np.diff(held) / 2**20 == pytest.approx([32, 32, 32], abs=2)


def test_where_pinning_is_not_available_it_says_so(record, tmp_path, monkeypatch):
    monkeypatch.delattr("os.sched_setaffinity")
    assert "cannot keep a process to one core" in record("duet", requests=2).stderr
    assert "not_pinned" in codes(result(tmp_path))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('schedule = "trio"', "schedule"),
        ('schedule = "duet"\nload_threads = 4', "one request at a time"),
        ('schedule = "turns"\nport = 4000', "needs its own"),
        ("turn = 2", "goes with"),
        ('variants.c.schedule = "duet"', "the same for all"),
        ('schedule = "turns"\nvariants.c.warmup = 1', "warmup: with 'turns'"),
    ],
)
def test_mistakes(tmp_path, keys, words):
    text = f'command = "x"\npaths = ["/"]\n{keys}\nvariants.a = {{}}\nvariants.b = {{}}'
    with pytest.raises(InputError, match=words):
        read_experiment(write(tmp_path / "e.toml", text))


def test_a_variants_name_stays_text_in_commands(tmp_path):
    text = 'command = "x {variant} ${variant}"\nprepare = "{variant}"\nenv.DB = "{variant}.db"\n'
    names = '[variants."$(rm) x"]\n[variants."a b"]\n[variants."a;b"]'
    variants = read_experiment(write(tmp_path / "e.toml", text + names)).variants.values()
    assert [each.command for each in variants] == [f"x {slug} ${{variant}}" for slug in ("_rm_x", "a_b-2", "a_b-3")]
    assert all(each.env["DB"] == f"{each.prepare}.db" for each in variants)
