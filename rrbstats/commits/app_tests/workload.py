"""The tests that reach a change, measured on both sides and written as runs."""

import contextlib
import gzip
import random
import uuid
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from rrbstats.analysis.work import cases_of, changes_in, reasons_against
from rrbstats.commits.app_tests import gems
from rrbstats.commits.app_tests.likely import Sources
from rrbstats.commits.app_tests.lockstep import Lockstep
from rrbstats.commits.app_tests.memory import Memory
from rrbstats.commits.app_tests.search import Search, Tried
from rrbstats.commits.app_tests.setup import FOLDERS, files_of_tests, give_tests
from rrbstats.commits.changes import Change, changed_files, changes_between
from rrbstats.commits.reach import reach_of
from rrbstats.errors import listing
from rrbstats.readers.formats.work_of_tests import FORMAT, Content, Recorder
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment
from rrbstats.recorder.progress import notice
from rrbstats.recorder.runner_of_tests import Answer, booted
from rrbstats.recorder.trial import Note
from rrbstats.report.files import write_atomically
from rrbstats.runs.findings import Finding, finding
from rrbstats.runs.limits import Limits
from rrbstats.runs.parts import Refusal
from rrbstats.runs.reach import Reach
from rrbstats.runs.shapes import table_of
from rrbstats.runs.units import count
from rrbstats.runs.work import Work

# Counts seldom vary. Where they do, further rounds narrow the interval.
FEWEST_ROUNDS, MOST_ROUNDS = 3, 10
MOST_MEASURED = 12

Rounds = list[list[Work]]


@dataclass
class Measured:
    """Each side's work round by round, and what the branch ran in work that the base did too, and in new work."""

    sides: tuple[Rounds, Rounds] = field(default_factory=lambda: ([], []))
    notes: set[Note] = field(default_factory=set)
    new_notes: set[Note] = field(default_factory=set)
    refused: list[list[Refusal]] = field(default_factory=lambda: [[], []])
    failures: list[str] = field(default_factory=list)
    suspicions: list[Finding] = field(default_factory=list)


