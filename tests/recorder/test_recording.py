"""The recorder against a real local server."""

import json
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from rrbstats import compare, load
from rrbstats.recorder.client import Phase, ThreadLog
from rrbstats.recorder.environment import tuning_variables
from rrbstats.recorder.notices import load_notices
from tests.factories import cli, codes, write

pytestmark = pytest.mark.slow

SERVER = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("server.py"))]) + " {port}"


@pytest.fixture
def experiment(tmp_path):
    """Write an experiment; afterwards, check that nothing it started is left."""

    def write_experiment(variants="", **keys):
        keys = {"command": SERVER, "paths": ["/a", "/b"], "requests": 20, "warmup": 4, "load_threads": 2} | keys
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
        return ["record", write(tmp_path / "experiment.toml", "\n".join([*lines, variants])), "--out", tmp_path / "out"]

    yield write_experiment
    pids = (tmp_path / "pids").read_text().split() if (tmp_path / "pids").exists() else []
    assert [pid for pid in map(int, pids) if is_running(pid)] == []


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored(tmp_path):
    return sorted((tmp_path / "out").glob("*"))


def test_a_known_delay_is_recovered(experiment, tmp_path):
    variants = """
    [variants.slow]
    env = { DELAY = 0.12, BOOT = 0.5, WORKER_MIB = 100, API_TOKEN = "hunter2", RUBY_GC_HEAP_INIT_SLOTS = 9 }
    [variants.quick]
    env = { DELAY = 0.04 }
    """
    outcome = cli(*experiment(variants), "--runs", 3)
    assert outcome.exit_code == 0
    assert outcome.stdout.startswith("quick handles")
    runs = load(tmp_path / "out")
    result = compare(runs.where(variant="quick"), runs.where(variant="slow"))
    assert result.paired
    assert result["request_p50"].difference == pytest.approx(0.08, abs=0.02)
    assert result["request_p50"].baseline >= 0.04
    assert result["startup"].candidate >= 0.5
    assert result["memory"].difference == pytest.approx(100 * 2**20, rel=0.1)
    assert [run.round.number for run in sorted(runs, key=lambda run: run.started)] == [1, 1, 2, 2, 3, 3]
    assert {run.thread_sizes for run in runs} == {(10, 10)}
    assert all(4 <= sum(map(len, run.warmup)) <= 8 for run in runs)
    everything = "".join(path.read_text() for path in stored(tmp_path))
    assert '"env-RUBY_GC_HEAP_INIT_SLOTS":"9"' in everything
    assert "hunter2" not in everything
    assert "/" not in everything.replace('"/a"', "").replace('"/b"', "")


def test_the_seed_chooses_the_requests(experiment, tmp_path):
    mixes = []
    for index, (seed, warmup) in enumerate([(1, 0), (1, 7), (2, 0)]):
        cli(*experiment(seed=seed, warmup=warmup, load_threads=1), "--runs", 1, "--out", tmp_path / str(index))
        mixes.append((tmp_path / "requests.log").read_text().split()[-20:])
    assert mixes[0] == mixes[1] != mixes[2]


def test_failed_requests_are_counted_not_timed(experiment, tmp_path):
    outcome = cli(*experiment("[env]\nDELAY = 0.02", paths=["/a", "/error", "/a"], warmup=0), "--runs", 1)
    [run] = runs = load(tmp_path / "out")
    assert run.failures == (tmp_path / "requests.log").read_text().count("/error") == 20 - run.size("request") > 0
    assert run.samples["request"].min() >= 0.02
    assert "x HTTP 500" in outcome.stderr
    assert "| it went wrong" in outcome.stderr
    assert "errors" in codes(compare(runs, runs))


def test_a_variant_that_only_redirects_is_not_faster(experiment, tmp_path):
    variants = '[env]\nDELAY = 0.02\n[variants.pages]\n[variants.login]\npaths = ["/moved"]'
    assert "20 of 20 answers were redirects" in cli(*experiment(variants), "--runs", 3).stderr
    outcome = cli("gate", tmp_path / "out")
    assert (outcome.exit_code, "0% in pages, 100% in login" in outcome.stdout) == (3, True)


