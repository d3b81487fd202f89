"""The order in which labels are shown. The first cohort is the default baseline, so it matters."""

import contextlib
import math
import re
from collections.abc import Mapping

from rrbstats.runs.dates import AmbiguousDates, differ_only_in_date, moments_of

_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_COMMIT = re.compile(r"[0-9a-f]{7,40}(-dirty)?")
_VERSION_KEY = re.compile(r"(?<![a-z])(version|release|image|tag)|^(ruby|rails|python|puma)$", re.IGNORECASE)
_PRERELEASE = re.compile(r"(?<=\d)[-.]?(dev|alpha|beta|pre|rc)(?=view|\d|\b)")


def natural_order(text: str) -> list[tuple[str, int, str]]:
    """Sort key that puts 2.9 before 2.10, 100 before 1000, and 2.5.0-preview1 before 2.5.0."""
    # "\0" sorts before "\1", which ends every text, and that before anything that could follow.
    marked = _PRERELEASE.sub("\0\\1", text.casefold()) + "\1"
    pieces = re.findall(r"([^0-9]*)0*([0-9]*)", marked)
    return [(letters, len(digits), digits) for letters, digits in pieces]


def in_order(key: str, first_seen: Mapping[str, float | None]) -> list[str]:
    """Sort the values of `key`, each given with the time of its first run: as dates, numbers, commits or versions."""
    labels = sorted(first_seen, key=natural_order)
    placeholders = [label for label in labels if label.startswith("(")]
    values = [label for label in labels if label not in placeholders]
    if _are_numbers(key, values):
        return placeholders + sorted(values, key=float)
    with contextlib.suppress(AmbiguousDates):
        if len(values) > 1 and differ_only_in_date(values) and (moments := moments_of(values)):
            return placeholders + sorted(values, key=dict(zip(values, moments, strict=True)).__getitem__)
    if _are_commits(values):
        return placeholders + sorted(values, key=lambda label: first_seen[label] or math.inf)
    return labels


def _are_numbers(key: str, labels: list[str]) -> bool:
    if _VERSION_KEY.search(key) or not all(map(_DECIMAL.fullmatch, labels)):
        return False
    if any(label.startswith("0.") for label in labels):
        return True
    # Nobody writes the number 3.1 as 3.10 beside 3.9.
    decimals = {label.partition(".")[2] for label in labels}
    is_padded = any(len(digits) > 1 and digits.endswith("0") for digits in decimals)
    return not (is_padded and len(set(map(len, decimals))) > 1)


def _are_commits(labels: list[str]) -> bool:
    return all(map(_COMMIT.fullmatch, labels)) and not all(label.isdigit() for label in labels)
