"""From a file as someone saved it to UTF-8 bytes or a JSON document, within limits."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

import msgspec

from rrbstats.errors import InputError

MIB = 1 << 20
MOST_BYTES = 2048 * MIB
MOST_JSON_BYTES = 512 * MIB
MOST_JSON_VALUES = 20_000_000
MOST_JSON_CONTAINERS = 2_000_000
# Results compress 3 to 30 times. A file may pass this ratio only while it is small.
MOST_GZIP_RATIO = 200
SMALL_BYTES = 64 * MIB
HEAD_BYTES = 1 << 16
MOST_LOG_BYTES = 32 * 1024 * MIB
LONGEST_LINE = 1 << 16

_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def read_content(path: Path) -> bytes:
    """Return a file's text, decompressed and as UTF-8 with no byte-order mark."""
    with _opened(path) as file:
        size = path.stat().st_size
        limit = _size_limit(size, MOST_BYTES)
        # How much a gzip file or a pipe holds shows only on reading it.
        at_once = SMALL_BYTES if isinstance(file, gzip.GzipFile) or not size else size
        data = file.read(at_once + 1)
        if len(data) > at_once:
            if not path.is_file():
                raise InputError(f"more than the limit of {SMALL_BYTES // MIB} MiB for a pipe; save it to a file")
            # Measure before keeping anything more, so that a gzip bomb costs no memory.
            while file.read(MIB):
                _check_expansion(file.tell(), limit)
            file.seek(0)
            data = file.read()
    return _as_utf8(data)


def read_head(path: Path) -> bytes:
    """Return the beginning of what `read_content` would."""
    return _as_utf8(_raw_head(path))


def read_blocks(path: Path) -> Iterator[list[str]]:
    """Yield a file's lines without colours, 64 KiB at a time. The middle of a longer line is dropped."""
    limit = _size_limit(path.stat().st_size, MOST_LOG_BYTES)
    # Visitors can put any bytes into a log, so those that do not decode are replaced.
    with _opened(path) as file, io.TextIOWrapper(file, _encoding(_raw_head(path)), errors="replace") as text:
        unfinished = ""
        while block := text.read(LONGEST_LINE):
            _check_expansion(file.tell(), limit)
            # logrotate's copytruncate can leave any number of NULs before the first line.
            if block := block.replace("\0", ""):
                block = unfinished[:LONGEST_LINE] + block
                *lines, unfinished = (_COLOUR.sub("", block) if "\x1b" in block else block).split("\n")
                yield lines
        if unfinished:
            yield [unfinished]


def refuse_nul_bytes(data: bytes) -> None:
    if b"\0" in data:
        raise InputError("it holds NUL bytes, so it is damaged or is not text")


def parse_json(data: bytes) -> Any:
    """Decode JSON, keeping integers of any size exact."""
    check_json_size(data)
    try:
        try:
            return msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # The standard decoder accepts NaN, so that its field can be named, and locates errors by line.
            return json.loads(data.decode(errors="replace"))
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply") from error
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at line {error.lineno} ({error.msg})"
        if not data.rstrip().endswith(b"]" if data.lstrip().startswith(b"[") else b"}"):
            problem += "; it looks cut short"
        raise InputError(problem) from error
    except ValueError as error:
        raise InputError(f"not valid JSON ({error})") from error


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader | gzip.GzipFile]:
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(_GZIP):
                with gzip.GzipFile(fileobj=file) as unzipped:
                    yield unzipped
            else:
                yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip data is cut short or damaged ({error})") from error
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error


def _size_limit(size: int, most: int) -> int:
    """Refuse a file of more than `most` bytes, and return the size to which it may decompress."""
    if size > most:
        raise InputError(f"larger than the limit of {most // MIB} MiB")
    return min(most, max(SMALL_BYTES, MOST_GZIP_RATIO * size))


def _check_expansion(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"decompresses to more than {limit // MIB} MiB, the limit for a gzip file of its size")


def _raw_head(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read(HEAD_BYTES)


def _as_utf8(data: bytes) -> bytes:
    # A byte-order mark may be doubled, or stand before text that is not valid UTF-8.
    return data.decode(_encoding(data), errors="replace").lstrip("\ufeff").removeprefix("ï»¿").encode()


def _encoding(data: bytes) -> str:
    # Nearly every file is plain ASCII, and guessing takes longer than reading it. NULs may be a sign of UTF-16.
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    # chardet names no encoding for what is not text.
    return chardet.detect(data, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"] or "utf-8"


def check_json_size(data: bytes) -> None:
    if len(data) <= MOST_JSON_CONTAINERS:
        return
    if len(data) > MOST_JSON_BYTES:
        raise InputError(f"larger than the limit of {MOST_JSON_BYTES // MIB} MiB for JSON")
    if data.count(b"[") + data.count(b"{") > MOST_JSON_CONTAINERS:
        raise InputError(f"more JSON lists and objects than the limit of {MOST_JSON_CONTAINERS:,}")
    if data.count(b",") > MOST_JSON_VALUES:
        raise InputError(f"more JSON values than the limit of {MOST_JSON_VALUES:,}")