@pytest.mark.parametrize(("share", "warned"), [(0.9, True), (0.1, False)])
def test_a_busy_client_is_pointed_out(share, warned):
    notices = load_notices(Phase([], 0), Phase([ThreadLog()], share), log_tail="")
    assert any("bottleneck" in notice for notice in notices) == warned


@pytest.mark.parametrize(
    ("keys", "env", "words"),
    [
        ({"command": "echo no such gem; exit 3"}, "", ["did not start", "status 3", "| no such gem"]),
        ({"startup_timeout": 2}, "BOOT = 60", ["did not start", "startup_timeout", "| booting"]),
        ({"startup_timeout": 2, "paths": ["/error"]}, "", ["HTTP 500", "| it went wrong"]),
        ({"ready_path": "/", "paths": ["/error"]}, "", ["every request failed: 20 x HTTP 500", "| it went wrong"]),
        ({"startup_timeout": 3, "paths": ["/trickle"]}, "", ["startup_timeout", "had not ended after"]),
        ({"startup_timeout": 2, "paths": ["/hosted"]}, "", ["HTTP 403", "config.hosts", "Host ="]),
        ({"ready_path": "/", "paths": ["/hosted"]}, "", ["20 x HTTP 403", "config.hosts"]),
        ({"ready_path": "/", "paths": ["/error"]}, "HINTS = 1", ["every request failed: 20 x HTTP 500"]),
        ({"command": f"env -u MALLOC_ARENA_MAX {SERVER}; true"}, "MALLOC_ARENA_MAX = 2", ["no effect: MALLOC_ARENA"]),
        ({"command": f"MALLOC_ARENA_MAX=12 {SERVER}"}, "MALLOC_ARENA_MAX = 2", ["no effect: MALLOC_ARENA"]),
        ({"command": "true"}, "", ["stay in the foreground"]),
        ({"prepare": "exit 1"}, "", ["prepare: `exit 1` failed"]),
        ({"command": f"echo ruby was built without YJIT; {SERVER}"}, "", ["had no effect: ruby was built without"]),
        ({}, "DIE_AT = 10", ["died under load", "| last words"]),
        ({"request_timeout": 1}, "HANG_AT = 10\nSTUBBORN = 1", ["hangs", "| stuck here"]),
        ({"command": "echo oops; exit 1", "paths": None}, "", ["failed", "status 1", "| oops"]),
        ({"command": "echo $$ >pids; sleep 60", "paths": None, "command_timeout": 0.5}, "", ["did not end"]),
    ],
)
def test_faults(experiment, tmp_path, keys, env, words):
    outcome = cli(*experiment(f"[env]\n{env}", **keys), "--runs", 1)
    assert (outcome.exit_code, stored(tmp_path)) == (2, [])
    assert [each for each in words if each not in outcome.stderr] == []


def test_a_variants_header_replaces_the_shared_one_in_any_letter_case(experiment, tmp_path):
    variants = '[headers]\nHOST = "other"\n[variants.a]\nheaders = { host = " example.com" }'
    cli(*experiment(variants, paths=["/hosted"], startup_timeout=10), "--runs", 1)
    [run] = load(tmp_path / "out")
    assert (run.size("request"), run.failures) == (20, 0)


@pytest.mark.parametrize("error", [MemoryError(), OSError(24, "Too many open files")])
def test_a_load_thread_that_dies_fails_the_run(experiment, tmp_path, monkeypatch, error):
    monkeypatch.setattr("rrbstats.recorder.login.Visitor.visit", Mock(side_effect=[*[200] * 10, error, *[200] * 20]))
    outcome = cli(*experiment(), "--runs", 1)
    assert (outcome.exit_code, stored(tmp_path)) == (2, [])
    assert f"a load thread died of {error!r}" in outcome.stderr


