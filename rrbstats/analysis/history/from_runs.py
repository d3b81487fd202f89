"""Runs as a history: which are of one point, in what order the points come, and what their series are."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rrbstats.analysis.checks import files
from rrbstats.analysis.inputs import deciding_metric
from rrbstats.analysis.settings import varying_keys
from rrbstats.cohort import MISSING, Cohort, text_of
from rrbstats.errors import InputError, listing
from rrbstats.readers.fields import unix_seconds
from rrbstats.readers.histories import names
from rrbstats.readers.histories.order import by_ancestry
from rrbstats.runs import Run, having
from rrbstats.runs.dates import AmbiguousDates, moments_of
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.history import Benchmark, History, Observation, Point, check_size, gathered
from rrbstats.runs.ordering import in_order
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.patterns import bad_run

MORE_ERRORS = 0.01


def history_of(cohort: Cohort, metric_name: str | None, by: str | None) -> History:
    metric = deciding_metric([cohort], metric_name)
    key = by or names.first_named(names.COMMIT, cohort.key_names)
    groups: dict[str, list[Run]] = {}
    for run, label in zip(cohort, _labels(cohort, key), strict=True):
        groups.setdefault(label, []).append(run)
    check_size(len(groups))
    points, order = _in_order(groups, cohort, by)

    machine_key = names.first_named(names.MACHINE, cohort.key_names)
    keys = list(dict.fromkeys(each for runs in groups.values() for each in varying_keys(runs) if each != machine_key))
    is_suite = any(len({run.benchmark for run in runs}) > 1 for runs in groups.values())
    quantity, observations = metric.quantity, []
    for label, runs in groups.items():
        for run in having(runs, quantity.name):
            parts = [run.benchmark or "" if is_suite else "", *(text_of(run, each) for each in keys)]
            name = ", ".join(dict.fromkeys(filter(None, parts))) or metric.name
            benchmark = Benchmark(name, quantity.unit, quantity.higher_is_better, metric_name)
            machine = text_of(run, machine_key).replace(MISSING, "") if machine_key else ""
            observations.append(Observation(label, benchmark, machine, run.value(metric)))
    in_turn = [groups[point.label] for point in points]
    findings = [*files.loading([cohort], metric), *_errors(points, in_turn), *_settings(points, in_turn, {key, *keys})]
    return History(points, gathered(points, observations), order, findings)


def _labels(cohort: Cohort, key: str | None) -> list[str]:
    """A point is a value of `key`; or else a subfolder, a commit in a file's name, a round, a file or a run."""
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
    labels = []
    for run, path in zip(cohort, paths, strict=True):
        first, *below = path.relative_to(top).parts
        if not below and (commit := names.HASH.search(first)):
            first = commit[0]
        elif not below and run.round and not run.recording.round_is_inferred:
            first = f"round {run.round.number} of {run.round.recording[:6]}"
        labels.append(first)
    return labels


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

    folders = [run.path.parent for run in firsts[:1] if run.path]
    if ordered := by_ancestry(points, [*folders, Path.cwd()]):
        return ordered, "as git has their commits"
    if committed:
        numbers = {label: run.keys.get("commit_number") or 0 for label, run in zip(labels, firsts, strict=True)}
        return sorted(points, key=lambda point: (point.moment, numbers[point.label])), "by the time of their commits"
    if dated:
        return sorted(points, key=lambda point: point.moment or 0), "by date"
    # A commit's place may be in the rest of its file's name.
    titles = [
        run.name if label == commit else label for label, commit, run in zip(labels, commits, firsts, strict=True)
    ]
    if (by and by != commit_key) or _are_numbered(titles):
        ranks = {title: rank for rank, title in enumerate(in_order(by or "version", dict.fromkeys(titles)))}
        return [
            point for _, point in sorted(zip(titles, points, strict=True), key=lambda each: ranks[each[0]])
        ], "by name"
    if started:
        return sorted(points, key=lambda point: point.moment or 0), "by when they were run"
    raise InputError(
        f"nothing says in which order {listing(labels, 3)} come. "
        "Begin their names with a date or a number, or run this in the repository of their commits"
    )


def _dates(labels: list[str], firsts: list[Run], cohort: Cohort, may_do_without: bool) -> list[float] | None:
    """Return the dates in the labels, in a setting such as `date`, or in the files' names."""
    key = names.first_named(names.DATE, (each for each in cohort.key_names if each != "started_at"))
    in_setting = [text_of(run, key) for run in firsts] if key else []
    with contextlib.suppress(*[AmbiguousDates] * may_do_without):
        return moments_of(labels) or moments_of(in_setting) or moments_of([run.name for run in firsts])
    return None


def _are_numbered(labels: list[str]) -> bool:
    """Tell whether the labels differ in their numbers alone, as "v1.9" and "v1.10" do, apart from any hash."""
    without_hashes = [names.HASH.sub("", label) for label in labels]
    shapes = {re.sub(r"\d+(\.\d+)*", "0", label) for label in without_hashes}
    return len(shapes) == 1 and len(set(without_hashes)) == len(labels)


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
        yield finding("errors", message, effect, f"more fails than is usual at {failing[-1]}")


def _settings(points: Sequence[Point], groups: list[list[Run]], known: set[str | None]) -> Iterator[Finding]:
    """Name the settings that changed along the way. One that is new at every point only names it."""
    changes = []
    for key in dict.fromkeys(key for runs in groups for key in runs[0].causes if key not in known):
        values = [{text_of(run, key) for run in runs} for runs in groups]
        places = [point.label for point, old, new in zip(points[1:], values, values[1:], strict=False) if old != new]
        if len(places) > 0 and len({frozenset(each) for each in values}) < len(points):
            changes.append(f"{key} (at {listing(places, 2)})")
    if changes:
        yield finding("setting_changed", f"Besides the code, these changed: {listing(changes, 3)}.")
