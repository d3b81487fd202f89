"""An experiment from its first run to its last: rounds, resuming, and stopping early."""

import contextlib
import fcntl
import os
import random
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rrbstats.cohort import Cohort
from rrbstats.comparison import compare_all
from rrbstats.errors import InputError, listing
from rrbstats.gating import Gate, gate
from rrbstats.readers.content import parse_json, read_content
from rrbstats.readers.loading import load
from rrbstats.recorder.experiment import Experiment
from rrbstats.recorder.one_round import measure
from rrbstats.recorder.output import run_document, write_run
from rrbstats.recorder.process import RunFailed
from rrbstats.results import Comparisons, Verdict
from rrbstats.runs import Goal
from rrbstats.stats.sequential import FIRST_LOOK, SequentialDesign


@dataclass(frozen=True)
class StoppingRule:
    """Stop when `goal` is reached for every candidate, at the levels of `design`."""

    design: SequentialDesign
    goal: Goal

    def stored(self) -> dict[str, Any]:
        keys = asdict(self.design) | self.goal._asdict()
        if self.goal.max_regression is None:
            del keys["max_regression"]  # Recordings of release 0.1 lack the key, and must resume.
        return keys


class Session:
    """The recording of one experiment into one folder, which may hold its earlier runs."""

    def __init__(self, experiment: Experiment, folder: Path, rule: StoppingRule | None, compress: bool) -> None:
        self._experiment = experiment
        self._folder = folder
        self._rule = rule
        self._compress = compress
        self._recorder: dict[str, Any] = {
            "recording": uuid.uuid4().hex[:12],
            "experiment": experiment.digest(),
            "baseline": next(iter(experiment.variants)),
            "sequential": rule.stored() if rule else None,
        }
        self.finished: dict[tuple[int, str], Path] = {}
        for path in sorted(folder.glob("rails_ruby_bench_*.json*")):
            self._resume_with(path)
        if experiment.schedule != "rounds":
            self._drop_broken_rounds()

    def pending(self, rounds: int) -> Iterator[tuple[int, list[str]]]:
        """Yield the round and the variants of each set of runs that is still to be made together."""
        for number in range(1, rounds + 1):
            missing = [name for name in self._order(number) if (number, name) not in self.finished]
            is_new_round = len(missing) == len(self._experiment.variants)
            if is_new_round and self._decided(number - 1):
                return
            if self._experiment.schedule == "rounds":
                yield from ((number, [name]) for name in missing)
            elif missing:
                yield number, missing

    def record(self, number: int, names: list[str]) -> dict[str, list[str]]:
        """Make and store some runs together, and return the notices of each."""
        variants = {name: self._experiment.variants[name] for name in names}
        started = datetime.now(UTC)
        clock = time.perf_counter()
        try:
            found = measure(variants, self._experiment.folder)
        except RunFailed as error:
            error.happened_in(f"{error.variant or listing(names)}, round {number}")
            raise
        recorder = self._recorder | {"seconds": round((time.perf_counter() - clock) / len(names), 3)}
        for name, variant in variants.items():
            document = run_document(name, variant, found[name], number, started, recorder)
            position = self._order(number).index(name) + 1
            self.finished[number, name] = write_run(document, self._folder, position, self._compress)
        return {name: each.notices for name, each in found.items()}

    def cohorts(self) -> dict[str, Cohort]:
        """Return the runs so far, by variant in the experiment's order."""
        return {name: replace(load(self._files_of(name)), label=name) for name in self._experiment.variants}

    def compare(self, **options: Any) -> Comparisons:
        return compare_all(self.cohorts(), **options)

    def gates(self, limit: float, goal: Goal) -> list[Gate]:
        """Rule on each candidate, as `rrbstats gate` will."""
        baseline, *candidates = self.cohorts().values()
        return [gate(baseline, candidate, limit, metric=goal.metric, margin=goal.margin) for candidate in candidates]

    def _files_of(self, name: str) -> list[Path]:
        return [path for (_, variant), path in sorted(self.finished.items()) if variant == name]

    def _order(self, number: int) -> list[str]:
        names = list(self._experiment.variants)
        random.Random(f"{self._recorder['recording']} {number}").shuffle(names)
        return names

    def _decided(self, rounds: int) -> bool:
        if self._rule is None or rounds < FIRST_LOOK:
            return False
        goal = self._rule.goal
        if goal.max_regression is not None:
            return all(each.status != "inconclusive" for each in self.gates(goal.max_regression, goal))
        results = self.compare(metric=goal.metric, margin=goal.margin)
        return all(result.verdict != Verdict.INCONCLUSIVE for result in results.values())

    def _drop_broken_rounds(self) -> None:
        """Runs that shared the machine mean nothing without each other, so such a round is made again whole."""
        runs_in = Counter(number for number, _ in self.finished)
        for number, name in list(self.finished):
            if runs_in[number] < len(self._experiment.variants):
                self.finished.pop((number, name)).unlink()

    def _resume_with(self, path: Path) -> None:
        [run, *_] = load(path)
        stored = parse_json(read_content(path)).get("recorder") or {}
        if run.round is None or stored.get("experiment") != self._recorder["experiment"]:
            raise InputError(
                f"{path} is from another experiment, or from before the experiment file changed. Choose a new --out."
            )
        if stored.get("sequential") != self._recorder["sequential"]:
            rule = _describe_rule(stored.get("sequential") or {})
            raise InputError(
                f"{path} was recorded under another stopping rule ({rule}), and changing it midway voids "
                "its error rate. Repeat the first command, or choose a new --out."
            )
        if self.finished and run.round.recording != self._recorder["recording"]:
            raise InputError(f"{self._folder} holds runs of two recordings. Choose a new --out.")
        self._recorder["recording"] = run.round.recording
        self.finished[run.round.number, str(run.settings.get("variant"))] = path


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
