"""Finding the pieces into which logrotate or Ruby's Logger cut one log."""

import re
from collections.abc import Iterable
from pathlib import Path

_PIECE = re.compile(r"(?P<log>.+\.(log|out|json))([.-](?P<number>\d{1,4})|[.-](?P<date>\d[\d._-]{5,}))?(\.gz)?")


def rotations(paths: Iterable[Path]) -> list[list[Path]]:
    """Return each series such as a.log.2.gz, a.log.1, a.log, with its oldest piece first."""
    series: dict[str, dict[tuple[int, bool, str], Path]] = {}
    for path in paths:
        if piece := _PIECE.fullmatch(str(path)):
            # A higher number is older, a later date is newer, and the piece with neither is the newest.
            age = (-int(piece["number"] or -1), not piece["date"], piece["date"] or "")
            series.setdefault(piece["log"], {}).setdefault(age, path)
    return [[pieces[age] for age in sorted(pieces)] for pieces in series.values() if len(pieces) > 1]
