"""ruby_stats and gc-settings, on a real Ruby. RRBSTATS_TEST_RUBY names another than the one on PATH."""

import json
import os
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from benchmarks.simulation import make_run
from rrbstats import InputError, compare, load
from rrbstats.recorder.gc_settings import settings_from
from tests.factories import cli, write, write_runs

pytestmark = pytest.mark.slow

RUBY = shutil.which(os.environ.get("RRBSTATS_TEST_RUBY", "ruby"))
needs_ruby = pytest.mark.skipif(RUBY is None, reason="Ruby is not installed")


@pytest.fixture
def record(tmp_path):
    def run(a="", b="", runs=1, wrapper="", **keys):
        command = wrapper + shlex.join([RUBY, "--disable-gems", str(Path(__file__).with_name("allocating_server.rb"))])
        usual = {"command": command, "paths": ["/light", "/heavy"], "requests": 40, "warmup": 10, "load_threads": 1}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (usual | keys).items()]
        lines += ["ruby_stats = true", "[variants.a.env]", a, "[variants.b.env]", b]
        return cli("record", write(tmp_path / "e.toml", "\n".join(lines)), "--runs", runs, "--out", tmp_path / "out")

    return run


def result(tmp_path):
    return compare(*load(tmp_path / "out").split("variant").values())


@needs_ruby
@pytest.mark.parametrize("schedule", ["rounds", "turns", "duet"])
def test_one_recording_names_the_page_that_allocates_more(record, tmp_path, schedule):
    assert record(b="EXTRA = 500", runs=3, schedule=schedule).exit_code == 0
    found = result(tmp_path).endpoints(metric="allocations")
    assert found["/heavy"].difference == pytest.approx(500, abs=1)
    assert found["/light"].difference == pytest.approx(0, abs=1)
    assert 1000 < found["/light"].baseline < 1025  # The probe's own objects are not among them.
    outcome = cli("gate", tmp_path / "out", "--endpoints", "--metric", "allocations", "--max-regression", "40%")
    assert (outcome.exit_code, "at /heavy +4" in outcome.stdout) == (1, True)


@needs_ruby
def test_every_worker_is_counted(record, tmp_path):
    record("WORKERS = 2", "WORKERS = 3\nEXTRA = 2000", paths=["/heavy"], load_threads=4, requests=400)
    found = result(tmp_path)
    assert found["allocations"].difference == pytest.approx(2000, abs=3)
    assert found["gc_count"].candidate > found["gc_count"].baseline > 0
    assert 0 < found["slot_fragmentation"].baseline < 1
    [a], [b] = found.sides.a, found.sides.b
    assert (len(a.gc_stats) <= 2, len(b.gc_stats) <= 3, "env-RUBYOPT" in a.keys) == (True, True, False)
    has_gc_time = tuple(map(int, a.keys["RUBY_VERSION"].split("."))) >= (3, 1)
    assert ("gc_time" in found) == has_gc_time
    with pytest.raises(InputError, match="one at a time"):
        found.endpoints(metric="allocations")


@needs_ruby
def test_a_worker_that_ends_takes_no_allocations_away_unnoticed(record, tmp_path):
    outcome = record(b="WORKERS = 2\nMASTER_SERVES = 1", paths=["/quit"], warmup=0, load_threads=4, ready_path="/")
    assert "has no ruby_stats" in outcome.stderr
    assert "allocations" not in load(tmp_path / "out").where(variant="b").quantities


@needs_ruby
def test_a_probe_that_does_not_arrive_is_an_error(record):
    outcome = record(wrapper="RUBYOPT= ", request_timeout=1)
    assert (outcome.exit_code, "Does a wrapper replace RUBYOPT" in outcome.stderr) == (2, True)


@needs_ruby
def test_ruby_starts_at_the_size_that_gc_settings_gives(record, tmp_path):
    record("KEPT = 300_000")
    variables = tomllib.loads(cli("gc-settings", tmp_path / "out").stdout)["variants"]["gc-settings"]["env"]
    assert {"RUBY_GC_MALLOC_LIMIT", "RUBY_GC_OLDMALLOC_LIMIT"} < variables.keys()
    assert max(value for name, value in variables.items() if "SLOTS" in name) > 200_000

    def collections(variables):
        script = "before = GC.count; kept = Array.new(150_000) { Object.new }; print GC.count - before"
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        return int(subprocess.check_output([RUBY, "--disable-gems", "-e", script], env=environment))

    assert collections(variables) == 0 < collections({})


@pytest.mark.parametrize(
    ("version", "pools", "expected"),
    [
        ("2.7.2", {}, {"RUBY_GC_HEAP_INIT_SLOTS": 900}),
        ("3.2.2", {"heap_0_slots": 700, "heap_1_slots": 200}, {"RUBY_GC_HEAP_INIT_SLOTS": 700}),
        (
            "3.3.6",
            {"heap_0_slots": 700, "heap_1_slots": 200},
            {"RUBY_GC_HEAP_0_INIT_SLOTS": 700, "RUBY_GC_HEAP_1_INIT_SLOTS": 200},
        ),
    ],
)
def test_each_ruby_gets_its_own_variables(version, pools, expected):
    worker = {"heap_available_slots": 900, "malloc_increase_bytes_limit": 2**26, "oldmalloc_increase_bytes_limit": 5}
    run = make_run(
        samples={}, gc_stats=[worker | pools, {"heap_available_slots": 1}], environment={"RUBY_VERSION": version}
    )
    limits = {"RUBY_GC_MALLOC_LIMIT": 2**26, "RUBY_GC_MALLOC_LIMIT_MAX": 2**26, "RUBY_GC_OLDMALLOC_LIMIT": 5}
    assert settings_from([run]) == expected | limits


def test_gc_settings_needs_ruby_stats(tmp_path):
    outcome = cli("gc-settings", write_runs(tmp_path / "runs"))
    assert (outcome.exit_code, "record them with ruby_stats = true" in outcome.stderr) == (2, True)


@needs_ruby
def test_gc_settings_can_be_appended_to_an_experiment_without_variants(tmp_path):
    command = shlex.join([RUBY, str(Path(__file__).with_name("allocating_server.rb"))])
    keys = f"command = {json.dumps(command)}\npaths = ['/']\nrequests = 8\nruby_stats = true"
    cli("record", write(tmp_path / "e.toml", keys), "--runs", 1, "--out", tmp_path / "out")
    assert list(tomllib.loads(keys + cli("gc-settings", tmp_path / "out").stdout)["variants"]) == [
        "default",
        "gc-settings",
    ]
