import os
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from tests.factories import write


class Repo:
    """A repository whose `work.sh` sleeps for as long as the file `seconds` says."""

    def __init__(self, folder):
        self.folder = folder
        self.fill()
        self.git("init", "-q", "-b", "main")
        self.first = self.commit("First")

    def fill(self):
        write(self.folder / "rrbstats.toml", 'command = "sh work.sh"\n')
        write(self.folder / "work.sh", "sleep $(cat seconds)\n")
        write(self.folder / ".gitignore", "ignored*\n")
        write(self.folder / "seconds", "0.01")

    def git(self, *arguments):
        author = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
        return subprocess.check_output(
            ["git", "--no-optional-locks", *author, *arguments], cwd=self.folder, text=True
        ).strip()

    def commit(self, subject, **files):
        for name, text in files.items():
            write(self.folder / name, text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def every_byte(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


class Shop(Repo):
    """The small Rails app in shop/."""

    def fill(self):
        shutil.copytree(Path(__file__).with_name("shop"), self.folder)
        if not shutil.which("bundle") or subprocess.run(["bundle", "check"], cwd=self.folder).returncode:
            pytest.skip("needs the gems that .ci/run installs")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        write(self.folder / name, text.replace(old, new, 1))

    def rails(self, *arguments):
        return subprocess.check_output(["bin/rails", *arguments], cwd=self.folder, text=True)


@pytest.fixture
def entered(tmp_path, monkeypatch):
    def enter(kind):
        made = kind(tmp_path / "my app")
        monkeypatch.chdir(made.folder)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        for name in ("GITHUB_BASE_REF", "GITHUB_ACTIONS", "DATABASE_URL"):
            monkeypatch.delenv(name, raising=False)
        return made

    return enter


@pytest.fixture
def repo(entered):
    return entered(Repo)


@pytest.fixture
def shop(entered):
    return entered(Shop)


class StandIn:
    """Counts the connections to a port of its own, and closes each."""

    def __init__(self):
        self.socket, self.connections = socket.create_server(("127.0.0.1", 0)), 0
        self.port = self.socket.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            try:
                connection, _ = self.socket.accept()
            except OSError:
                return
            self.connections += 1
            connection.close()


@pytest.fixture
def stand_in():
    made = StandIn()
    yield made
    made.socket.shutdown(socket.SHUT_RDWR)
    made.socket.close()


@pytest.fixture
def postgresql():
    """Yield the port of a new server whose user is "shop", with the password "development-password"."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if not programs:
        pytest.skip("needs PostgreSQL")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        os.chmod(folder, 0o777)
        port = free.getsockname()[1]
        free.close()

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        write(Path(folder, "password"), "development-password")
        run("initdb", "--no-sync", "--username=shop", "--pwfile=password", "--auth=password")
        run("pg_ctl", "-l", "log", "-o", f"-F -p {port} -h 127.0.0.1 -k {folder}", "start")
        yield port
        run("pg_ctl", "--mode=immediate", "stop")
