"""Telling what a failed run left behind from the notes, logs and plots beside the results.

A file that gave no run is a failed run if it is named like a result but for its digits, or if it is CSV or JSON like
the results and is empty, a fragment of one, or an error message.
"""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from rrbstats.errors import InputError
from rrbstats.readers.content import SMALL_BYTES, read_head

ARCHIVE_NAME = re.compile(r"\.(tar|tar\.gz|tgz|zip)$", re.IGNORECASE)

# Notes and logs share endings such as .txt and .out with results, but not these.
_DATA_ENDINGS = (".csv", ".tsv", ".jtl", ".json", ".jsonl", ".ndjson")
_PACKED_OR_PARTIAL = re.compile(r"\.(gz|bz2|xz|zst|zip|partial|part|tmp|crdownload)$", re.IGNORECASE)
# As rsync, iCloud and careful scripts name a file that is not all there yet.
_HIDDEN_PARTIAL = re.compile(r"\A\.(.+)\.(partial|part|tmp|[A-Za-z0-9]{6})\Z")
_ERROR = re.compile(
    rb'(?i)\{\s*"error"\s*:|(?!.*[,;\t|]).*(error|fail|fatal|refused|denied|not found|no such|timed out|killed|usage)'
)


def failed_runs(others: Iterable[Path], results: Collection[Path]) -> dict[Path, str]:
    """Return those of `others` that are failed runs, each with the reason."""
    read = set(map(_plain, results))
    series = {_series(path) for result in read for path in (result, result.parent)}
    examples = {_plain(path).suffix.lower(): path for path in results if _is_data(path)}
    reasons = {}
    for path in others:
        plain = _plain(path)
        ending = plain.suffix.lower()
        if plain in read:  # A packed or partial copy of a result.
            continue
        if ARCHIVE_NAME.search(path.name) and (member := _unread_member(path, results)):
            reasons[path] = f"an archive that holds {member!r}; unpack it, or move it away"
        elif _series(plain) in series:
            reasons[path] = f"it is named like the results beside it, but {_damage(path, None) or 'is not one'}"
        elif ending in examples and not plain.name.startswith(".") and (damage := _damage(path, examples[ending])):
            reasons[path] = f"it {damage}"
    return reasons


def _is_data(result: Path) -> bool:
    return _plain(result).suffix.lower() in _DATA_ENDINGS and result.is_file()  # A pipe cannot be read again.


def _plain(path: Path) -> Path:
    """Return the path that a packed or unfinished file would have as a result."""
    return path.parent / _PACKED_OR_PARTIAL.sub("", _HIDDEN_PARTIAL.sub(r"\1", path.name))


def _series(path: Path | str) -> str:
    """Return what the paths of a series share: run1/out.csv and run12/out.csv are both run#/out.csv."""
    return re.sub(r"\d+", "#", str(path)).lower()


def _damage(path: Path, example: Path | None) -> str | None:
    try:
        head, whole = read_head(path).strip(), read_head(example).strip() if example else b""
    except InputError:
        return "cannot be read"
    if whole.startswith(head):
        return "looks cut short" if head else "is empty"
    first_row = _numeric_cells(head.splitlines()[0])
    if any(first_row) and first_row in map(_numeric_cells, whole.splitlines()[1:50]):
        return "has rows like the results beside it, but no header"
    return "holds an error message" if _ERROR.match(head) else None


def _numeric_cells(row: bytes) -> list[bool]:
    return [cell.strip(b" -").replace(b".", b"", 1).isdigit() for cell in re.split(rb"[,;\t|]", row)]


def _unread_member(archive: Path, results: Collection[Path]) -> str | None:
    """Return a file in an archive that is named like the results and is not among them."""
    sizes = []
    with suppress(OSError, EOFError, ValueError, NotImplementedError, zlib.error, tarfile.TarError, zipfile.BadZipFile):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                sizes = [(Path(entry.filename).name, entry.file_size) for entry in zipped.infolist()]
        else:
            with tarfile.open(archive) as tar:
                for member in tar:
                    sizes.append((Path(member.name).name, member.size))
                    if member.offset_data + member.size > SMALL_BYTES:  # The next is reached by decompressing this.
                        break
    series = {_series(_plain(result).name) for result in results}
    unread = set(sizes) - {(result.name, result.stat().st_size) for result in results}
    return min((name for name, _ in unread if _series(_plain(Path(name)).name) in series), default=None)