def test_only_tuning_that_arrives_is_stored(experiment, tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_ARENA_MAX", "2")
    monkeypatch.setenv("WEB_CONCURRENCY", "2")
    command = f'RUBYOPT="-rbundler/setup $RUBYOPT" WEB_CONCURRENCY=3 env -u MALLOC_ARENA_MAX {SERVER}'
    cli(*experiment('[env]\nRUBYOPT = "--yjit"', command=command), "--runs", 1)
    [run] = load(tmp_path / "out")
    assert (run.keys["env-RUBYOPT"], run.keys["env-WEB_CONCURRENCY"]) == ("--yjit", "3")
    assert "env-MALLOC_ARENA_MAX" not in run.keys


def test_a_variable_that_the_shell_strips_stops_a_timed_command(experiment, tmp_path, monkeypatch):
    shell = write(tmp_path / "sh", '#!/bin/sh\nunset DYLD_INSERT_LIBRARIES; exec /bin/sh "$@"\n')
    shell.chmod(0o755)
    monkeypatch.setattr("rrbstats.recorder.applied_settings.SHELL", str(shell))
    outcome = cli(*experiment('[env]\nDYLD_INSERT_LIBRARIES = "a.dylib"', command="true", paths=None), "--runs", 1)
    assert (outcome.exit_code, "macOS strips" in outcome.stderr) == (2, True)


@pytest.mark.skipif(not shutil.which("ruby"), reason="needs Ruby")
def test_a_process_title_is_not_taken_for_a_lost_variable(experiment, tmp_path):
    app = """
    $0 = "puma " * 40
    server = TCPServer.new("127.0.0.1", ENV["PORT"])
    loop { client = server.accept; client.gets("\\r\\n\\r\\n"); client << "HTTP/1.1 200 OK\\r\\n\\r\\n"; client.close }
    """
    write(tmp_path / "app.rb", app)
    cli(*experiment("[env]\nMALLOC_ARENA_MAX = 2", command="ruby -rsocket app.rb"), "--runs", 1)
    [run] = load(tmp_path / "out")
    assert run.keys["env-MALLOC_ARENA_MAX"] == "2"


def test_a_taken_port_gets_no_load(experiment):
    with socket.create_server(("127.0.0.1", 0)) as other:
        outcome = cli(*experiment(port=other.getsockname()[1]), "--runs", 1)
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert (outcome.exit_code, "is taken" in outcome.stderr) == (2, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_an_interrupted_experiment_resumes(experiment, tmp_path, stop):
    # The third boot hangs.
    command = f'[ "$(cat pids | wc -l)" -eq 4 ] && export HANG_AT=10; {SERVER}'
    arguments = [*experiment("[variants.a]\n[variants.b]", command=command), "--runs", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", "rrbstats", *arguments], stderr=subprocess.PIPE, text=True
    ) as recorder:
        deadline = time.monotonic() + 60
        while not (tmp_path / "hanging").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert "another rrbstats is recording" in cli(*arguments).stderr
        recorder.send_signal(stop)
        said = recorder.communicate(timeout=30)[1]
    assert recorder.returncode == 128 + stop
    assert "2 finished runs kept" in said
    kept = {path: path.read_bytes() for path in stored(tmp_path)}

    assert cli(*arguments).exit_code == 0
    assert sorted((run.round.number, run.settings["variant"]) for run in load(tmp_path / "out")) == [
        (1, "a"),
        (1, "b"),
        (2, "a"),
        (2, "b"),
    ]
    assert all(path.read_bytes() == content for path, content in kept.items())


def test_a_changed_experiment_does_not_resume(experiment):
    cli(*experiment(), "--runs", 1)
    assert "Nothing was recorded" in cli(*experiment(), "--runs", 1).stderr
    assert "another experiment" in cli(*experiment(requests=21), "--runs", 2).stderr


def test_without_paths_a_command_is_timed(experiment, tmp_path):
    cli(*experiment(command="sleep 0.2", paths=None), "--runs", 2, "--gzip")
    found = load(tmp_path / "out").summary().value
    assert (list(found.index), found["time"] >= 0.2) == (["time", "cpu"], True)


@pytest.mark.parametrize(
    ("variants", "keys", "words"),
    [
        ("", {"request": 5}, "unknown key 'request'. Did you mean 'requests'?"),
        ("[variants.x]\nwarmpu = 1", {}, "variant 'x': unknown key 'warmpu'"),
        ("", {"load_threads": 0}, "load_threads"),
        ("", {"command": None}, "command"),
        ("", {"paths": ["http://127.0.0.1:1/"]}, "must start with '/'"),
        ("", {"paths": None}, "add paths"),
        ("[variants.3.3]", {}, '[variants."3.3"]'),
        ('[headers]\n"X Y" = "1"', {}, "headers: 'X Y' cannot be sent"),
        ('[headers]\n"X(Y)" = "1"', {}, "cannot be sent"),
        ('[headers]\n"" = "1"', {}, "cannot be sent"),
        ('[headers]\nX = "a\\nb"', {}, "cannot be sent"),
        ('[headers]\nX = "é"', {}, "cannot be sent"),
        ('[headers]\nContent-Length = "5"', {}, "cannot be sent"),
        ("[variants", {}, "not valid TOML"),
    ],
)
def test_mistakes_in_the_file(experiment, variants, keys, words):
    outcome = cli(*experiment(variants, **keys))
    assert outcome.exit_code == 2
    assert "experiment.toml" in outcome.stderr
    assert words in outcome.stderr


def test_paths_and_secrets_stay_out_of_the_environment():
    given = {"LD_PRELOAD": "/a/b/x.so:/c/y.so", "RUBYOPT": "--yjit -r/home/me/z.rb", "RUBY_GC_TOKEN": "s", "HOME": "/"}
    assert tuning_variables(given) == {"env-LD_PRELOAD": "x.so:y.so", "env-RUBYOPT": "--yjit -rz.rb"}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("-I/home/al", "-I..."),
        ("-wI /home/al -C~/al", "-wI... -C..."),
        ("-rbundler/setup -Ilib", "-rbundler/setup -Ilib"),
        ('-r"/home/al/x"', '-r"x"'),
    ],
)
def test_folders_stay_out_of_rubyopt(given, kept):
    assert tuning_variables({"RUBYOPT": given})["env-RUBYOPT"] == kept


