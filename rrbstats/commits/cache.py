"""Our folder for each repository: who holds which checkout in it, and what is deleted when."""

import contextlib
import fcntl
import hashlib
import itertools
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import platformdirs

# How many checkouts stay, besides those in use. A commit comes up again, but an edited working tree seldom does.
KEPT_COMMITS, KEPT_WORKING_TREES = 4, 1
# A bisect needs some 20 folders of runs to resume.
KEPT_RUNS = 100
MONTH = 31 * 24 * 3600
# A checkout has this file if it is of one of the user's commits.
IS_COMMIT = ".git/rrbstats/commit"


def cache_for(top: Path) -> Path:
    """Return the folder of the repository at `top`, marked as used now."""
    repositories = platformdirs.user_cache_path("rrbstats") / "repositories"
    cache = repositories / hashlib.sha256(os.fsencode(top)).hexdigest()[:12]
    repositories.mkdir(parents=True, exist_ok=True)
    with _locked(repositories, wait=True):
        cache.mkdir(exist_ok=True)
        os.utime(cache)
        # Checkouts hold keys and databases.
        for folder in (repositories, *repositories.glob("*/")):
            folder.chmod(0o700)
    return cache


@contextlib.contextmanager
def own_slot(cache: Path, content: str) -> Iterator[Path]:
    """Yield the first folder for `content` that nobody holds, and hold it. It may not exist yet."""
    with contextlib.ExitStack() as held:
        # Pruning has this lock too, so it never deletes a slot between our finding and our holding it.
        with _locked(cache.parent, wait=True):
            (cache / "checkouts").mkdir(exist_ok=True)
            slots = (cache / "checkouts" / f"{content}-{number}.lock" for number in itertools.count(1))
            lock = next(each for each in slots if not each.exists() or _is_free(each))
            lock.touch()
            held.enter_context(_locked(lock, wait=True))
        yield lock.with_suffix("")


def prune(cache: Path) -> None:
    """Delete what nobody holds and was not used lately. A failure to tidy up must not cost the user their result."""
    with contextlib.suppress(OSError), _locked(cache.parent, wait=True):
        free = [lock for lock in _newest_first(cache.glob("checkouts/*.lock")) if _is_free(lock)]
        commits = [lock for lock in free if (lock.with_suffix("") / IS_COMMIT).exists()]
        working_trees = [lock for lock in free if lock not in commits]
        for lock in commits[KEPT_COMMITS:] + working_trees[KEPT_WORKING_TREES:]:
            _delete(lock.with_suffix(""))
            lock.unlink()
        for runs in _newest_first(cache.glob("runs/*"))[KEPT_RUNS:]:
            with _locked(runs) as is_ours:
                if is_ours:
                    _delete(runs)
        _delete(cache / "objects")  # An earlier release kept every edit there.
        for other in cache.parent.glob("*/"):
            places = [other, *other.glob("checkouts/*.lock"), *other.glob("runs/*")]
            last_used = max(place.stat().st_mtime for place in places if place.parent.name != "runs")
            if time.time() - last_used > MONTH and all(map(_is_free, places)):
                _delete(other)


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _is_free(path: Path) -> bool:
    with _locked(path) as is_ours:
        return is_ours


@contextlib.contextmanager
def _locked(path: Path, wait: bool = False) -> Iterator[bool]:
    """Yield whether we got the lock. Python's descriptors close on exec, so no server inherits it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
    finally:
        os.close(descriptor)
