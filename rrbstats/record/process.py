"""Starting a command, watching its process tree, and leaving none of it behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from typing import Self

import psutil

from rrbstats.errors import InputError
from rrbstats.record.signals import Interrupted

GRACE_SECONDS = 5
LOG_LINES = 15
LOG_BYTES = 8192
_MARKER = "RRBSTATS_PROCESS_TREE"


class RunFailed(InputError):
    """The application under test did not do its part. The last output of `tree` goes with the message."""

    def __init__(self, message: str, tree: "ProcessTree | None") -> None:
        super().__init__(message)
        if tree is not None:
            self.add_note(tree.log_tail())

    def happened_in(self, place: str) -> None:
        """Start the message with `place`."""
        self.args = (f"{place}: {self}",)


class ProcessTree:
    """A shell command in its own process group. Leaving the `with` block ends all that it started."""

    def __init__(self, command: str, folder: Path, environment: dict[str, str]) -> None:
        self._marker = uuid.uuid4().hex
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed in __exit__)
        self._seen: set[psutil.Process] = set()
        self._started = time.perf_counter()
        self.root = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=environment | {_MARKER: self._marker},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._seen.add(psutil.Process(self.root.pid))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Interrupted):
            error.add_note(self.log_tail())
        try:
            self._stop()
        except KeyboardInterrupt:
            self._stop()
            raise
        finally:
            self._log.close()

    def age(self) -> float:
        """Return the seconds since launch."""
        return time.perf_counter() - self._started

    def has_ended(self) -> bool:
        return self.root.poll() is not None

    def ending(self) -> str:
        """Say how the command ended."""
        status = self.root.returncode
        if status < 0:
            return f"it was killed by signal {-status}"
        return f"it exited with status {status}"

    def members(self) -> list[psutil.Process]:
        """Return the living processes of the tree, including those whose parent has ended."""
        topmost = [each for each in self._seen if _alive(each) and not self._parent_is_seen(each)]
        for process in topmost:
            with contextlib.suppress(psutil.Error):
                self._seen.update(process.children(recursive=True))
        self._seen = set(filter(_alive, self._seen))
        return sorted(self._seen, key=lambda process: process.pid)

    def resident_bytes(self) -> int:
        total = 0
        for process in self.members():
            with contextlib.suppress(psutil.Error):  # A JIT's compilers come and go.
                total += process.memory_info().rss
        return total

    def log_head(self) -> str:
        return os.pread(self._log.fileno(), LOG_BYTES, 0).decode(errors="replace")

    def log_tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        start = max(0, size - LOG_BYTES)
        text = os.pread(self._log.fileno(), LOG_BYTES, start).decode(errors="replace")
        lines = text.splitlines()[-LOG_LINES:]
        if not lines:
            return "It printed nothing."
        return "\n  | ".join(["Its last output:", *lines])

    def _parent_is_seen(self, process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.parent() in self._seen
        return False

    def _adopt_strays(self) -> None:
        """Find orphans by their session, and daemons, which leave it, by the variable they inherited."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                in_session = os.getsid(process.pid) == self.root.pid
                if in_session or process.environ().get(_MARKER) == self._marker:
                    self._seen.add(process)

    def _stop(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            self._adopt_strays()
            for process in self.members():
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
            deadline = time.monotonic() + GRACE_SECONDS
            while self.members() and time.monotonic() < deadline:
                time.sleep(0.02)
        self.root.wait()


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
