"""Checks of how much evidence there is."""

from collections.abc import Iterator, Sequence

from rrbstats.analysis.checks.evidence import Evidence
from rrbstats.analysis.outcome import Row
from rrbstats.errors import listing
from rrbstats.runs import having
from rrbstats.runs.estimates import boots_are_units, is_pooled, own_values
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import STARTUP
from rrbstats.runs.units import count
from rrbstats.stats.patterns import is_skewed

ENOUGH_RUNS = 3
ENOUGH_TAIL_SAMPLES = 10
LOPSIDED_RATIO = 3


def too_few_runs(evidence: Evidence) -> Iterator[Finding]:
    metric, groups = evidence.metric, evidence.groups
    counts = {label: len(having(runs, metric.quantity.name)) for label, runs in groups.items()}
    few = listing(f"{label} has {count(runs, 'run')}" for label, runs in counts.items() if runs < ENOUGH_RUNS)
    if not few:
        return
    weakness = "One run supports no verdict" if min(counts.values()) < 2 else "Two runs say little about noise"
    message = f"{few}. {weakness}, however many requests or iterations were timed."
    if any(boots_are_units(runs, Metric(STARTUP)) for runs in groups.values()):
        message = (
            f"{few}. For startup, the boots of a single file stand in for runs, although they share that session's "
            "luck; for anything else one run supports no verdict."
        )
    if any(counts[label] < 2 and not boots_are_units(runs, metric) for label, runs in groups.items()):
        summary = f"{'one run a side' if max(counts.values()) < 2 else 'a side with one run'} supports no verdict"
        yield finding("too_few_runs", message, Effect.WITHHOLDS_VERDICT, summary, scope=f"metric:{metric.name}")
    else:
        yield finding("too_few_runs", message)


def endpoints_as_runs(evidence: Evidence) -> Iterator[Finding]:
    for label, runs in evidence.measured.items():
        boots = [run.part_of for run in runs if run.part_of is not None]
        if len(set(boots)) < len(boots):
            message = (
                f"The {len(runs):,} runs of {label} are the endpoints of {count(len(set(boots)), 'boot')}. "
                "They share its luck, and support no verdict."
            )
            yield finding("endpoints_as_runs", message, summary="the endpoints of one boot are counted as runs")
            return


def unpaired_runs(evidence: Evidence) -> Iterator[Finding]:
    if names := listing((run.name for run in evidence.sides.partnerless), 3):
        yield finding("unpaired_runs", f"Left out for lack of a partner in their round: {names}.")


def unequal_runs(evidence: Evidence) -> Iterator[Finding]:
    """With skewed noise, few runs usually miss the rare extreme ones that many runs hold, and look steadier too."""
    held, metric = evidence.measured, evidence.metric
    if len(held) < 2:
        return
    (label, few), (_, many) = sorted(held.items(), key=lambda group: len(group[1]))
    is_lopsided = 2 <= len(few) <= len(many) / LOPSIDED_RATIO
    if is_lopsided and not is_pooled(many, metric.quantity.name) and is_skewed(own_values(many, metric)):
        yield finding("unequal_runs", f"{label} has {len(few)} runs against {len(many)}, and the noise is skewed.")


def untestable_rows(evidence: Evidence) -> Iterator[Finding]:
    runs = evidence.sides.runs
    if pooled := [row for row in evidence.rows if is_pooled(runs, row.metric.quantity.name)]:
        names = listing(row.name for row in pooled)
        message = f"The file no longer says which run each sample came from, so {names} get no interval."
        found = finding("pooled_samples", message, summary="the file pools these samples over runs")
        yield from evidence.limited_to(lambda quantity: is_pooled(runs, quantity.name), found)
    is_rounded, tied = any(run.resolution for run in runs), []
    for row in evidence.rows:
        # Steady percentiles of rounded times do tie.
        may_tie = row.metric.quantity.may_be_constant or (is_rounded and row.metric.percentile is not None)
        if row.metric != evidence.metric:
            if row.no_spread and not may_tie:
                tied.append(row)
        elif row.metric.is_extreme:
            message = f"{row.name}: {row.untested}."
            yield finding("no_interval", message, summary=row.untested, scope=f"metric:{row.name}")
        elif row.no_spread and not (row.metric.is_failure_rate and row.candidate == 0):
            yield from no_spread([row], Effect.WITHHOLDS_VERDICT)
            return
    yield from no_spread(tied, Effect.INFORMS)


def no_spread(rows: Sequence[Row], effect: Effect) -> Iterator[Finding]:
    for row in rows:
        message = f"{listing(each.name for each in rows)}: {row.untested}, so no test is possible."
        yield finding("no_spread", message, effect, row.untested, scope=f"metric:{row.metric.name}")


def thin_tail(evidence: Evidence) -> Iterator[Finding]:
    thin = {}
    for row in evidence.rows:
        quantity, percent = row.metric.quantity, row.metric.percentile or 0
        if percent not in (0, 50, 100) and (quantity.per_request or row.metric == evidence.metric):
            share = min(percent, 100 - percent) / 100
            samples = min(sum(run.size(quantity.name) for run in runs) for runs in evidence.groups.values())
            if round(samples * share, 6) < ENOUGH_TAIL_SAMPLES:
                thin[row.name] = (samples, round(ENOUGH_TAIL_SAMPLES / share))
    if thin:
        samples, needed = max(thin.values(), key=lambda pair: pair[1])
        message = f"With {samples:,} samples on a side, fewer than {ENOUGH_TAIL_SAMPLES} lie beyond {listing(thin)}."
        remedy = f"Collect {needed:,} a side, or rely on a lower percentile."
        yield from (finding("thin_tail", message, scope=f"metric:{name}", remedy=remedy) for name in thin)
