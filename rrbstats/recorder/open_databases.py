"""Database files that a server has open. Variants that share one warm each other's caches, and wait for each other."""

import contextlib
from collections.abc import Iterable

import psutil

_ENDINGS = (".sqlite3", ".sqlite", ".db", ".mdb")
_SQLITE = b"SQLite format 3\0"


def open_databases(processes: Iterable[psutil.Process]) -> set[str]:
    """Return the paths of those that they can write to."""
    writable = set()
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            # Only Linux tells the mode.
            writable |= {file.path for file in process.open_files() if getattr(file, "mode", "") != "r"}
    return set(filter(_is_database, writable))


def _is_database(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return path.endswith(_ENDINGS) or file.read(len(_SQLITE)) == _SQLITE
    return False
