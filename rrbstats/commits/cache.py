"""Our folder for each repository, and who holds which checkout in it."""

import contextlib
import fcntl
import itertools
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def own_slot(cache: Path, content: str) -> Iterator[Path]:
    """Yield the first folder for `content` that nobody holds, and hold it. It may not exist yet."""
    (cache / "checkouts").mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        lock = cache / "checkouts" / f"{content}-{number}.lock"
        lock.touch()
        with _locked(lock) as is_ours:
            if is_ours:
                yield lock.with_suffix("")
                return


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Yield whether we got the lock. Python's descriptors close on exec, so no server inherits it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
    finally:
        os.close(descriptor)
