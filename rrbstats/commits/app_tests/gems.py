"""Changes that no one method stands for, and that may affect any page: gems, the Ruby and the configuration."""

import re
from pathlib import Path

from rrbstats.commits.rubies import wanted_version
from rrbstats.errors import listing

_AFFECTS_ALL = re.compile(
    r"(config|db|vendor|gems)/|Gemfile|config\.ru$|\.(ruby-version|tool-versions)$|\.?mise\.toml$"
)


def affects_everything(files: list[str]) -> bool:
    return any(map(_AFFECTS_ALL.match, files))


def in_words(base: Path, branch: Path) -> list[str]:
    before, after = ({"Ruby": wanted_version(folder)} | _locked(folder) for folder in (base, branch))
    changed = [
        f"{name} from {before.get(name) or 'none'} to {after.get(name) or 'none'}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    return [f"The branch changes {listing(changed, 8)}."] if changed else []


def _locked(folder: Path) -> dict[str, str]:
    """Return each gem's version, with its revision if it comes from git."""
    lock, versions = folder / "Gemfile.lock", {}
    for section in lock.read_text(errors="replace").split("\n\n") if lock.is_file() else ():
        revision = re.findall(r"(?m)^  revision: (\w{7})", section)
        for name, version in re.findall(r"(?m)^    ([\w.-]+) \(([^)-]+)", section):
            versions[name] = " at ".join([version, *revision])
    return versions
