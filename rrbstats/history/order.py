"""Putting the points of a history in order."""

import contextlib
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from rrbstats._git import git
from rrbstats.errors import InputError
from rrbstats.history.names import HASH
from rrbstats.history.series import Point
from rrbstats.runs.ordering import in_order

HOURS_BETWEEN_VISITS = 6


def checked_by_git(points: list[Point], order: str, folders: Iterable[Path]) -> tuple[list[Point], str]:
    """Git overrules any `order`. It is named only if it differs, so that a history reads the same in any folder."""
    by_git = _by_ancestry(points, folders)
    if by_git and (by_git != points or not order):
        return by_git, "as git has their commits"
    return points, order


def _by_ancestry(points: Sequence[Point], folders: Iterable[Path]) -> list[Point] | None:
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


def visits(
    measured: Iterable[tuple[Point, Hashable, float]], apart: float = HOURS_BETWEEN_VISITS * 3600
) -> list[Point]:
    """Give a commit a further point whenever one of its series is measured again, at least `apart` later.

    It takes each measurement's point, series and time, the earliest first. Otherwise a commit that is measured
    night after night would be one point, which can show no step.
    """
    latest: dict[str, tuple[Point, int, float, set[Hashable]]] = {}
    points = []
    for point, series, time in measured:
        visit, number, began, seen = latest.setdefault(point.label, (point, 1, time, set()))
        if series in seen and time - began >= apart:
            name = point.label[:10] if HASH.fullmatch(point.label) else point.label
            visit, seen = point._replace(label=f"{name} ({number + 1})"), set()
            latest[point.label] = visit, number + 1, time, seen
        seen.add(series)
        points.append(visit)
    return points


def are_numbered(titles: Sequence[str]) -> bool:
    """Tell whether titles differ in their numbers alone, as "v1.9" and "v1.10" do, apart from any hash."""
    without_hashes = [HASH.sub("", title) for title in titles]
    shapes = {re.sub(r"\d+(\.\d+)*", "0", title) for title in without_hashes}
    return len(shapes) == 1 and len(set(without_hashes)) == len(titles)


def by_title(points: Sequence[Point], titles: Sequence[str], key: str | None) -> list[Point]:
    """Order the points as the values of `key` would be. Without one, numbers with a dot are versions."""
    by_titles = dict(zip(titles, points, strict=True))
    return [by_titles[title] for title in in_order(key or "version", dict.fromkeys(titles))]
