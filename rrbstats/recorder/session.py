"""An experiment from its first run to its last: rounds, resuming, and stopping early."""

import contextlib
import fcntl
import os
import random
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rrbstats.analysis.breakdown import CHANGED
from rrbstats.analysis.outcome import Verdict
from rrbstats.api.compare import compare_all
from rrbstats.api.gate import Gate, gate
from rrbstats.api.results import Comparison, Comparisons
from rrbstats.errors import InputError, listing
from rrbstats.readers.content import parse_json, read_content
from rrbstats.readers.formats import rrb
from rrbstats.readers.loading import load
from rrbstats.recorder.draws import Draw
from rrbstats.recorder.experiment import Experiment
from rrbstats.recorder.jobs import check_jobs, side_by_side
from rrbstats.recorder.measurement import Measurement
from rrbstats.recorder.one_round import measure
from rrbstats.recorder.output import run_document, write_run
from rrbstats.recorder.process import RunFailed
from rrbstats.runs import Goal
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import codes
from rrbstats.runs.limits import Limits
from rrbstats.stats.sequential import FIRST_LOOK, FIRST_PASS, SequentialDesign

SET_ASIDE = ".incomplete"


@dataclass(frozen=True)
class StoppingRule:
    """Stop when `goal` is reached for every candidate, at the levels of `design`."""

    design: SequentialDesign
    goal: Goal
    endpoints: bool = False
    limits: Limits | None = None

    def stored(self) -> dict[str, Any]:
        keys = asdict(self.design) | self.goal._asdict()
        # A key that is not in use stays out, so that recordings from before it existed still resume.
        if self.goal.max_regression is None:
            del keys["max_regression"]
        if self.endpoints:
            keys["endpoints"] = True
        if self.limits and self.limits.by_name:
            keys["limits"] = dict(self.limits.by_name)
        return keys


class Batch(NamedTuple):
    """Runs that are made together: the round's number, and the variants in the order in which they start."""

    number: int
    names: list[str]


class _Made(NamedTuple):
    found: dict[str, Measurement]
    started: datetime
    seconds: float


