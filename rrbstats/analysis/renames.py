"""Finds the methods that were only renamed or moved, so that their cost does not look new."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

# Beyond this ratio of costs, nothing shows that two methods are one.
LIKE_COST = 2


def new_names(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, str]:
    """Given each side's cost by method, return the candidate's name for each renamed method of the baseline."""
    gone = {name: _file_and_bare_name(name) for name in before if name not in after and before[name] > 0}
    added = {name: _file_and_bare_name(name) for name in after if name not in before and after[name] > 0}
    pairs = []
    for old, (old_file, old_bare) in gone.items():
        for new, (new_file, new_bare) in added.items():
            likeness = (old_file == new_file) + (old_bare == new_bare)
            less, more = sorted((before[old], after[new]))
            if old_file and new_file and likeness and more <= LIKE_COST * less:
                pairs.append((-likeness, more / less, old, new))
    found: dict[str, str] = {}
    for *_, old, new in sorted(pairs):
        if old not in found and new not in found.values():
            found[old] = new
    return found


def _file_and_bare_name(name: str) -> tuple[str, str]:
    """A method is "Class#name (file)", and a template is its file. Garbage collection and the like have no file."""
    if method := re.fullmatch(r"(.+) \((.+)\)", name):
        label = method[1].removesuffix(f" in {PurePosixPath(method[2]).name}")
        return method[2], re.split(r"[#.]", label)[-1]
    return (name, PurePosixPath(name).name) if "/" in name else ("", name)
