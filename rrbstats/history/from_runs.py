"""Runs as a history: which are of one point, in what order the points come, and what their series are."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rrbstats.analysis.checks import files
from rrbstats.analysis.inputs import deciding_metric
from rrbstats.analysis.settings import varying_keys
from rrbstats.errors import InputError, listing
from rrbstats.history import names
from rrbstats.history.order import are_numbered, by_title, checked_by_git
from rrbstats.history.series import Benchmark, History, Observation, Point, check_size, gathered
from rrbstats.readers.fields import unix_seconds
from rrbstats.runs import Run, having
from rrbstats.runs.cohort import MISSING, Cohort, text_of
from rrbstats.runs.dates import AmbiguousDates, date_in, moments_of
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.patterns import bad_run

MORE_ERRORS = 0.01


def history_of(cohort: Cohort, metric_name: str | None, by: str | None, branch: str | None) -> History:
    branch_key = names.first_named(names.BRANCH, (each for each in cohort.key_names if each not in (by, "ref")))
    branches = [text_of(run, branch_key).replace(MISSING, "") if branch_key else "" for run in cohort]
    chosen = names.chosen_branches(branches, branch)
    cohort = replace(cohort, runs=tuple(run for run, each in zip(cohort, branches, strict=True) if each in chosen))
    metric = deciding_metric([cohort], metric_name)
    key = by or names.first_named(names.COMMIT, cohort.key_names)
    groups: dict[str, list[Run]] = {}
    for run, label in zip(cohort, _labels(cohort, key), strict=True):
        groups.setdefault(label, []).append(run)
    check_size(len(groups))
    points, order = _in_order(groups, cohort, by)
    if not chosen.issuperset(branches):
        order += f", on the branch {max(chosen)}"

    machine_key = names.first_named(names.MACHINE, cohort.key_names)
    keys = list(dict.fromkeys(each for runs in groups.values() for each in varying_keys(runs) if each != machine_key))
    is_suite = any(len({run.benchmark for run in runs}) > 1 for runs in groups.values())
    in_paths = {} if keys or is_suite else _names_in_paths(groups)
    quantity, observations = metric.quantity, []
    for label, runs in groups.items():
        for run in having(runs, quantity.name):
            parts = [run.benchmark if is_suite else in_paths.get(run), *(text_of(run, each) for each in keys)]
            name = ", ".join(dict.fromkeys(filter(None, parts))) or metric.name
            benchmark = Benchmark(name, quantity.unit, quantity.higher_is_better, metric)
            machine = text_of(run, machine_key).replace(MISSING, "") if machine_key else ""
            observations.append(Observation(label, benchmark, machine, run.value(metric)))
    in_turn = [groups[point.label] for point in points]
    findings = [*files.loading([cohort], metric), *_errors(points, in_turn), *_settings(points, in_turn, {key, *keys})]
    return History(points, gathered(points, observations), order, findings)


def _labels(cohort: Cohort, key: str | None) -> list[str]:
    """A point is a value of `key`; or else a commit or a date in the path, a subfolder, a round, a file or a run."""
    if key:
        cohort.split(key)  # It names the keys that there are.
        labels = [text_of(run, key) for run in cohort]
        if MISSING in labels:
            raise InputError(f"{cohort.runs[labels.index(MISSING)].name} has no {key}, as the other runs do")
        return labels
    paths = [run.path.absolute() for run in cohort if run.path]
    if len(set(paths)) < 2 or len(paths) < len(cohort):
        return [f"run {number}" for number in range(1, len(cohort) + 1)]
    top = os.path.commonpath(paths)
    places = [path.relative_to(top) for path in paths]
    for find in (_hash_in, date_in):
        # A folder with a commit or a date in its name is a point by itself. Files that share one make a point together.
        marks = [
            next(filter(find, place.parts[:-1]), None) or find(place.as_posix()) or find(path.as_posix())
            for place, path in zip(places, paths, strict=True)
        ]
        if all(marks) and len(set(marks)) > 1:
            return list(map(str, marks))
    labels = []
    for run, place in zip(cohort, places, strict=True):
        if len(place.parts) == 1 and run.round and not run.recording.round_is_inferred:
            labels.append(f"round {run.round.number} of {run.round.recording[:6]}")
        else:
            labels.append(place.parts[0])
    return labels


def _names_in_paths(groups: dict[str, list[Run]]) -> dict[Run, str]:
    """Return the words that tell a point's files apart, as in parse.json and render.json, if there are such."""
    runs = [run for held in groups.values() for run in held]
    if not all(run.path for run in runs):
        return {}
    top, found = os.path.commonpath([os.path.abspath(str(run.path)) for run in runs]), {}
    for label, held in groups.items():
        for run in held:
            rest = os.path.relpath(str(run.path), top).replace(label, "").partition(".json")[0]
            found[run] = " ".join(re.findall(r"[^\W\d_]{2,}", names.HASH.sub("", rest)))
    varies_within_a_point = any(len({found[run] for run in held}) > 1 for held in groups.values())
    return found if varies_within_a_point and len(set(found.values())) * 3 <= len(runs) else {}


