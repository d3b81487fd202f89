"""Checks of which recordings the sides come from, and of what those were too short to show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rrbstats.analysis.checks.evidence import Evidence
from rrbstats.analysis.settings import differences, known_values
from rrbstats.errors import listing
from rrbstats.runs import Run
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.quantities import CPU, GC_TIME
from rrbstats.runs.run import has_endpoints

ENOUGH_FULL_COLLECTIONS = 10
# A gem's thread that retries on a timer is refused more often now on one side, now on the other.
MOST_ROUNDS = 0.9


def mixed_variants(evidence: Evidence) -> Iterator[Finding]:
    """Catch `gate shard1 shard2`: each folder holds both variants, so this would compare the machines."""
    ours, theirs = (known_values(_recorded(side), "variant") for side in (evidence.sides.a, evidence.sides.b))
    if (
        len(ours) > 1
        and ours == theirs
        and not differences(evidence.sides)
        and not _recordings(evidence.sides.a) & _recordings(evidence.sides.b)
    ):
        seen = f"sides are two recordings that each hold the variants {listing(ours, 4)}"
        yield finding("mixed_variants", f"The {seen}.", summary=f"the {seen}")


def separate_recordings(evidence: Evidence) -> Iterator[Finding]:
    a, b = _recorded(evidence.sides.a), _recorded(evidence.sides.b)
    ours, theirs = _recordings(a), _recordings(b)
    if not (ours and theirs) or ours == theirs:
        return
    seen = "sides did not share a recording" if ours.isdisjoint(theirs) else "sides share only some of their recordings"
    message, effect = f"The {seen}, so any difference between their machines is in the result.", Effect.BLOCKS_PASS
    processors = [known_values(side, "processor") for side in (a, b)]
    if all(processors) and processors[0] != processors[1]:
        message += f" They ran on {listing(processors[0], 2)} and on {listing(processors[1], 2)}."
        effect = Effect.WITHHOLDS_VERDICT
    found = finding("separate_recordings", message, effect, f"the {seen}")
    yield from evidence.limited_to(lambda quantity: quantity.unit == "s" or quantity.is_speed, found)


def refused(evidence: Evidence) -> Iterator[Finding]:
    """A refusal takes no time, so a candidate that connects more often is slower than it looks."""
    a, b = evidence.sides.a, evidence.sides.b
    # The candidate's lines come last, and are the ones to show.
    refusals = {each.address: each for run in (*a, *b) for each in run.recording.refused}
    for address, refusal in refusals.items():
        before, after = (
            np.array([sum(each.times for each in run.recording.refused if each.address == address) for run in side])
            for side in (a, b)
        )
        is_more = np.mean(after > before) >= MOST_ROUNDS if evidence.sides.paired else after.mean() > before.max()
        if is_more or not before.any():
            seen = f"{evidence.candidate} makes more connections to {refusal}, which were refused and so not measured"
            yield finding("refused", f"{seen}.", Effect.BLOCKS_PASS, seen)
        else:
            yield finding("refused", f"The app was kept from {refusal}.")


def few_full_collections(evidence: Evidence) -> Iterator[Finding]:
    counts = {label: [run.recording.full_collections for run in runs] for label, runs in evidence.groups.items()}
    if evidence.metric.quantity.is_counted or any(None in each for each in counts.values()):
        return
    totals = {label: sum(filter(None, each)) for label, each in counts.items()}
    # With none at all they move neither side, which matters only where the collector is the question.
    is_about_gc = any(each.key.startswith("env-RUBY_GC") for each in differences(evidence.sides))
    if min(totals.values()) < ENOUGH_FULL_COLLECTIONS and (any(totals.values()) or is_about_gc):
        seen = listing(f"{total} in {label}" for label, total in totals.items())
        message = f"The timed requests hold too few full garbage collections to average them: {seen}."
        sway = math.inf if is_about_gc else _share_of_collections(evidence.sides.runs, max(totals.values()))
        yield replace(finding("few_full_collections", message), sway=sway)


def _share_of_collections(runs: Sequence[Run], collections: int) -> float:
    """Return the most of one side's time that so many full collections take, going by the longest pause seen."""
    if not all(has_endpoints(run, GC_TIME) and has_endpoints(run, CPU) for run in runs):
        return math.inf
    longest = max(run.samples[GC_TIME.name].max() for run in runs)
    of_a_side = sum(run.samples[CPU.name].sum() for run in runs) / 2
    return float(collections * longest / of_a_side)


def _recorded(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.round and run.round.recording and not run.recording.round_is_inferred]


def _recordings(runs: Sequence[Run]) -> set[str]:
    return {run.round.recording for run in _recorded(runs) if run.round}
