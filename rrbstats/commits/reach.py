"""Trying both sides before they are timed: which pages they have, and which of the changed code those run."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from rrbstats.commits.changes import Change, Part, changed_files
from rrbstats.commits.migrations import by_version, migrations_in
from rrbstats.errors import InputError, listing
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.http_request import describe, succeeded
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.progress import notice
from rrbstats.recorder.trial import Note, Trial, Visit, notes_of_a_command
from rrbstats.runs.findings import Finding, finding, finding_that
from rrbstats.runs.reach import Reach


class Tried(NamedTuple):
    """The experiment with just what can be compared, and what the rest means for a pass."""

    experiment: Experiment
    reach: Reach
    findings: list[Finding]


def try_out(experiment: Experiment, changes: list[Change]) -> Tried:
    base, branch = experiment.variants.values()
    directory = Path(branch.directory).resolve()
    watched = [directory / change.file for change in changes]
    if not branch.is_server:
        # A command's time holds its start, so all that it loads has run.
        notes = notes_of_a_command(branch, watched) if watched else set()
        loaded = {note._replace(kind="used") for note in notes if note.kind == "loaded"}
        return Tried(experiment, reach_of(changes, directory, notes | loaded), [])

    with contextlib.ExitStack() as up:
        names = list(experiment.variants)
        trials = [Trial(base, names[0], []), Trial(branch, names[1], watched)]
        for trial in trials:
            trial.prepare()
            up.enter_context(trial.launched())
        before, after = (_visits(trial) for trial in trials)
        _check_schema(base, branch, trials[0].all_notes())
        if not any(succeeded(visit.outcome) for visit in before):
            raise RunFailed(f"no page of the base works ({_failures(base, before)}). {trials[0].log_tail()}", None)
        loading = {note for note in trials[1].all_notes() if note.kind == "loading"}
        is_empty = any(trial.has_no_data() for trial in trials)
        can_profile = all(trial.can_profile() for trial in trials)
    if not can_profile:
        notice("Methods are not profiled, since stackprof is not installed. `gem install stackprof` adds it.")
    tried = _compared(experiment, changes, before, after, loading, can_profile)
    if is_empty:
        tried.findings.append(finding_that("no_data", "the database has no rows, so no N+1 could show"))
    return tried


def reach_of(changes: list[Change], directory: Path, notes: set[Note], of_new_pages: Iterable[Note] = ()) -> Reach:
    """A page that the base lacks is compared with nothing, so it vouches only for code that the base lacks too."""
    reach, everywhere = Reach(), notes | set(of_new_pages)
    for change in changes:
        path = str((directory / change.file).resolve())
        # No request runs a block that has run while its class was defined.
        parts = [part for part in change.parts if part.is_method or Note("loading", path, part.first) not in notes]
        idle = [part for part in parts if not _ran(part, path, everywhere if part.is_new else notes)]
        is_in_use = any(note.subject == path and note.kind in ("ran", "used") for note in notes)
        if len(idle) < len(parts) or (is_in_use and not parts):
            reach.ran.append(change.file)
        elif not change.is_new:
            reach.not_run.append(change.file)
        reach.idle[change.file] = list(dict.fromkeys(part.name for part in idle))
    return reach


def _ran(part: Part, path: str, notes: set[Note]) -> bool:
    return any(note.kind == "ran" and note.subject == path and part.first <= note.line <= part.last for note in notes)


def _visits(trial: Trial) -> list[Visit]:
    """What runs only for the first request, to fill a cache, is no part of the timed ones."""
    trial.await_ready()
    for request in trial.variant.choices:
        trial.request(request)
    visits = [trial.visit(request) for request in trial.variant.choices]
    trial.refusals()
    return visits


def _compared(
    experiment: Experiment,
    changes: list[Change],
    before: list[Visit],
    after: list[Visit],
    loading: set[Note],
    can_profile: bool,
) -> Tried:
    base, branch = experiment.variants.values()
    # A page that only the branch fails stays in, and fails the gate.
    kept = [place for place, visit in enumerate(before) if succeeded(visit.outcome)]
    new = [place for place, visit in enumerate(after) if succeeded(visit.outcome) and place not in kept]
    notes = loading | {note for place in kept if succeeded(after[place].outcome) for note in after[place].notes}
    reach = reach_of(changes, Path(branch.directory), notes, (note for place in new for note in after[place].notes))
    if new:
        pages = listing((branch.choices[place].endpoint for place in new), 5)
        reach.remarks.append(f"Not compared, since they work only on the branch: {pages}.")
    findings = []
    if broken := [place for place in range(len(before)) if place not in kept + new]:
        seen = _failures(base, before, broken)
        summary = f"{len(broken)} of the {len(before)} pages {'fails' if len(broken) == 1 else 'fail'} on both sides"
        findings.append(finding("broken_pages", f"These fail on both sides: {seen}.", summary=summary))
    variants = {
        name: msgspec.structs.replace(
            each, paths=[each.paths[place] for place in kept], profile=each.profile and can_profile
        )
        for name, each in experiment.variants.items()
    }
    return Tried(msgspec.structs.replace(experiment, variants=variants), reach, findings)


def _failures(variant: Variant, visits: list[Visit], places: list[int] | None = None) -> str:
    chosen = places or range(len(visits))
    return listing(
        (f"{variant.choices[place].endpoint} gives {describe(visits[place].outcome)}" for place in chosen), 8
    )


def _check_schema(base: Variant, branch: Variant, of_the_base: set[Note]) -> None:
    """With `copy_databases` each side has its own schema. Other databases are the user's to keep apart."""
    added = by_version(changed_files(base, branch))
    too_new = {note.subject for note in of_the_base if note.kind == "migrated"} & added.keys()
    if too_new := too_new - migrations_in(Path(base.directory)).keys():
        raise InputError(
            f"the base's database has had the branch's migration {added[min(too_new)]}, so what that changes would "
            "not show. Roll it back there, or set `copy_databases`, which undoes it in a copy"
        )