class Workload:
    """`experiment` is ready, with the base first. `only` limits the changed files, and `paths` the tests."""

    def __init__(
        self, experiment: Experiment, memory: Memory, limit: Limits, paths: Sequence[str], only: Collection[str] | None
    ) -> None:
        self._experiment, self._memory, self._limit, self._paths = experiment, memory, limit, paths
        self._base, self._branch = experiment.variants.values()
        self._directory = Path(self._branch.directory).resolve()
        self._changed = changed_files(self._base, self._branch)
        self._changes = [
            each for each in changes_between(self._base, self._branch) if only is None or each.file in only
        ]
        # With nothing to reach, a sample is the evidence.
        self._is_broad = only is None and (not self._changes or gems.affects_everything(self._changed))

    def record(self, out: Path) -> tuple[Reach, bool, list[Finding]]:
        """Return what was reached; whether any work was done on both sides, and so written to `out`; and what the
        runs there do not tell.
        """
        if not any(file.split("/")[0] in FOLDERS for file in self._changed):
            found = self._measure(self._changes)
        else:
            found = self._measure_with_the_same_tests()
        self._memory.save()
        reach = self._reach(found)
        reach.remarks.extend(gems.in_words(Path(self._base.directory), self._directory))
        has_runs = any(work.is_paired for each in found.sides[1] for work in each)
        if found.failures:
            failed = count(len(found.failures), "test")
            reach.remarks.append(f"{failed} gave no evidence by failing. {listing(found.failures, 1).rstrip('.')}.")
        if has_runs:
            self._write(found, out)
            return reach, True, found.suspicions
        return reach, False, reasons_against(cases_of(*found.sides), self._limit) + found.suspicions

    def _measure_with_the_same_tests(self) -> Measured:
        """The branch's tests may need what the base lacks, such as a column. The base's then take what they left."""
        try:
            give_tests(self._branch, self._base)
            found = self._measure(self._changes)
            left = [each for each in self._changes if each.file in self._reach(found).not_run]
            if found.suspicions:
                left = self._changes
            if left or not any(found.sides[0]):
                notice("Trying the base's own tests.")
                give_tests(self._base, self._base, self._branch)
                found = _joined(found, self._measure(left))
            return found
        finally:
            give_tests(self._base, self._base)
            give_tests(self._branch, self._branch)

    def _reach(self, found: Measured) -> Reach:
        return reach_of(self._changes, self._directory, found.notes, found.new_notes)

    def _measure(self, changes: list[Change]) -> Measured:
        files = files_of_tests(self._directory, self._paths)
        if not files:
            return Measured()
        with in_lockstep(self._experiment, files, changes) as sides:
            search = Search(sides, changes, self._directory, self._memory)
            is_sampled = self._is_broad
            if self._paths:
                search.run_all()
            else:
                search.hunt()
                # New code alone has nothing to be compared with.
                is_paired = any(
                    each.files and each.is_evidence and each.answers[0].pieces for each in search.tried.values()
                )
                is_sampled = self._is_broad or not (is_paired or reach_of(changes, self._directory, set()).not_run)
                if is_sampled:
                    search.sample()
            chosen = self._chosen(search.tried, changes, is_sampled)
            notice(f"Tried {count(len(search.done), 'test')}. Measuring {len(chosen)} of them.")
            found = self._rounds(sides, chosen, changes)
            # That a test fails matters if it runs the change, or if there is no other.
            relevant = {name for name, each in search.tried.items() if each.files}
            found.failures = [text for name, text in sides.failures.items() if name in relevant or not chosen]
            found.suspicions = _suspicions(search.tried)
            return found

    def _chosen(self, tried: dict[str, Tried], changes: list[Change], is_sampled: bool) -> list[str]:
        """Take a test for each fault, change and changed method that the first try showed. Fresh rounds then decide."""
        shown: dict[str, set[object]] = {}
        for name, each in tried.items():
            before, after = self._paired([each.answers], changes)
            cases = cases_of(before, after)
            faults = {(reason.scope, reason.source) for reason in reasons_against(cases, self._limit)}
            differences = {change[:3] for change in changes_in(cases) if change.quantity != "allocations"}
            ran = {(each.is_evidence, note) for note in each.notes}
            if not each.answers[-1].failure and (each.files or (each.is_evidence and is_sampled)):
                shown[name] = {*faults, *differences, *ran}
        chosen: list[str] = []
        covered: set[object] = set()
        while shown:
            name = max(shown, key=lambda each: len(shown[each] - covered))
            if len(chosen) >= MOST_MEASURED and shown[name] <= covered:
                break
            chosen.append(name)
            covered |= shown.pop(name)
        return chosen

    def _rounds(self, sides: Lockstep, tests: list[str], changes: list[Change]) -> Measured:
        answers: dict[str, list[list[Answer]]] = {test: [] for test in tests}
        found = Measured()
        for number in range(1, MOST_ROUNDS + 1):
            for test in random.Random(number).sample(tests, len(tests)):
                answers[test].append(sides.run(test, seed=number))
            found = Measured(([[] for _ in range(number)], [[] for _ in range(number)]))
            for of_a_test in answers.values():
                self._add(found, of_a_test, changes)
            reasons = reasons_against(cases_of(*found.sides), self._limit)
            if number >= FEWEST_ROUNDS and (not reasons or any(each.fails_gate for each in reasons)):
                break
        found.notes |= {note for note in sides.runners[-1].notes() if note.kind == "loading"}
        found.refused = [runner.refusals() for runner in sides.runners]
        return found

    def _add(self, found: Measured, rounds: list[list[Answer]], changes: list[Change]) -> None:
        for side, of_the_test in zip(found.sides, self._paired(rounds, changes), strict=True):
            for whole, part in zip(side, of_the_test, strict=True):
                whole += part
        kept = {work.key: work for work in found.sides[1][-1]}
        for piece in rounds[-1][1].pieces:
            if work := kept.get(piece.work.key):
                (found.notes if work.is_paired else found.new_notes).update(piece.notes)

    def _paired(self, rounds: list[list[Answer]], changes: list[Change]) -> tuple[Rounds, Rounds]:
        """Keep the work that one test did in every round. A test that fails has none."""
        rounds = [[Answer() if answer.failure else answer for answer in each] for each in rounds]
        ours, theirs = (
            set.intersection(*({piece.work.key for piece in answers[side].pieces} for answers in rounds))
            for side in (0, 1)
        )
        # Of the test's own calls, only those that run the change are of interest.
        theirs -= {
            piece.work.key
            for piece in rounds[-1][1].pieces
            if piece.work.kind == "method" and not any(note.kind in ("ran", "used") for note in piece.notes)
        }
        before = [[piece.work for piece in old.pieces if piece.work.key in ours & theirs] for old, _ in rounds]
        after = [
            [_marked(piece.work, piece.work.key in ours, changes) for piece in new.pieces if piece.work.key in theirs]
            for _, new in rounds
        ]
        return before, after

    def _write(self, found: Measured, out: Path) -> None:
        recording, baseline = uuid.uuid4().hex[:12], next(iter(self._experiment.variants))
        for (name, variant), rounds, refused in zip(
            self._experiment.variants.items(), found.sides, found.refused, strict=True
        ):
            for number, work in enumerate(rounds, 1):
                recorder = Recorder(FORMAT, "tests", recording, baseline, number, tuple(refused))
                content = Content(recorder, {"variant": name, "round": number, **variant.tags}, work)
                write_atomically(out / f"tests_{number}_{name}.json.gz", gzip.compress(msgspec.json.encode(content)))


