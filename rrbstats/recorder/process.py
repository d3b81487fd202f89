"""Starting a command, watching its process tree, and leaving none of it behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

from rrbstats.errors import InputError
from rrbstats.recorder import process_marks
from rrbstats.recorder.backtraces import RubyException, last_exception
from rrbstats.recorder.secrets import masked
from rrbstats.recorder.signals import Interrupted

GRACE_SECONDS = 5
LOG_LINES = 15
LOG_BYTES = 8192
# A stack overflow's backtrace has ten thousand lines.
BACKTRACE_BYTES = 4 * 2**20
LINES_AT_EACH_END = 5
LONGEST_LINE = 500


class RunFailed(InputError):
    """The application under test did not do its part. The last output of `tree` goes with the message."""

    def __init__(self, message: str, tree: "ProcessTree | None") -> None:
        super().__init__(message)
        self.variant: str | None = None
        if tree is not None:
            self.add_note(tree.log_tail())

    def __reduce__(self) -> tuple[Any, ...]:
        """A job sends its failure to the recorder: the words, without the processes."""
        return RunFailed, (str(self), None), {"variant": self.variant, "__notes__": getattr(self, "__notes__", [])}

    def happened_in(self, place: str) -> None:
        """Start the message with `place`."""
        self.args = (f"{place}: {self}",)


@contextlib.contextmanager
def blaming(variant: str) -> Iterator[None]:
    """Put a failure inside the block down to `variant`."""
    try:
        yield
    except RunFailed as error:
        error.variant = variant
        raise


class Execution(NamedTuple):
    """How long a command took, and the CPU time of all its processes."""

    seconds: float
    cpu_seconds: float


class ProcessTree:
    """A shell command in its own process group. Leaving the `with` block ends all that it started."""

    def __init__(self, command: str, folder: Path, environment: dict[str, str], secrets: Iterable[str] = ()) -> None:
        self._folder = folder
        self._secrets = secrets
        self._mark = process_marks.new_mark()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed in __exit__)
        self._seen: set[psutil.Process] = set()
        self._strangers: set[psutil.Process] = set()
        with process_marks.handing_down(self._mark):
            self._started = time.perf_counter()
            self.root = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=environment | {process_marks.VARIABLE: str(self._mark)},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self._root_process = psutil.Process(self.root.pid)
        self._seen.add(self._root_process)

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
        survivors = ", ".join(str(process.pid) for process in self.members())
        if survivors:
            message = f"these of its processes could not be stopped, and would disturb later runs: {survivors}"
            if error is None:
                raise RunFailed(message, tree=None)
            error.add_note(f"Also, {message}")

    def age(self) -> float:
        """Return the seconds since launch."""
        return time.perf_counter() - self._started

    def wait(self, timeout: float) -> Execution:
        """Wait for the command to end, and kill it if it takes `timeout` seconds."""
        # Popen.wait(timeout) polls, which would round the time up by as much as 50 ms, and it drops the CPU time.
        timer = threading.Timer(timeout, _signal_all, ([self._root_process], signal.SIGKILL))
        timer.daemon = True
        timer.start()
        try:
            _, status, usage = os.wait4(self.root.pid, 0)
            seconds = self.age()
        finally:
            timer.cancel()
        self.root.returncode = os.waitstatus_to_exitcode(status)
        return Execution(seconds, usage.ru_utime + usage.ru_stime)

    def has_ended(self) -> bool:
        return self.root.poll() is not None

    def ending(self) -> str:
        """Say how the command ended."""
        status = self.root.returncode
        if status < 0:
            return f"it was killed by signal {-status}"
        return f"it exited with status {status}"

    def members(self) -> list[psutil.Process]:
        """Return the living processes of the tree, including those that have detached."""
        self._adopt_strays()
        topmost = [each for each in self._seen if _alive(each) and not self._parent_is_seen(each)]
        for process in topmost:
            with contextlib.suppress(psutil.Error):
                self._seen.update(process.children(recursive=True))
        self._seen = set(filter(_alive, self._seen))
        return sorted(self._seen, key=lambda process: process.pid)

    def log_head(self) -> str:
        return self.masked(os.pread(self._log.fileno(), LOG_BYTES, 0).decode(errors="replace"))

    def log_tail(self) -> str:
        """Quote the last Ruby exception in the output, or else its last lines, without secrets."""
        size = os.fstat(self._log.fileno()).st_size
        text = os.pread(self._log.fileno(), BACKTRACE_BYTES, max(0, size - BACKTRACE_BYTES)).decode(errors="replace")
        if exception := last_exception(text):
            return self._described(exception)
        # Mask more than is shown, or a secret that straddles the cut would show its end.
        lines = self.masked(text[-2 * LOG_BYTES :])[-LOG_BYTES:].splitlines()[-LOG_LINES:]
        if not lines:
            return "It printed nothing."
        return _quoted("Its last output:", lines)

    def _described(self, exception: RubyException) -> str:
        lines = _both_ends(self.masked("\n".join(exception.message)))
        if cause := exception.telling_cause():
            lines += _both_ends(self.masked(f"caused by {cause}"))
        if frame := exception.frame_in(self._folder):
            lines.append(self.masked(f"at {frame}"))
        text = _quoted("Its last exception:", map(_shortened, lines))
        # The command may have survived the exception, and failed for another reason.
        if later := self.masked("\n".join(exception.later)[-2 * LOG_BYTES :])[-LOG_BYTES:].splitlines():
            text += _quoted("\n  and after it:", map(_shortened, later[-LINES_AT_EACH_END:]))
        return text

    def masked(self, text: str) -> str:
        return masked(text, self._secrets, self._folder)

    def _parent_is_seen(self, process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.parent() in self._seen
        return False

    def _adopt_strays(self) -> None:
        """Find orphans by their session, and daemons, which leave it, by the mark they inherited."""
        for process in psutil.process_iter():
            if process in self._seen or process in self._strangers:
                continue
            # On macOS, psutil raises SystemError for the environment of some of the system's processes.
            with contextlib.suppress(psutil.Error, OSError, SystemError):
                if self._is_in_session(process) or process_marks.carries(process, self._mark):
                    self._seen.add(process)
                    continue
            self._strangers.add(process)  # Asking each only once keeps sampling cheap.

    def _is_in_session(self, process: psutil.Process) -> bool:
        if os.getsid(process.pid) != self.root.pid:
            return False
        id_was_reused = self.root.returncode is not None and psutil.pid_exists(self.root.pid)
        return not id_was_reused

    def _stop(self) -> None:
        _signal_all(self.members(), signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while self.members() and time.monotonic() < deadline:
            time.sleep(0.02)
        deadline = time.monotonic() + GRACE_SECONDS
        while self.members() and time.monotonic() < deadline:
            _signal_all(self.members(), signal.SIGKILL)  # Each time anew: one may have forked meanwhile.
            time.sleep(0.02)
        self.root.poll()


def _quoted(heading: str, lines: Iterable[str]) -> str:
    return "\n  | ".join([heading, *lines])


def _both_ends(message: str) -> list[str]:
    lines = message.splitlines()
    if len(lines) <= 2 * LINES_AT_EACH_END:
        return lines
    return [*lines[:LINES_AT_EACH_END], "...", *lines[-LINES_AT_EACH_END:]]


def _shortened(line: str) -> str:
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}..."


def resident_bytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):  # A JIT's compilers come and go.
            total += process.memory_info().rss
    return total


def proportional_bytes(processes: list[psutil.Process]) -> int | None:
    """Add up their memory, with each shared page divided among those that share it. Only Linux can tell."""
    if sys.platform != "linux":
        return None
    try:
        return sum(process.memory_full_info().pss for process in processes)
    except psutil.Error:
        return None


def _signal_all(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
