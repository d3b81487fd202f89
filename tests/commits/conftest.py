import subprocess

import pytest

from tests.factories import write


class Repo:
    """A repository whose `work.sh` sleeps for as long as the file `seconds` says."""

    def __init__(self, folder):
        self.folder = folder
        write(folder / "rrbstats.toml", 'command = "sh work.sh"\n')
        write(folder / "work.sh", "sleep $(cat seconds)\n")
        write(folder / ".gitignore", "ignored*\n")
        self.git("init", "-q", "-b", "main")
        self.first = self.commit("First", seconds="0.01")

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


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repo(tmp_path / "my app")
    monkeypatch.chdir(made.folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    return made