@contextlib.contextmanager
def in_lockstep(experiment: Experiment, files: list[str], changes: Sequence[Change] = ()) -> Iterator[Lockstep]:
    """Boot each variant on a fresh test database."""
    with contextlib.ExitStack() as up:
        runners = []
        for name, variant in experiment.variants.items():
            variant, directory = variant.with_placeholder("job", "1"), Path(variant.directory).resolve()
            if variant.prepare:
                run_untimed(variant.prepare, "prepare", variant, directory)
            watched = [directory / each.file for each in changes if (directory / each.file).is_file()]
            runners.append(up.enter_context(booted(name, variant, files[0].partition("/")[0], watched)))
        yield Lockstep(runners, Sources(directory, files))


def _suspicions(tried: dict[str, Tried]) -> list[Finding]:
    """A test that fails on one side cannot convict. But a new loop in it keeps a weaker test from giving a pass."""

    def loops(answer: Answer) -> dict[tuple[str, str], str]:
        queries = ((piece.work.name, query) for piece in answer.pieces for query in piece.work.queries)
        return {(name, table_of(query.shape)): query.source for name, query in queries if query.is_n_plus_one}

    old = {loop for each in tried.values() for loop in loops(each.answers[0])}
    found = []
    for test, each in tried.items():
        names = {piece.work.name for piece in each.answers[0].pieces}
        for (name, table), source in loops(each.answers[1]).items():
            if each.files and not each.is_evidence and name in names and (name, table) not in old:
                seen = f"{name} seems to have a new N+1 from {source}, but {test} does not pass on both sides"
                found.append(finding("failing_test", f"{seen}.", summary=seen))
    return found[:1]


def _marked(work: Work, is_paired: bool, changes: list[Change]) -> Work:
    loopers = {query.looper for query in work.queries if query.is_n_plus_one}
    new = sorted(looper for looper in loopers if any(change.adds(looper) for change in changes))
    return msgspec.structs.replace(work, is_paired=is_paired, new_loopers=new)


def _joined(first: Measured, second: Measured) -> Measured:
    second.suspicions = first.suspicions = first.suspicions or second.suspicions
    second.failures = first.failures = first.failures + [f"The base's {each}" for each in second.failures]
    if not any(second.sides[1]):
        return first
    if any(first.sides[1]):
        for ours, theirs in zip(first.sides, second.sides, strict=True):
            renamed = [
                [msgspec.structs.replace(work, test=f"{work.test}, of the base") for work in each] for each in theirs
            ]
            theirs[:] = [own + other for own, other in zip(ours, renamed, strict=False)]
    second.notes |= first.notes
    second.new_notes |= first.new_notes
    return second