class Session:
    """The recording of one experiment into one folder, which may hold its earlier runs.

    `is_decided` takes the place of the rule's goal, for a question of the caller's own.
    """

    def __init__(
        self,
        experiment: Experiment,
        folder: Path,
        rule: StoppingRule | None,
        compress: bool,
        jobs: int = 1,
        is_decided: Callable[[dict[str, Cohort]], bool] | None = None,
    ) -> None:
        check_jobs(jobs)
        if jobs > 1 and any(variant.port for variant in experiment.variants.values()):
            raise InputError("jobs: servers side by side cannot share a fixed `port`; write {port} in the command")
        self._jobs = jobs
        self.experiment = experiment
        self.folder = folder
        self.rule = rule
        self._compress = compress
        self._is_decided = is_decided
        self.has_recorded = False
        self._recorder: dict[str, Any] = {
            "recording": uuid.uuid4().hex[:12],
            "experiment": experiment.digest(),
            "baseline": next(iter(experiment.variants)),
            "sequential": rule.stored() if rule else None,
            "draw": "each round",
        }
        self._users_of_caches: dict[str, set[str]] = {}
        self._had_other_cores: set[int] = set()
        self.set_aside: list[Path] = []
        self.finished: dict[tuple[int, str], Path] = {}
        for path in sorted(folder.glob("rails_ruby_bench_*.json*")):
            self._resume_with(path)
        self._set_broken_rounds_aside()

    def pending(self, rounds: int) -> Iterator[list[Batch]]:
        """Yield what is still to be made, as many batches at a time as there are jobs."""
        while batches := self._next_batches(rounds):
            yield batches

    def record(self, batches: Sequence[Batch]) -> list[tuple[int, str, str]]:
        """Make and store some batches side by side. Return the notices, each with its round and its variant."""
        tasks = [partial(self._make, batch, job) for job, batch in enumerate(batches, 1)]
        made: dict[int, _Made] = {}
        try:
            for place, result in side_by_side(tasks, self._jobs):
                made[place] = result
        finally:  # A job that has ended is kept, whatever became of the others.
            shared = self._shared_databases(made.values())
            for place, result in made.items():
                self._store(batches[place].number, result, shared)
        notices = [
            (batches[place].number, name, text)
            for place, result in made.items()
            for name, found in result.found.items()
            for text in found.notices
        ]
        if shared:
            text = f"{rrb.shared_databases(shared).message} {codes()['shared_database'].remedy}"
            notices.append((batches[0].number, next(iter(self.experiment.variants)), text))
        return notices

    def draw(self, number: int) -> Draw:
        """Without a `seed` each recording has its own luck, or those that are pooled would repeat each other's."""
        if not self._recorder["draw"]:
            return Draw(None)
        return Draw(str(number) if self.experiment.has_seed else f"{self._recorder['recording']} {number}")

    def cohorts(self) -> dict[str, Cohort]:
        """Return the runs so far, by variant in the experiment's order."""
        return {name: replace(load(self._files_of(name)), label=name) for name in self.experiment.variants}

    def compare(self, **options: Any) -> Comparisons:
        return compare_all(self.cohorts(), **options)

    def gates(self, limit: float, rule: StoppingRule) -> list[Gate]:
        """Rule on each candidate, as `rrbstats gate` will."""
        baseline, *candidates = self.cohorts().values()
        metric, margin, _ = rule.goal
        return [
            gate(baseline, each, limit, metric=metric, margin=margin, endpoints=rule.endpoints, limits=rule.limits)
            for each in candidates
        ]

    def _next_batches(self, rounds: int) -> list[Batch]:
        missing = {
            number: names
            for number in range(1, rounds + 1)
            if (names := [name for name in self._order(number) if (number, name) not in self.finished])
        }
        if not missing:
            return []
        first, last_begun = min(missing), max((number for number, _ in self.finished), default=0)
        if first > last_begun and self._decided(first - 1):
            return []
        # Rounds that were begun come first, so that the next look is at whole rounds.
        numbers = [number for number in missing if number <= last_begun] or list(missing)
        one_by_one = self.experiment.schedule == "rounds"
        return [
            Batch(number, missing[number][:1] if one_by_one else missing[number]) for number in numbers[: self._jobs]
        ]

    def _shared_databases(self, made: Iterable[_Made]) -> list[str]:
        """Name those that servers had open at once, and caches that one variant left filled for another."""
        users: Counter[str] = Counter()
        for name, found in (run for each in made for run in each.found.items()):
            users.update(found.databases)
            for path in found.databases:
                if "cache" in Path(path).name and not self.experiment.variants[name].prepare:
                    self._users_of_caches.setdefault(path, set()).add(name)
        shared = [path for path in users if users[path] > 1 or len(self._users_of_caches.get(path, ())) > 1]
        return sorted({Path(path).name for path in shared})

    def _make(self, batch: Batch, job: int) -> _Made:
        variants = {name: self.experiment.variants[name].with_placeholder("job", str(job)) for name in batch.names}
        started, clock = datetime.now(UTC), time.perf_counter()
        try:
            found = measure(variants, self.experiment.folder, self.draw(batch.number))
        except RunFailed as error:
            error.happened_in(f"{error.variant or listing(batch.names)}, round {batch.number}")
            raise
        return _Made(found, started, time.perf_counter() - clock)

    def _store(self, number: int, made: _Made, shared_databases: list[str]) -> None:
        recorder = self._recorder | {"seconds": round(made.seconds / len(made.found), 3), "jobs": self._jobs}
        if shared_databases:
            recorder["shared_databases"] = shared_databases
        for name, found in made.found.items():
            variant = self.experiment.variants[name]
            left_out = self.draw(number).never_requested(variant)
            document = run_document(name, variant, found, number, made.started, recorder, left_out)
            position = self._order(number).index(name) + 1
            self.finished[number, name] = write_run(document, self.folder, position, self._compress)
            self.has_recorded = True

    def _files_of(self, name: str) -> list[Path]:
        return [path for (_, variant), path in sorted(self.finished.items()) if variant == name]

    def _order(self, number: int) -> list[str]:
        names = list(self.experiment.variants)
        random.Random(f"{self._recorder['recording']} {number}").shuffle(names)
        return names

    def _decided(self, rounds: int) -> bool:
        if self.rule is None or rounds < FIRST_LOOK:
            return False
        if self._is_decided:
            return self._is_decided(self.cohorts())
        goal = self.rule.goal
        if goal.max_regression is not None:
            return all(_gate_is_decided(each) for each in self.gates(goal.max_regression, self.rule))
        results = self.compare(metric=goal.metric, margin=goal.margin)
        return all(_is_decided(result, self.rule.endpoints) for result in results.values())

    def _set_broken_rounds_aside(self) -> None:
        """A round is made again whole if its runs shared the machine, or if the rest would now get other cores."""
        runs_in = Counter(number for number, _ in self.finished)
        for number, name in list(self.finished):
            must_be_whole = self.experiment.schedule != "rounds" or number in self._had_other_cores
            if must_be_whole and runs_in[number] < len(self.experiment.variants):
                path = self.finished.pop((number, name))
                (self.folder / SET_ASIDE).mkdir(exist_ok=True)
                self.set_aside.append(path.rename(self.folder / SET_ASIDE / path.name))

    def _resume_with(self, path: Path) -> None:
        [run, *_] = load(path)
        stored = parse_json(read_content(path)).get("recorder") or {}
        variant = self.experiment.variants.get(str(run.settings.get("variant")))
        if (
            variant
            and "dirty" in variant.tags
            and run.settings.get("commit", variant.tags["commit"]) != variant.tags["commit"]
        ):
            raise InputError(
                f"{path} is of commit {str(run.settings['commit'])[:10]}, and {variant.ref or 'HEAD'!r} has moved "
                "since. Choose a new --out."
            )
        if run.round is None or stored.get("experiment") != self._recorder["experiment"]:
            raise InputError(
                f"{path} is from another experiment, or from before the experiment file or the working tree changed. "
                "Choose a new --out."
            )
        if stored.get("sequential") != self._recorder["sequential"]:
            rule = _describe_rule(stored.get("sequential") or {})
            raise InputError(
                f"{path} was recorded under another stopping rule ({rule}), and changing it midway voids "
                "its error rate. Repeat the first command, or choose a new --out."
            )
        if self.finished and run.round.recording != self._recorder["recording"]:
            raise InputError(f"{self.folder} holds runs of two recordings. Choose a new --out.")
        if stored.get("jobs", 1) != self._jobs:
            self._had_other_cores.add(run.round.number)
        self._recorder |= {"recording": run.round.recording, "draw": stored.get("draw")}
        self.finished[run.round.number, str(run.settings.get("variant"))] = path