@pytest.mark.skipif(sys.platform != "linux", reason="it is the message of glibc's loader")
def test_a_library_that_cannot_be_preloaded_stops_the_recording(experiment):
    outcome = cli(*experiment('[env]\nLD_PRELOAD = "no-such-malloc.so"'), "--runs", 1)
    assert (outcome.exit_code, "had no effect" in outcome.stderr) == (2, True)


def test_a_version_managers_ruby_is_asked_in_the_variants_folder(experiment, tmp_path):
    write(tmp_path / "app" / "ruby", "#!/bin/sh\ncat .ruby-version; echo ruby $RUBYOPT\n").chmod(0o755)
    write(tmp_path / "app" / ".ruby-version", "9.9.9\n")
    cli(*experiment('[env]\nRUBY = "./ruby"', command="$RUBY --yjit", paths=None, directory="app"), "--runs", 1)
    [run] = load(tmp_path / "out")
    assert (run.keys["RUBY_VERSION"], run.keys["RUBY_DESCRIPTION"]) == ("9.9.9", "ruby --yjit")


@pytest.mark.parametrize("status", [0, 1])
def test_a_run_during_which_the_recorder_was_suspended_is_made_again(experiment, tmp_path, status):
    suspend = f"kill -STOP $PPID; sleep 0.1; kill -CONT $PPID; exit {status}"
    command = f"echo >>executions; [ $(wc -l <executions) -gt 1 ] || {{ {suspend}; }}"
    arguments = [*experiment(command=command, paths=None), "--runs", "1"]
    subprocess.run([sys.executable, "-m", "rrbstats", *arguments], check=True, timeout=60)
    assert ((tmp_path / "executions").read_text(), len(stored(tmp_path))) == ("\n\n", 1)