def _in_order(groups: dict[str, list[Run]], cohort: Cohort, by: str | None) -> tuple[list[Point], str]:
    """When a commit was measured says least, since a history is often filled in afterwards."""
    labels, firsts = list(groups), [runs[0] for runs in groups.values()]
    commit_key = names.first_named(names.COMMIT, cohort.key_names)
    commits = [text_of(run, commit_key) for run in firsts] if commit_key else list(map(_hash_in, labels))
    committed = _all([unix_seconds(run.keys.get("committed_at")) for run in firsts])
    started = _all([min((run.started for run in runs if run.started), default=None) for runs in groups.values()])
    dated = _dates(labels, firsts, cohort, may_do_without=bool(committed or started))
    moments: Sequence[float | None] = committed or dated or started or [None] * len(labels)
    points = [Point(*each) for each in zip(labels, commits, moments, strict=True)]
    # A commit's place may be in the rest of its file's name.
    titles = [
        run.name if label == commit else label for label, commit, run in zip(labels, commits, firsts, strict=True)
    ]

    order = ""
    if committed:
        numbers = {label: run.keys.get("commit_number") or 0 for label, run in zip(labels, firsts, strict=True)}
        points.sort(key=lambda point: (point.moment, numbers[point.label]))
        order = "by the time of their commits"
    elif dated:
        points, order = sorted(points, key=lambda point: point.moment or 0), "by date"
    elif (by and by != commit_key) or are_numbered(titles):
        points, order = by_title(points, titles, by), "by name"
    elif started:
        points, order = sorted(points, key=lambda point: point.moment or 0), "by when they were run"
    folders = [run.path.parent for run in firsts[:1] if run.path]
    points, order = checked_by_git(points, order, [*folders, Path.cwd()])
    if not order:
        raise InputError(
            f"nothing says in which order {listing(labels, 3)} come. "
            "Begin their names with a date or a number, or run this in the repository of their commits"
        )
    return points, order


def _dates(labels: list[str], firsts: list[Run], cohort: Cohort, may_do_without: bool) -> list[float] | None:
    """Return the dates in the labels, in a setting such as `date`, or in the files' names."""
    key = names.first_named(names.DATE, (each for each in cohort.key_names if each != "started_at"))
    in_setting = [text_of(run, key) for run in firsts] if key else []
    try:
        return moments_of(labels) or moments_of(in_setting) or moments_of([run.name for run in firsts])
    except AmbiguousDates:
        if may_do_without:
            return None
        raise


def _hash_in(label: str) -> str | None:
    match = names.HASH.search(label)
    return match[0] if match else None


def _all(moments: list[float | None]) -> list[float] | None:
    known = [moment for moment in moments if moment is not None]
    return known if len(known) == len(moments) else None


def _errors(points: Sequence[Point], groups: list[list[Run]]) -> Iterator[Finding]:
    """An app that fails is quick, and would show as an improvement."""
    rates = [max((run.value(ERROR_RATE.name) for run in having(runs, ERROR_RATE.name)), default=0) for runs in groups]
    usual = bad_run(rates[: len(rates) // 2 + 1])
    if failing := [point.label for point, rate in zip(points, rates, strict=True) if rate > usual + MORE_ERRORS]:
        effect = Effect.BLOCKS_PASS if failing[-1] == points[-1].label else None
        message = f"More requests or commands failed than is usual at {listing(failing[::-1], 3)}."
        yield finding("errors", message, effect, f"there are more failures than usual at {failing[-1]}")


def _settings(points: Sequence[Point], groups: list[list[Run]], known: set[str | None]) -> Iterator[Finding]:
    """Name the settings that changed along the way. One that is new at every point only names it."""
    changes = []
    for key in dict.fromkeys(key for runs in groups for key in runs[0].causes if key not in known):
        values = [{text_of(run, key) for run in runs} for runs in groups]
        places = [point.label for point, old, new in zip(points[1:], values, values[1:], strict=False) if old != new]
        if places and len({frozenset(each) for each in values}) < len(points):
            changes.append(f"{key} (at {listing(places, 2)})")
    if changes:
        yield finding("setting_changed", f"Besides the code, these changed: {listing(changes, 3)}.")