def _gate_is_decided(outcome: Gate) -> bool:
    """An overall pass is no reason to stop while an endpoint looks clearly slower, and beyond the limit."""
    rows = outcome.endpoints.rows if outcome.endpoints else []
    is_open = any(row.least_loss > 0 and row.loss > outcome.limits.of(row.name) for row in rows)
    return outcome.status == "failed" or (outcome.status == "passed" and not is_open)


def _is_decided(result: Comparison, by_endpoint: bool) -> bool:
    if not by_endpoint or result.verdict in CHANGED:
        return result.verdict != Verdict.INCONCLUSIVE
    # One slow page hardly moves the overall figure, so "equivalent" needs enough rounds to show one.
    has_change = any(row.verdict in CHANGED for row in result.endpoints().rows)
    return has_change or (result.verdict == Verdict.EQUIVALENT and result.sides.rounds >= FIRST_PASS)


def _describe_rule(stored: dict[str, Any]) -> str:
    parts = [f"{key} {value}" for key, value in stored.items() if value is not None]
    return ", ".join(parts) or "none"


@contextlib.contextmanager
def sole_recorder(folder: Path) -> Iterator[None]:
    """Create `folder` and keep a second recorder out of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{folder}: cannot use it for output: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"{folder}: another rrbstats is recording there") from error
        yield
    finally:
        os.close(descriptor)
