"""Checking the names and paths that a caller gives."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from rrbstats.errors import InputError, suggest

Item = TypeVar("Item")


def named(items: Mapping[str, Item], name: object, complaint: str) -> Item:
    """Return the item called `name`, or raise `complaint` followed by that name and the known ones."""
    if not isinstance(name, str) or name not in items:
        raise InputError(f"{complaint} {name!r}. {suggest(str(name), items)}")
    return items[name]


def as_path(given: object, argument: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{argument}: {given!r} is not a path")
    return Path(given).expanduser()
