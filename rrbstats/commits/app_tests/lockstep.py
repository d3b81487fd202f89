"""Running the same tests on every side at once. So the sides' caches and fixtures always have the same history."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rrbstats.commits.app_tests.likely import Sources, does_work, words
from rrbstats.recorder.runner_of_tests import Answer, Runner


class AppTest(NamedTuple):
    name: str
    file: str
    words: set[str]


class Lockstep:
    """The last runner is the branch's. `failures` has, for a test or a file, why it failed and on which side."""

    def __init__(self, runners: Sequence[Runner], sources: Sources) -> None:
        self.runners, self.sources = runners, sources
        self.failures: dict[str, str] = {}
        self._loaded: dict[str, list[AppTest]] = {}

    def tests_in(self, file: str) -> list[AppTest]:
        if file not in self._loaded:
            found = self._ask(file, load=file)[-1].tests
            lines = self.sources.tests[file].split("\n")
            starts = sorted({line for _, line in found if line})
            bodies = {first: lines[first - 1 : end and end - 1] for first, end in zip_longest(starts, starts[1:])}
            self._loaded[file] = [
                AppTest(name, file, words("\n".join([name, *bodies.get(line, [])]))) for name, line in found
            ]
        return self._loaded[file]

    def run(self, test: str, seed: int = 0) -> list[Answer]:
        return self._ask(test, run=test, seed=seed)

    def spread_out(self) -> Iterator[AppTest]:
        """Yield every test: one of each file in turn, and those of requests, jobs and mails first."""
        for wanted in (True, False):
            files, place = [file for file in self.sources.tests if does_work(file) == wanted], 0
            while files:
                for file in files:
                    yield from self.tests_in(file)[place : place + 1]
                place += 1
                files = [file for file in files if len(self.tests_in(file)) > place]

    def _ask(self, subject: str, **order: str | int) -> list[Answer]:
        for runner in self.runners:
            runner.order(**order)
        answers = [runner.answer() for runner in self.runners]
        for runner, answer in zip(self.runners, answers, strict=True):
            if answer.failure:
                self.failures[subject] = f"{subject} fails on {runner.name}: {answer.failure}"
        return answers
