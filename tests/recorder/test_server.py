"""Several servers at once, and the schedule that takes them one by one."""

import shlex
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.requests import Request
from rrbstats.recorder.server import Server, ServerFailed

pytestmark = pytest.mark.slow

SERVER = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("server.py"))]) + " {port}"


@pytest.fixture
def server(tmp_path):
    """Make a server that logs its name; afterwards, check that nothing it started is left."""

    def make(name, before="true", **keys):
        return Server(Variant(command=f"echo I am {name}; {before}; {SERVER}", paths=[f"/{name}"], **keys), tmp_path)

    yield make
    started = set(map(int, (tmp_path / "pids").read_text().split()))
    statuses = {each.info["status"] for each in psutil.process_iter(["status"]) if each.pid in started}
    assert statuses <= {psutil.STATUS_ZOMBIE}


def test_servers_that_are_up_together_keep_their_own_port_memory_and_log(server):
    small, large = server("small"), server("large", env={"WORKER_MIB": 100, "BOOT": 0.3})
    with small, large:
        assert [each.load([[Request(path="/a")]]).outcomes for each in (small, large)] == [{200: 1}, {200: 1}]
        assert "I am small" in small.log_tail()
        assert "I am large" not in small.log_tail()
    assert small.port != large.port
    assert large.startup_seconds >= 0.3
    assert large.memory[-1][1] - small.memory[-1][1] == pytest.approx(100 * 2**20, rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a mark that outlasts a cleared environment")
def test_a_daemon_is_counted_and_stopped_with_its_own_server_only(server, tmp_path):
    small, large = server("small", env={"DAEMON_MIB": 1}), server("large", env={"DAEMON_MIB": 101})
    with small:
        daemon = psutil.Process(int((tmp_path / "pids").read_text().split()[-1]))
        with large:
            small.sample()
            large.sample()
        assert daemon.status() == psutil.STATUS_SLEEPING
    assert large.memory[-1][1] - small.memory[-1][1] == pytest.approx(100 * 2**20, rel=0.1)


def test_a_process_that_cannot_be_stopped_is_named(server, tmp_path, monkeypatch):
    monkeypatch.setattr("rrbstats.recorder.process.GRACE_SECONDS", 0.5)
    send_signal = psutil.Process.send_signal
    with pytest.raises(RunFailed, match="could not be stopped") as failure, server("a"):
        worker = psutil.Process(int((tmp_path / "pids").read_text().split()[-1]))
        monkeypatch.setattr(
            psutil.Process, "send_signal", lambda each, number: each == worker or send_signal(each, number)
        )
    send_signal(worker, signal.SIGKILL)
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert str(failure.value).endswith(f": {worker.pid}")


def test_a_last_probe_that_runs_out_of_time_does_not_hide_the_last_answer(server, tmp_path, monkeypatch):
    (tmp_path / "pids").touch()
    monkeypatch.setattr("rrbstats.recorder.server.fetch", lambda *call: 500 if call[-1] > 0.3 else "TimeoutError")
    with pytest.raises(ServerFailed) as failure, server("a", before="sleep 60", startup_timeout=1):
        pass
    assert str(failure.value).endswith("the last was HTTP 500")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"before": "exit 3"}, "did not start"),
        ({"env": {"DIE_AT": 3}}, "died under load"),
        ({"env": {"HANG_AT": 3}, "request_timeout": 0.5}, "hangs"),
    ],
)
def test_a_failure_names_its_own_server_and_carries_only_its_log(server, keys, words):
    servers = [server("first"), server("faulty", **keys), server("last")]

    def load_all():
        with ExitStack() as stack:
            for each in servers:
                stack.enter_context(each)
            for each in servers:
                each.check_served(each.load([[Request(path="/a")] * 10]))

    with pytest.raises(ServerFailed, match=words) as failure:
        load_all()
    assert failure.value.server is servers[1]
    [log] = failure.value.__notes__
    assert "I am faulty" in log
