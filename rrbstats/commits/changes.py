"""Which of an app's methods and templates differ between two checkouts."""

import difflib
import json
import re
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from rrbstats._git import git
from rrbstats.commits.rails import SCRIPTS
from rrbstats.errors import InputError
from rrbstats.recorder.experiment import Variant

_RUBY = (".rb", ".rake", ".ru")
_RUBY_TEMPLATES = (".jbuilder", ".builder", ".rabl", ".ruby")
_COMMENTS = {
    ".erb": r"(?s)<%#.*?%>|<%-?\s*#[^\n]*?\s*-?%>|<!--(?:(?!<%).)*?-->",
    ".haml": r"(?m)^[ \t]*-#.*",
    ".slim": r"(?m)^[ \t]*/.*",
}
_ROOT = r"((engines|packs|plugins|gems|components)/[^/]+/)?"
# No request or job runs these: tests, documents, the database's history, tools and other people's code.
_NO_APP_CODE = re.compile(
    _ROOT + r"(test|spec|features|docs?|db|bin|scripts?|vendor|\.\w+|app/assets|lib/generators|lib/templates)/"
)
# Most of these runs once, at boot, so only the methods that they define need to run.
_CONFIGURATION = re.compile(_ROOT + "config/")


class Part(msgspec.Struct, frozen=True):
    """A method, or a block such as a scope, and its lines in the new file."""

    name: str
    first: int
    last: int
    is_method: bool
    is_new: bool

    @property
    def short_name(self) -> str:
        """A method's name without its class."""
        return re.split(r"[#.]", self.name, maxsplit=1)[-1] if self.is_method else self.name


class Change(msgspec.Struct, frozen=True):
    """A changed file. With no `parts`, it is a template, or changed only outside its methods."""

    parts: list[Part]
    has_other_changes: bool
    file: str = ""
    is_new: bool = False
    lines: list[int] = []

    def adds(self, source: str) -> bool:
        """Tell whether a file:line lies in a file or a method that the base lacks."""
        file, _, line = source.rpartition(":")
        if file != self.file:
            return False
        return self.is_new or any(part.is_new and part.first <= int(line) <= part.last for part in self.parts)


def changed_files(base: Variant, branch: Variant) -> list[str]:
    """Return the files that the branch adds, alters or deletes."""
    old, new = (set(git(Path(each.directory), "ls-files", "--stage", "-z").split("\0")) for each in (base, branch))
    return sorted({entry.partition("\t")[2] for entry in old ^ new})


def changes_between(base: Variant, branch: Variant) -> list[Change]:
    """Leave out what need not run: comments, tests, documents, deleted files and those in `ignore`."""
    before, after = Path(base.directory), Path(branch.directory)
    files = list(filter(is_app_code, changed_files(base, branch)))
    deleted = [_text(before / file) for file in files if not (after / file).is_file()]
    texts = {}
    for file in files:
        if (after / file).is_file() and not any(_matches(file, each) for each in branch.ignore):
            new = _text(after / file)
            texts[file] = _text(before / file) or _moved_here(new, deleted), new
    ruby = [file for file in texts if file.endswith(_RUBY + _RUBY_TEMPLATES)]
    found = dict(zip(ruby, _compare_ruby([texts[file] for file in ruby], branch), strict=True))
    changes = []
    for file, (old, new) in texts.items():
        change = found.get(file) or Change([], _without_comments(old, file) != _without_comments(new, file))
        if file.endswith(_RUBY_TEMPLATES):
            change = Change([], bool(change.parts) or change.has_other_changes)
        elif _CONFIGURATION.match(file):
            change = Change([part for part in change.parts if part.is_method], False)
        if change.parts or change.has_other_changes:
            is_new, lines = not old, _changed_lines(old, new, change.parts)
            changes.append(msgspec.structs.replace(change, file=file, is_new=is_new, lines=lines))
    return changes


def is_app_code(file: str) -> bool:
    return file.endswith((*_RUBY, *_RUBY_TEMPLATES, *_COMMENTS)) and not _NO_APP_CODE.match(file)


def _moved_here(new: str, deleted: list[str]) -> str:
    """Return the old text of a file that was renamed. As for git, that is one with half of its lines in common."""

    def likeness(old: str) -> float:
        return difflib.SequenceMatcher(None, old.split("\n"), new.split("\n")).ratio()

    return max((old for old in deleted if likeness(old) >= 0.5), key=likeness, default="")


def _changed_lines(old: str, new: str, parts: list[Part]) -> list[int]:
    """Return the new file's lines that are new, or follow one that is gone. Of Ruby, only those within `parts`."""
    edits = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n")).get_opcodes()
    lines = [
        line + 1 for kind, _, _, start, end in edits if kind != "equal" for line in range(start, max(end, start + 1))
    ]
    return [line for line in lines if not parts or any(part.first <= line <= part.last for part in parts)]


def _matches(file: str, pattern: str) -> bool:
    return fnmatch(file, pattern) or fnmatch(file, f"{pattern.rstrip('/')}/*")


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""


def _without_comments(template: str, file: str) -> list[str]:
    lines = re.sub(_COMMENTS[Path(file).suffix], "", template).splitlines()
    return [line.rstrip() for line in lines if line.strip()]


def _compare_ruby(pairs: list[tuple[str, str]], variant: Variant) -> list[Change]:
    if not pairs:
        return []
    try:
        done = subprocess.run(
            ["ruby", "--disable-gems", "-Eutf-8", SCRIPTS / "changes.rb"],
            input=json.dumps(pairs).encode(),
            cwd=variant.directory,
            env=variant.environment() | {"RUBYOPT": ""},
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"reading the changed Ruby files needs Ruby 2.7 or later on the PATH: {error}") from error
    return msgspec.json.decode(done.stdout, type=list[Change])
