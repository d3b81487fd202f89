"""Among the files that gave no run, telling a lost result from the notes, logs and plots beside it."""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from rrbstats.errors import InputError
from rrbstats.readers.content import SMALL_BYTES, read_head
from rrbstats.readers.unknown import may_be_private

ARCHIVE_NAME = re.compile(r"\.(tar|tar\.gz|tgz|zip)$", re.IGNORECASE)
MOST_MEMBERS = 10_000

# Notes and logs share endings such as .txt and .out with results, but not these.
_DATA_ENDINGS = (".csv", ".tsv", ".jtl", ".json", ".jsonl", ".ndjson")
_WRAPPING = re.compile(r"\.(gz|bz2|xz|zst|zip|partial|part|tmp|crdownload)$", re.IGNORECASE)
# As rsync, iCloud and careful scripts name a file that is not all there yet.
_HIDDEN_PARTIAL = re.compile(r"\.(?P<name>.+)\.(partial|part|tmp|[A-Za-z0-9]{6})")
_ERROR = re.compile(rb"error|fail|fatal|refused|denied|not found|no such|timed out|killed|usage", re.IGNORECASE)
_JSON_ERROR = re.compile(rb'\{\s*"error"\s*:')
_SEPARATOR = re.compile(rb"[,;\t|]")
_NUMBER = re.compile(rb"-?\d+(\.\d+)?")


class Results:
    """The files that gave runs, by whose names and shapes the others are judged."""

    def __init__(self, paths: Collection[Path]) -> None:
        self._paths = paths

    def lost_among(self, others: Iterable[Path]) -> dict[Path, str]:
        """Return those of `others` that are likely results although they gave no run, each with the reason."""
        reasons = {path: self._why_lost(path) for path in others}
        return {path: reason for path, reason in reasons.items() if reason}

    def _why_lost(self, path: Path) -> str | None:
        if path.name.startswith("."):
            return self._hidden(path)
        if not os.path.exists(path):
            return self._dangling(path)
        if _unwrapped(path) in self._unwrapped_paths:  # A packed or partial copy of a file that was read.
            return None
        if ARCHIVE_NAME.search(path.name):
            return self._archive(path)
        is_named_alike = _pattern(path) in self._patterns
        if not is_named_alike and _ending(path) not in self._heads:
            return None
        head = _head(path)
        damage = self._damage(path, head)
        if not is_named_alike:
            return damage if _ending(path) in _DATA_ENDINGS else None
        if not damage and may_be_private(path, head):
            return "it is named like the results beside it, but is not one"
        return damage or f"it is named like the results beside it, but begins {_beginning(head)!r}"

    def _hidden(self, path: Path) -> str | None:
        partial = _HIDDEN_PARTIAL.fullmatch(path.name)
        if not partial:
            return None
        whole = path.parent / partial["name"]
        if _pattern(whole) in self._patterns and not whole.exists():
            return f"an unfinished {whole.name}"
        return None

    def _dangling(self, path: Path) -> str | None:
        folders = {_pattern(result.parent) for result in self._paths}
        is_data = _ending(path) in _DATA_ENDINGS and _ending(path) in self._heads
        if is_data or _pattern(path) in self._patterns | folders:
            return "a link to something that is not there"
        return None

    def _archive(self, path: Path) -> str | None:
        names = {Path(pattern).name for pattern in self._patterns}
        unpacked = {(result.name, result.stat().st_size) for result in self._paths}
        try:
            for member, size in islice(_members(path), MOST_MEMBERS):
                name = Path(member).name
                if _pattern(Path(name)) in names and (name, size) not in unpacked:
                    return f"an archive that holds {name!r}; unpack it, or move it away"
        except (OSError, EOFError, ValueError, NotImplementedError, zlib.error, tarfile.TarError, zipfile.BadZipFile):
            if _pattern(path) in self._patterns:
                return "a damaged archive"
        return None

    def _damage(self, path: Path, head: bytes) -> str | None:
        if not head:
            return "the file is empty"
        first_line = head.splitlines()[0]
        for whole in self._heads.get(_ending(path), []):
            if whole.startswith(head):
                return "it looks cut short"
            if any(_shape(first_line)) and _shape(first_line) in map(_shape, whole.splitlines()[1:]):
                return "it has rows like the results beside it, but no header"
        is_message = _ERROR.search(first_line) and not _SEPARATOR.search(first_line)
        if is_message or _JSON_ERROR.match(head):
            quoted = "" if may_be_private(path, first_line) else f", {_beginning(head)!r}"
            return f"it holds an error message{quoted}"
        return None

    @cached_property
    def _unwrapped_paths(self) -> set[Path]:
        return set(map(_unwrapped, self._paths))

    @cached_property
    def _patterns(self) -> set[str]:
        return set(map(_pattern, self._paths))

    @cached_property
    def _heads(self) -> dict[str, list[bytes]]:
        """For each ending, how a few results begin."""
        heads: dict[str, list[bytes]] = {}
        for path in self._paths:
            known = heads.setdefault(_ending(path), [])
            if len(known) < 3 and path.is_file():  # A pipe cannot be read again.
                known.append(_head(path)[:4096])
        return heads


def _unwrapped(path: Path) -> Path:
    return Path(_WRAPPING.sub("", str(path)))


def _pattern(path: Path) -> str:
    """Return what the paths of a series share: run1/out.csv and run12/out.csv.gz are both run#/out.csv."""
    return re.sub(r"\d+", "#", str(_unwrapped(path))).lower()


def _ending(path: Path) -> str:
    return _unwrapped(path).suffix.lower()


def _head(path: Path) -> bytes:
    try:
        return read_head(path).strip()
    except InputError:
        return b""


def _beginning(head: bytes) -> str:
    return " ".join(head[:60].decode(errors="replace").split())


def _shape(line: bytes) -> list[bool]:
    """Return which of a row's cells are numbers."""
    return [bool(_NUMBER.fullmatch(cell.strip())) for cell in _SEPARATOR.split(line)]


def _members(path: Path) -> Iterator[tuple[str, int]]:
    """Yield the names and sizes in an archive, without unpacking it."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            yield from ((entry.filename, entry.file_size) for entry in zipped.infolist())
        return
    with tarfile.open(path) as archive:
        for member in archive:
            yield member.name, member.size
            if member.offset_data + member.size > SMALL_BYTES:  # To reach the next, all this is decompressed.
                return
