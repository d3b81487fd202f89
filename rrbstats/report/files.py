"""Writing files so that a reader finds the old content or the new, never half of it."""

import os
from pathlib import Path

from rrbstats.errors import InputError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write `content` to `path`, creating its folder."""
    # Hidden, so that loading the folder meanwhile passes over it.
    partial = path.parent / f".{os.urandom(6).hex()}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error
