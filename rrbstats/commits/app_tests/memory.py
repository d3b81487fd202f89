"""Which tests ran what, remembered from one command to the next. It only orders the search, so it may be stale."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from rrbstats.commits.changes import Change
from rrbstats.commits.git import Repository
from rrbstats.report.files import write_atomically


class _Stored(msgspec.Struct):
    """Each test has its file, and the places in `keys` of what it ran."""

    keys: list[str] = []
    tests: dict[str, tuple[str, set[int]]] = {}


class Memory:
    """A key is a file and a method's name, with a space between them."""

    def __init__(self, repository: Repository, app: Path) -> None:
        self._file = repository.cache / "tests" / app.resolve().relative_to(repository.top) / "ran.json"
        self._stored = _Stored()
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            self._stored = msgspec.json.decode(self._file.read_bytes(), type=_Stored)
        self._places = {key: place for place, key in enumerate(self._stored.keys)}

    def __contains__(self, test: str) -> bool:
        return test in self._stored.tests

    def remember(self, test: str, file: str, keys: Iterable[str]) -> None:
        self._stored.tests[test] = file, {self._places.setdefault(key, len(self._places)) for key in keys}

    def tests_of(self, change: Change) -> dict[str, str]:
        """Return the tests that ran what has changed, each with its file."""
        keys = {f"{change.file} {part.short_name}" for part in change.parts}
        if any(not part.is_method and " :" not in part.name for part in change.parts):
            keys.add(f"{change.file} block")
        wanted = {
            place
            for key, place in self._places.items()
            if key in keys or (not keys and key.startswith(f"{change.file} "))
        }
        return {test: file for test, (file, places) in self._stored.tests.items() if not wanted.isdisjoint(places)}

    def save(self) -> None:
        self._stored.keys = list(self._places)
        write_atomically(self._file, msgspec.json.encode(self._stored))
