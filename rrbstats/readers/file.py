"""What every reader is given."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rrbstats.errors import InputError
from rrbstats.readers.content import HEAD_BYTES, LONGEST_LINE, MIB, parse_json, read_blocks, read_content, read_head

_JSON_NAME = re.compile(r"\.json(\.gz)?\Z", re.IGNORECASE)
_LIST_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")
_TWO_OBJECTS = re.compile(rb"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
# Larger files with the name of JSON may be logs, which are never held whole.
_READ_AT_ONCE = 4 * MIB
_FIRST_BLOCKS = 2 * MIB // LONGEST_LINE


class NotAResult(InputError):
    """The file is something else, which a folder may well hold."""


class FailedRun(NotAResult):
    """The file was meant to be a result, but gives no run. In a folder it is skipped, not ignored."""


@dataclass(frozen=True)
class File:
    """A file to read. Each view of its content is made when a reader first asks for it.

    Attributes
    ----------
    roles
        What the user said of a table's columns.
    named
        Whether the user named it by itself, as opposed to its being found in a folder.
    window
        The seconds into which a log is cut, if it is.
    earlier
        The older pieces of a rotated log, oldest first. Their lines come before its own.
    missing
        Its reader adds a phrase here for each benchmark that should have given a run and did not.
    """

    path: Path
    roles: Mapping[str, Any]
    named: bool
    window: float | None = None
    earlier: tuple[Path, ...] = ()
    missing: list[str] = field(default_factory=list)

    @property
    def has_json_name(self) -> bool:
        return bool(_JSON_NAME.search(self.path.name))

    @cached_property
    def data(self) -> bytes:
        """The whole text, as UTF-8."""
        return read_content(self.path)

    @cached_property
    def head(self) -> bytes:
        """The beginning of `data`. Recognising by it spares reading a log or a picture whole."""
        # JSON is read whole anyway, and a pipe can be read only once.
        if not self.path.is_file() or (self.has_json_name and self.path.stat().st_size <= _READ_AT_ONCE):
            return self.data[:HEAD_BYTES]
        return read_head(self.path)

    @cached_property
    def text(self) -> str:
        return self.data.decode().replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def first_lines(self) -> list[str]:
        """The lines of the first two MiB, which is more than a server prints before its first request."""
        try:
            return list(chain.from_iterable(islice(self._blocks(), _FIRST_BLOCKS)))
        except InputError:  # The damage matters only if the file is to be read.
            return self.head.decode().splitlines()

    def lines(self) -> Iterator[str]:
        """Yield every line, holding few at a time."""
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        if self.path.is_file():
            return chain.from_iterable(map(read_blocks, (*self.earlier, self.path)))
        return iter([self.text.split("\n")])

    @cached_property
    def is_json_lines(self) -> bool:
        return bool(_TWO_OBJECTS.match(self.head))

    @cached_property
    def opens_an_object(self) -> bool:
        return self.head.lstrip().startswith(b"{")

    @property
    def may_be_json(self) -> bool:
        return self.opens_an_object or self.has_json_name or bool(_LIST_OF_OBJECTS.match(self.head))

    @cached_property
    def json(self) -> Any:
        """The parsed document, or None if the file is not one JSON document."""
        if self.is_json_lines or not self.may_be_json:
            return None
        data = self.data  # A file that cannot be read is an error in any format.
        try:
            return parse_json(data)
        except InputError:
            return None

    @property
    def fields(self) -> dict[str, Any]:
        """The members of the document's top-level object; empty for any other file."""
        return self.json if isinstance(self.json, dict) else {}
