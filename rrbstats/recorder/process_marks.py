"""Marks that all descendants of a command inherit, by which a detached worker is still known as its own."""

import contextlib
import resource
import secrets
import sys
from collections.abc import Iterator

import psutil

VARIABLE = "RRBSTATS_PROCESS_TREE"


def new_mark() -> int:
    """Return a number that no other process carries by chance."""
    return 2**62 + secrets.randbits(61)


if sys.platform == "linux":
    # Linux no longer enforces the limit on file locks, but hands it down. Unlike a variable, a
    # descriptor or a session, it outlasts all that a daemon does to detach, and a new process title.

    @contextlib.contextmanager
    def handing_down(mark: int) -> Iterator[None]:
        """Mark the processes that are started inside the block."""
        soft, hard = resource.getrlimit(psutil.RLIMIT_LOCKS)
        if hard == resource.RLIM_INFINITY:
            resource.setrlimit(psutil.RLIMIT_LOCKS, (mark, hard))
        try:
            yield
        finally:
            resource.setrlimit(psutil.RLIMIT_LOCKS, (soft, hard))

    def _has_limit(process: psutil.Process, mark: int) -> bool:
        return process.rlimit(psutil.RLIMIT_LOCKS)[0] == mark

else:

    def handing_down(mark: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _has_limit(process: psutil.Process, mark: int) -> bool:
        return False


def carries(process: psutil.Process, mark: int) -> bool:
    """Whether `process` was started inside `handing_down(mark)`, or with the mark in VARIABLE."""
    return _has_limit(process, mark) or process.environ().get(VARIABLE) == str(mark)
