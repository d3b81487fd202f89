"""Putting the points of a history in order."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rrbstats.errors import InputError
from rrbstats.git_command import git
from rrbstats.runs.history import Point


def by_ancestry(points: Sequence[Point], folders: Iterable[Path]) -> list[Point] | None:
    """Return the points with parents before children, if the repository of one of `folders` has all their commits."""
    commits = [point.commit or "" for point in points]
    if not all(re.fullmatch("[0-9a-f]{7,64}", commit) for commit in commits):
        return None
    for folder in folders:
        with contextlib.suppress(InputError):
            # A shallow clone has lost the parents that would join its commits.
            if git(folder, "rev-parse", "--is-shallow-repository") == "false":
                ancestors = git(folder, "rev-list", "--date-order", "--reverse", *commits, "--").split()
                places = {commit: place for place, commit in enumerate(ancestors)}
                whole = git(folder, "rev-parse", *(f"{commit}^{{commit}}" for commit in commits)).split()
                return [points[index] for index in sorted(range(len(points)), key=lambda index: places[whole[index]])]
    return None


def by_moment(points: Sequence[Point]) -> list[Point]:
    """Points of one day keep their order, which is backwards if the days are."""
    is_newest_first = (points[0].moment or 0) > (points[-1].moment or 0)
    return sorted(points[::-1] if is_newest_first else points, key=lambda point: point.moment or 0)
