"""Which settings vary among runs, and which differ between two sides."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import permutations

from rrbstats.analysis.outcome import Difference
from rrbstats.analysis.pairing import Sides
from rrbstats.runs import ANY_CAUSE, Run
from rrbstats.runs.cohort import MISSING, Cohort, text_of, values_of


def varying_keys(runs: Sequence[Run]) -> list[str]:
    """Return one key for each cause that varies among `runs`; a key that names configurations says it all."""
    causes = causes_among(runs)
    varying = [key for key in causes if len(known_values(runs, key)) > 1]
    for key in varying:
        if ANY_CAUSE in causes[key]:
            return [key]
    return one_per_cause([key for key in varying if not _is_bookkeeping(key, causes[key], runs)], causes)


def configurations(cohort: Cohort) -> dict[str, Cohort]:
    """Split a cohort by whatever varies in it."""
    keys = varying_keys(cohort.runs)
    # A key that names configurations hides the others, which may still vary within each.
    for part in cohort.split(keys).values():
        keys += [key for key in varying_keys(part.runs) if key not in keys]
    if any(len({run.benchmark for run in part}) > 1 for part in cohort.split(keys).values()):
        keys.append("benchmark")
    if not keys:
        return {cohort.label: cohort}
    return cohort.split(keys)


def grid_keys(cohorts: Collection[Cohort]) -> list[str]:
    """Return the settings that are fixed within each cohort and vary between them, without their own variables."""
    runs = [run for cohort in cohorts for run in cohort]
    causes = causes_among(runs)
    keys = [key for key in causes if ANY_CAUSE not in causes[key] and len(values_of(runs, key)) > 1]
    keys = [key for key in keys if all(len(values_of(cohort, key)) == 1 for cohort in cohorts)]
    keys = [key for key in keys if key in runs[0].settings] or keys
    # Keys that determine each other, as a Ruby's version and its description do, are one setting under two names.
    distinct: list[str] = []
    for key in keys:
        if not any(_determines(key, other, runs) and _determines(other, key, runs) for other in distinct):
            distinct.append(key)
    if len(distinct) == 2:  # If one only subdivides the other, each of its values would have a single cell.
        return [key for key, other in permutations(distinct) if not _determines(other, key, runs)]
    return distinct


def _determines(key: str, other: str, runs: Sequence[Run]) -> bool:
    pairs = {(text_of(run, key), text_of(run, other)) for run in runs}
    return len(pairs) == len(dict(pairs))


def differences(sides: Sides) -> list[Difference]:
    """Return the settings that can affect speed and have no value in common between the sides."""
    found = []
    for key in causes_among(sides.runs):
        ours, theirs = known_values(sides.a, key), known_values(sides.b, key)
        if ours and theirs and set(ours).isdisjoint(theirs):
            found.append(Difference(key, ours, theirs))
    return found


def causes_among(runs: Iterable[Run]) -> dict[str, tuple[str, ...]]:
    causes: dict[str, tuple[str, ...]] = {}
    for run in runs:
        causes.update(run.causes)
    return causes


def known_values(runs: Sequence[Run], key: str) -> list[str]:
    """Older files lack keys that newer ones have, which is no difference."""
    return [value for value in values_of(runs, key) if value != MISSING]


def one_per_cause(keys: Iterable[str], causes: Mapping[str, tuple[str, ...]]) -> list[str]:
    chosen: dict[str, str] = {}
    # A key that several causes can move counts only when none of them is known to have changed.
    for key in sorted(keys, key=lambda key: len(causes[key])):
        if chosen.keys().isdisjoint(causes[key]):
            chosen[causes[key][0]] = key
    return list(chosen.values())


def _is_bookkeeping(key: str, causes: tuple[str, ...], runs: Sequence[Run]) -> bool:
    """Tell whether this is a key that no reader knows, with a new value in every one of many runs."""
    is_unknown = causes == (key,)
    return is_unknown and len(runs) > 3 and len(values_of(runs, key)) == len(runs)
