"""The key `copy`: bringing the files that git ignores into a checkout."""

import glob
import shutil
from pathlib import Path

from rrbstats._git import git
from rrbstats.errors import InputError


def check_patterns(patterns: list[str], app: Path) -> None:
    for pattern in patterns:
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise InputError(f"copy: {pattern!r} must lie inside the app's folder")
        if not glob.has_magic(pattern) and not (app / pattern).exists():
            raise InputError(f"copy: {app / pattern} does not exist")


def copy_ignored(patterns: list[str], app: Path, directory: Path, checkout: Path) -> list[tuple[str, int, int]]:
    """Copy them anew, so that no side keeps yesterday's data or keys. Return each one's name, size and time."""
    # What git keeps belongs to its commit. Copying it would give both sides the branch's version.
    tracked = {name for folder in (app, directory) for name in git(folder, "ls-files", "-z").split("\0")}
    wanted, copied = _files(patterns, app) - tracked, []
    for name in sorted(wanted | (_files(patterns, directory) - tracked)):
        source, target = app / name, directory / name
        if target.parent.resolve().is_relative_to(checkout.resolve()):
            target.unlink(missing_ok=True)
            if name in wanted:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)
        elif name in wanted and target.resolve() != source.resolve():
            raise InputError(f"copy: in one commit {name} lies behind a link that leads out of the checkout")
        if name in wanted:
            copied.append((name, source.stat().st_size, source.stat().st_mtime_ns))
    return copied


def _files(patterns: list[str], folder: Path) -> set[str]:
    """A pattern that matches a folder stands for all the files in it."""
    matches = [
        Path(name)
        for pattern in patterns
        for each in (pattern, f"{pattern}/**")
        for name in glob.glob(each, root_dir=folder, include_hidden=True, recursive=True)
    ]
    return {str(name) for name in matches if (folder / name).is_file()}
