"""Finding the few tests that run a change: those known to, then the likely ones, for as long as that is worth it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from rrbstats.commits.app_tests.likely import Clues
from rrbstats.commits.app_tests.lockstep import AppTest, Lockstep
from rrbstats.commits.app_tests.memory import Memory
from rrbstats.commits.changes import Change
from rrbstats.commits.reach import reach_of
from rrbstats.recorder.runner_of_tests import Answer
from rrbstats.recorder.trial import Note

# A change has enough tests with this many, once they have run all its lines.
ENOUGH_TESTS = 24
# After these seconds the search goes on only for changes that no test has reached, and after these it ends.
USUAL_SECONDS, MOST_SECONDS = 10, 35
SAMPLE_TESTS, SAMPLE_SECONDS = 60, 15
FILES_AT_A_TIME, MISSES_BEFORE_MORE_FILES = 8, 20
# What a test's score gains or loses by what is remembered of it, and by each try of another in its file.
KNOWN_TO_REACH, KNOWN_TO_MISS, AFTER_A_MISS, AFTER_A_HIT = 30, -100, -1.5, -0.5


@dataclass
class Tried:
    """The sides' answers to one test, and the changed files that it reached."""

    answers: list[Answer]
    notes: set[Note]
    files: list[str]

    @property
    def is_evidence(self) -> bool:
        return not any(answer.failure for answer in self.answers)


@dataclass
class _Hunt:
    """The search for one change's tests. `files` are still to be loaded, the likeliest first."""

    change: Change
    clues: Clues
    known: dict[str, str]
    files: list[str]
    candidates: dict[str, tuple[str, float]] = field(default_factory=dict)
    adjustments: dict[str, float] = field(default_factory=dict)
    misses: int = 0


class Search:
    def __init__(self, sides: Lockstep, changes: Sequence[Change], directory: Path, memory: Memory) -> None:
        self._sides, self._changes, self._directory, self._memory = sides, list(changes), directory, memory
        self.tried: dict[str, Tried] = {}
        self.done: set[str] = set()
        self._hits: Counter[str] = Counter()

    def run_all(self) -> None:
        for test in self._sides.spread_out():
            self._try(test.name, test.file)

    def sample(self) -> None:
        """Try a little of everything, for a change that may affect any page."""
        deadline = None
        for test in islice(self._sides.spread_out(), SAMPLE_TESTS):
            self._try(test.name, test.file)
            deadline = deadline or time.monotonic() + SAMPLE_SECONDS
            if time.monotonic() > deadline:
                return

    def hunt(self) -> None:
        hunts, begun = [self._new_hunt(change) for change in self._changes], None
        while hunts:
            for hunt in list(hunts):
                seconds = time.monotonic() - begun if begun else 0
                if self._is_over(hunt.change, seconds) or not self._try_next(hunt):
                    hunts.remove(hunt)
                begun = begun or time.monotonic()  # The first test has waited for the boot.

    def _new_hunt(self, change: Change) -> _Hunt:
        clues, known = Clues(change, self._sides.sources), self._memory.tests_of(change)
        with_known = set(known.values())
        files = sorted(
            self._sides.sources.tests, key=lambda file: -clues.of_file(file) - KNOWN_TO_REACH * (file in with_known)
        )
        return _Hunt(change, clues, known, files)

    def _is_over(self, change: Change, seconds: float) -> bool:
        # New code needs no test, but one is worth a short search.
        if not self._hits[change.file] and not change.is_new:
            return seconds > MOST_SECONDS
        return seconds > USUAL_SECONDS or (self._hits[change.file] >= ENOUGH_TESTS and self._ran_every_line(change))

    def _ran_every_line(self, change: Change) -> bool:
        path = str((self._directory / change.file).resolve())
        noted = {note for each in self.tried.values() for note in each.notes} | self._sides.runners[-1].notes()
        statements, ran = ({note.line for note in noted if note[:2] == (kind, path)} for kind in ("statement", "line"))
        # Ruby notes only the first line of a statement.
        return all(max((each for each in statements if each <= line), default=0) in ran | {0} for line in change.lines)

    def _try_next(self, hunt: _Hunt) -> bool:
        """Try the likeliest test that is left, and tell whether there was one."""
        left = [name for name in hunt.candidates if name not in self.done]
        while hunt.files and (not left or hunt.misses >= MISSES_BEFORE_MORE_FILES):
            batch, hunt.files, hunt.misses = hunt.files[:FILES_AT_A_TIME], hunt.files[FILES_AT_A_TIME:], 0
            tests = [test for file in batch for test in self._sides.tests_in(file)]
            hunt.candidates |= {test.name: (test.file, self._score(hunt, test)) for test in tests}
            left += [test.name for test in tests if test.name not in self.done]
        if not left:
            return False
        name = max(left, key=lambda each: hunt.candidates[each][1] + hunt.adjustments.get(hunt.candidates[each][0], 0))
        file = hunt.candidates[name][0]
        is_hit = hunt.change.file in self._try(name, file)
        hunt.adjustments[file] = hunt.adjustments.get(file, 0) + (AFTER_A_HIT if is_hit else AFTER_A_MISS)
        hunt.misses += not is_hit
        return True

    def _score(self, hunt: _Hunt, test: AppTest) -> float:
        score = hunt.clues.of_test(test.file, test.words)
        if test.name in hunt.known:
            return score + KNOWN_TO_REACH
        was_there = not hunt.change.is_new and not any(part.is_new for part in hunt.change.parts)
        return score + KNOWN_TO_MISS * (was_there and bool(hunt.change.parts) and test.name in self._memory)

    def _try(self, name: str, file: str) -> list[str]:
        """Return the changed files that the test gave evidence on."""
        self.done.add(name)
        answers = self._sides.run(name)
        pieces = answers[-1].pieces
        self._memory.remember(name, file, (key for piece in pieces for key in piece.keys))
        notes = {note for piece in pieces for note in piece.notes}
        known = notes | self._sides.runners[-1].notes() if notes else notes
        self.tried[name] = tried = Tried(answers, notes, reach_of(self._changes, self._directory, known).ran)
        if answers[-1].failure:
            return []
        # A test that fails on the base can speak only for code that the base lacks.
        files = tried.files if tried.is_evidence else reach_of(self._changes, self._directory, set(), known).ran
        self._hits.update(files)
        return files
