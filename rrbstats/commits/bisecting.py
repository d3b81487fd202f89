"""`rrbstats bisect`: the search, asked of the recorder, and its answer."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rrbstats.analysis.endpoint_mix import requests_by_endpoint
from rrbstats.analysis.endpoints import by_endpoint
from rrbstats.analysis.outcome import Row
from rrbstats.api.compare import compare
from rrbstats.commits.git import Repository
from rrbstats.commits.pull_request import app_folder, in_turns
from rrbstats.commits.record import check_before_starting, made_ready, recorded, usual_jobs
from rrbstats.commits.search import Culprit, Question, Search
from rrbstats.errors import InputError, listing, suggest
from rrbstats.recorder.experiment import Experiment
from rrbstats.recorder.process import RunFailed, blaming
from rrbstats.recorder.progress import notice
from rrbstats.recorder.session import StoppingRule
from rrbstats.report import export, wording
from rrbstats.report.document import Document, Paragraph, Printable, one_line
from rrbstats.report.files import write_atomically
from rrbstats.runs import Goal
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.units import amount, count, percent
from rrbstats.stats.sequential import SequentialDesign

SHORT = 10
# A duet does not see waiting. It is used only for a change that is clearly computing, and at least this large.
LEAST_IN_A_DUET = 0.02


@dataclass(frozen=True, repr=False)
class Bisection(Printable):
    """`subjects` is by hash, from the good commit to the bad. `whole` is their change, if that was confirmed."""

    subjects: dict[str, str]
    whole: Row | None
    culprits: list[Culprit]
    skipped: list[int]
    unconfirmed: str = ""

    @property
    def hashes(self) -> list[str]:
        return list(self.subjects)

    @property
    def commit(self) -> str | None:
        """The one commit that made the change."""
        is_one = len(self.culprits) == 1 and self.culprits[0].after - self.culprits[0].before == 1
        return self.hashes[self.culprits[0].after] if is_one else None

    def document(self) -> Document:
        ends = f"{self.hashes[0][:SHORT]} and {self.hashes[-1][:SHORT]}"
        if self.whole is None:
            return Document(Paragraph(f"No change between {ends} could be confirmed{self.unconfirmed}.", strong=True))
        lines = [self._line(culprit) for culprit in self.culprits]
        headline = lines.pop() if len(lines) == 1 else f"{len(lines)} commits share the change."
        skipped = listing(self.hashes[place][:SHORT] for place in self.skipped)
        return Document(
            Paragraph(headline, strong=True),
            *map(Paragraph, lines),
            Paragraph(f"Between {ends} the whole change is {_change(self.whole)}."),
            Paragraph(f"Skipped, since they do not build, boot or serve their pages: {skipped}.") if skipped else None,
        )

    def to_json(self) -> str:
        span = [self.hashes[self.culprits[0].before], self.hashes[self.culprits[-1].after]] if self.culprits else None
        record = {
            "format": export.FORMAT,
            "commit": self.commit,
            "range": None if self.commit else span,
            "changes": [
                {
                    "last_good": self.hashes[before],
                    "first_bad": self.hashes[after],
                    "is_one_commit": after - before == 1,
                }
                | {"subject": one_line(self.subjects[self.hashes[after]]), **export.numbers(row)}
                for before, after, row in self.culprits
            ],
            "whole": export.numbers(self.whole) if self.whole else None,
            "skipped": [self.hashes[place] for place in self.skipped],
        }
        return json.dumps(record, indent=2)

    def _line(self, culprit: Culprit) -> str:
        before, after = self.hashes[culprit.before], self.hashes[culprit.after]
        if culprit.after - culprit.before == 1:
            return f'{after[:SHORT]} "{self.subjects[after]}" {_against_its_parent(culprit.row)}.'
        among = f"{count(culprit.after - culprit.before, 'commit')} of {before[:SHORT]}..{after[:SHORT]}"
        return f"The change lies among the {among} ({_change(culprit.row)}). The runs cannot tell which."


def _against_its_parent(row: Row) -> str:
    change, rounds = wording.change_in_words(row), f"over {row.baseline_runs} rounds"
    if row.baseline == 0:
        return f"{change} ({rounds})"
    span = "exact" if wording.is_exact(row) else f"interval {wording.span_in_words(row)}"
    return f"{change} than its parent ({span}, {rounds})"


def _change(row: Row) -> str:
    rounds = f"over {row.baseline_runs} rounds"
    if row.baseline == 0:
        return f"from 0 to {amount(row.candidate, row.metric.quantity.unit)}, {rounds}"
    span = "exact" if wording.is_exact(row) else f"interval {wording.interval(row)}"
    return f"{percent(row.change, signed=True)}, {span}, {rounds}"


def _broken_pages(before: Cohort, after: Cohort) -> set[str]:
    """Return the pages that work in `before`, and never in `after`."""
    return requests_by_endpoint(before.runs).keys() - requests_by_endpoint(after.runs).keys()


def _check_same_pages(before: Cohort, after: Cohort) -> None:
    if broken := _broken_pages(before, after):
        with blaming("after"):
            raise RunFailed(f"these pages fail: {listing(sorted(broken))}", tree=None)


class Bisector:
    """Answers the search's questions with recordings. Each has its own folder, so a search that is repeated resumes."""

    def __init__(
        self, file: Path, good: str, bad: str, metric: str | None, endpoint: str | None, rounds: int, jobs: int | None
    ) -> None:
        self._file, self._metric, self._endpoint, self._rounds = file, metric, endpoint, rounds
        self._repository = Repository(app_folder(file))
        self._hashes = self._repository.first_parents(good, bad)
        self._last_row: Row | None = None
        self._schedule, self._waits_differ = "turns", False
        ends = self._experiment(0, len(self._hashes) - 1)
        self._jobs = jobs or usual_jobs(ends)
        check_before_starting(ends, Goal(metric), endpoint is not None, self._jobs)
        known = [request.endpoint for request in ends.variants["before"].choices]
        if endpoint is not None and endpoint not in known:
            raise InputError(f"--endpoint: the experiment has no {endpoint!r}. {suggest(endpoint, known)}")

    def bisect(self, out: Path | None) -> Bisection:
        self._out = out or self._repository.cache / "runs"
        search, last = Search(self._ask), len(self._hashes) - 1
        subjects = {each: self._repository.subject_of(each) for each in self._hashes}
        whole = self._confirmed_in_a_duet(search, last) or search.confirm(0, last)
        if whole is None:
            seen = self._last_row
            return Bisection(subjects, None, [], [], f": {wording.why_withheld(seen) or _change(seen)}" if seen else "")
        culprits = search.culprits(0, last, whole)
        return Bisection(subjects, whole, culprits, sorted(search.skipped))

    def _confirmed_in_a_duet(self, search: Search, last: int) -> Row | None:
        """A duet is several times as precise as turns, so the search takes far fewer rounds in it."""
        first = self._experiment(0, last).variants["before"]
        if self._metric or self._endpoint or not first.is_server or first.load_threads > 1 or first.turn:
            return None
        self._schedule = "duet"
        whole = search.confirm(0, last)
        if whole and abs(whole.change) >= LEAST_IN_A_DUET and not self._waits_differ:
            return whole
        notice("That is not clearly a change in CPU time, so the search goes by request times.")
        self._schedule = "turns"
        return None

    def _ask(self, question: Question) -> Row | None:
        before, after = (self._hashes[place][:SHORT] for place in (question.before, question.after))
        notice(f"{'Confirming' if question.purpose == 'confirm' else 'Trying'} {after} against {before}.")
        rule = StoppingRule(SequentialDesign(self._rounds), Goal(self._metric))

        def is_decided(cohorts: dict[str, Cohort]) -> bool:
            if _broken_pages(*cohorts.values()):
                return True
            row = self._row(cohorts, question)
            if row is None:
                return False
            is_small = self._schedule == "duet" and max(abs(row.change_low), abs(row.change_high)) < LEAST_IN_A_DUET
            return question.is_settled(row) or bool(row.findings) or is_small

        try:
            with made_ready(self._experiment(question.before, question.after)) as experiment:
                folder = self._out / f"{question.purpose}-{before}-{after}-{experiment.digest(rule.stored())[:8]}"
                session = recorded(experiment, folder, self._rounds, rule, self._jobs, is_decided=is_decided)
            if question.purpose != "confirm":
                _check_same_pages(*session.cohorts().values())
        except RunFailed as error:
            # The two ends must work, and the good one has done so before.
            if question.purpose == "confirm" or error.variant != "after":
                raise
            why = self._out / f"skipped-{after}.txt"
            write_atomically(why, "\n".join([str(error), *getattr(error, "__notes__", []), ""]))
            notice(f"Skipping {after}, which fails to build, boot or serve. The error and its output are in {why}")
            return None
        self._last_row = self._row(session.cohorts(), question)
        if self._last_row:
            notice(f"{after}: {wording.why_withheld(self._last_row) or _change(self._last_row)}.")
        return self._last_row

    def _row(self, cohorts: dict[str, Cohort], question: Question) -> Row | None:
        result = compare(*cohorts.values(), metric=self._metric, confidence=1 - question.level, percentiles=[])
        self._waits_differ = any(each.code == "waiting" for each in result.findings)
        if self._endpoint is None:
            return result.deciding
        return next((row for row in by_endpoint(result, None).rows if row.name == self._endpoint), None)

    def _experiment(self, before: int, after: int) -> Experiment:
        # A search needs one number, so the profile would only take time.
        keys: dict[str, Any] = {"profile": False, "schedule": self._schedule}
        if self._metric is None or metric_named(self._metric).quantity.is_speed:
            keys["ruby_stats"] = False
        refs = {"before": self._hashes[before], "after": self._hashes[after]}
        return in_turns(self._file, {name: keys | {"ref": ref} for name, ref in refs.items()})
