"""Guessing from names and words which tests run a change."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from rrbstats._git import git
from rrbstats.commits.changes import Change, is_app_code

# The weights of a word: the name of what changed, of a method that calls it, and any word of the changed lines.
OF_THE_CHANGE, OF_A_CALLER, OF_A_LINE = 3.0, 1.5, 0.5
# What a test gains by being named after the changed file or a caller's, and by making requests.
SAME_SUBJECT, CALLERS_SUBJECT, MAKES_REQUESTS = 12.0, 8.0, 3.0
# A name with more callers than this, such as `name` or `index`, leads nowhere.
MOST_CALLERS, HOPS = 40, 2
_DOES_WORK = re.compile(r"/(controllers?|functional|integration|requests?|features|jobs|workers|mailers|api)/")
_ENDING = re.compile(r"(_(test|spec|controller|helper))+$")


def words(text: str) -> set[str]:
    """Return its identifiers, and their parts in the singular."""
    whole = {name.lower() for name in re.findall(r"[A-Za-z]\w{2,}", text)}
    return whole | {_singular(part.lower()) for part in re.findall(r"[A-Z]?[a-z]{3,}", text)}


def does_work(file: str) -> bool:
    return bool(_DOES_WORK.search(file))


def _singular(word: str) -> str:
    return re.sub(r"ies$", "y", word).removesuffix("s")


def _subject(file: str) -> str:
    """issues/_list.html.erb, issues_controller.rb and issue_test.rb are all about "issue"."""
    path = Path(file)
    return _singular(_ENDING.sub("", path.stem) if path.suffix == ".rb" else path.parent.name)


class Sources:
    """The text of a checkout's code and tests."""

    def __init__(self, folder: Path, test_files: list[str]) -> None:
        self._folder = folder
        self.tests = {file: self._read(file) for file in test_files}
        self.words_of = {file: words(text) for file, text in self.tests.items()}
        self._files_with = Counter(word for each in self.words_of.values() for word in each)

    def rarity(self, word: str) -> float:
        return math.log((len(self.tests) + 1) / (self._files_with[word] + 0.5))

    def callers(self, name: str) -> Iterator[tuple[str, str]]:
        """Yield each file that uses a name, with the method or the template that does."""
        use = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        for file, text in self._code.items():
            for match in use.finditer(text) if name in text else ():
                methods = re.findall(r"(?m)^\s*(?:def (?:self\.)?|scope :)(\w+)", text[: match.end()])
                caller = (methods or [""])[-1] if file.endswith(".rb") else _template_name(file)
                if caller != name:
                    yield file, caller

    def lines(self, change: Change) -> str:
        lines = self._read(change.file).split("\n")
        return "\n".join(lines[number - 1] for number in change.lines if number <= len(lines))

    @cached_property
    def _code(self) -> dict[str, str]:
        return {file: self._read(file) for file in git(self._folder, "ls-files", "-z").split("\0") if is_app_code(file)}

    def _read(self, file: str) -> str:
        return (self._folder / file).read_text(errors="replace") if (self._folder / file).is_file() else ""


def _template_name(file: str) -> str:
    return Path(file).name.partition(".")[0].lstrip("_")


class Clues:
    """What the tests of one change probably mention."""

    def __init__(self, change: Change, sources: Sources) -> None:
        self._sources = sources
        self._weights = dict.fromkeys(words(sources.lines(change)), OF_A_LINE)
        names = {part.short_name.rpartition(":")[2].rstrip("?!=") for part in change.parts}
        names = names or {_template_name(change.file)}
        self._add(names, OF_THE_CHANGE)
        self._subjects = dict.fromkeys(words(" ".join(names)), CALLERS_SUBJECT) | {_subject(change.file): SAME_SUBJECT}
        for hop in range(1, HOPS + 1):
            each_ones = [set(sources.callers(name)) for name in names if name]
            callers = {caller for found in each_ones if len(found) <= MOST_CALLERS for caller in found}
            names = {name for file, name in callers if "controllers/" not in file}
            self._add((name for _, name in callers), OF_A_CALLER / hop)
            self._subjects = {_subject(file): CALLERS_SUBJECT / hop for file, _ in callers} | self._subjects

    def of_file(self, file: str) -> float:
        """A long file mentions everything, so its words count for less than a test's own."""
        return self.of_test(file, set()) + math.sqrt(self._score(self._sources.words_of[file]))

    def of_test(self, file: str, its_words: set[str]) -> float:
        return self._subjects.get(_subject(file), 0) + MAKES_REQUESTS * does_work(file) + self._score(its_words)

    def _score(self, found: set[str]) -> float:
        return sum(weight * self._sources.rarity(word) for word, weight in self._weights.items() if word in found)

    def _add(self, names: Iterable[str], weight: float) -> None:
        for word in words(" ".join(names)):
            self._weights[word] = max(weight, self._weights.get(word, 0))
