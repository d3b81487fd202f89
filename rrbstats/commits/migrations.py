"""Migrations that the data has had and a commit lacks, such as a branch's own."""

import re
from collections.abc import Iterable
from pathlib import Path

from rrbstats._git import git

_MIGRATION = re.compile(r"(?:.*/)?\w*migrate/(?:.*/)?0*(\d+)_[\w.]+\.rb")


def by_version(names: Iterable[str]) -> dict[str, str]:
    return {match[1]: match[0] for match in map(_MIGRATION.fullmatch, names) if match}


def migrations_in(folder: Path) -> dict[str, str]:
    names = git(folder, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", "*migrate/*").split("\0")
    return by_version(name for name in names if (folder / name).is_file())


def write_foreign_migrations(applied: set[str], app: Path, commit: str, checkout: Path, target: Path) -> None:
    """Take their files from the working tree, or from the newest commit that is no ancestor of `commit`."""
    foreign = applied - migrations_in(checkout).keys()
    for version, name in migrations_in(app).items():
        if version in foreign:
            foreign.remove(version)
            (target / Path(name).name).write_bytes((app / name).read_bytes())
    if not foreign:
        return
    options = ["--all", "--no-renames", "--diff-filter=AM", "--name-only", "--no-show-signature", "--format=%x00%H"]
    for entry in git(app, "log", *options, f"^{commit}", "--", "*migrate/*").split("\0")[1:]:
        later, *names = entry.split()
        for version, name in by_version(names).items():
            if version in foreign:
                foreign.remove(version)
                (target / Path(name).name).write_text(git(app, "show", f"{later}:{name}"))
