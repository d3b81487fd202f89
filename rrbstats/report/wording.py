"""A comparison in words: the answer, what to do next, and the method."""

import math
from collections.abc import Sequence

from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.run_length import ShorterRuns
from rrbstats.analysis.runs_needed import resuming_would_help
from rrbstats.errors import listing
from rrbstats.report.main_rows import side_effects
from rrbstats.runs.units import amount, count, percent
from rrbstats.stats.sequential import MOST_ROUNDS

MOST_NAMED = 3


def sentence(result: Outcome, *, is_picked: bool = False) -> str:
    """`is_picked` says that it is the best of its candidates, and that its interval allows for that."""
    row, evidence = result.deciding, _evidence(result)
    if is_picked and result.candidates > 1:
        evidence += f"; the interval allows for picking the best of {result.candidates + 1}"
    if has_no_failures(row):
        return f"Neither {result.baseline.label} nor {result.candidate.label} has failures ({evidence})."
    if row.verdict in (Verdict.IMPROVED, Verdict.REGRESSED):
        return f"{_claim(result)} ({evidence})."
    if row.verdict == Verdict.EQUIVALENT:
        within = f"is within {percent(result.options.margin)} of {result.baseline.label} in {row.metric.noun}"
        return f"{result.candidate.label} {within}, at {percent(row.change, signed=True)} ({evidence})."
    if reason := why_withheld(row):  # The interval would seem to be that of the reason if it came last.
        return f"Inconclusive: in these runs {_claim(result)} ({evidence}), but {reason}."
    return f"Inconclusive: in these runs {_claim(result)}, but {_doubt(result)} ({evidence})."


def second_sentence(result: Outcome, only: Verdict | None = None) -> str:
    """Name what the answer leaves out: the benchmarks of a suite that regressed, or large changes in other metrics."""
    if result.is_suite:
        benchmarks = result.rows[1:]
        worse = sorted((row for row in benchmarks if row.verdict == Verdict.REGRESSED), key=lambda row: -row.loss)
        return f"Of {count(len(benchmarks), 'benchmark')}, {len(worse):,} regressed ({named(worse)})." if worse else ""
    changes = [change_in_words(row) for row in side_effects(result) if only in (None, row.verdict)]
    return f"It also {in_a_row(changes)}." if changes else ""


def named(rows: Sequence[Row]) -> str:
    return listing(map(_with_its_change, rows), MOST_NAMED)


def _with_its_change(row: Row) -> str:
    if row.baseline == 0:
        return f"{row.name} from 0 to {amount(row.candidate, row.metric.quantity.unit)}"
    return f"{row.name} {percent(row.change, signed=True)}"


def in_a_row(phrases: list[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def has_no_failures(row: Row) -> bool:
    return row.metric.is_failure_rate and row.baseline == row.candidate == 0


def is_exact(row: Row) -> bool:
    return row.metric.quantity.is_counted and row.difference_low == row.difference_high


def next_step(result: Outcome, more_runs: int, what: str, limit: float | None = None) -> str:
    """Say how to settle an inconclusive comparison or, given its `limit`, an inconclusive gate."""
    total = min(result.deciding.baseline_runs, result.deciding.candidate_runs) + more_runs
    if total > MOST_ROUNDS:
        remedy = "a wider margin" if limit is None else "a wider limit"
        return (
            f"If the change seen so far is the true one, even {MOST_ROUNDS:,} runs a side would probably not settle "
            f"{what}. It takes steadier runs, or {remedy}."
        )
    design = result.sides.design
    if design and total <= design.max_rounds and resuming_would_help(result, limit):
        how = "Resume the recording."
    elif design and limit is not None:
        # `pr` prints this too, so it names only the options that `pr` shares with `record`.
        how = f"Record afresh in a new --out, with --max-regression {percent(limit)} and --runs {total} or more."
    else:
        how = f"Record all {total:,} afresh: topping up after a look raises the false alarms."
    more = f"{count(more_runs, 'more run')} a side"
    return f"About {more} would probably settle {what}, if the change seen so far is the true one. {how}"


def why_withheld(row: Row) -> str:
    """Say why a row has no verdict whatever its test says, if there is such a reason."""
    if row.fails_more and not row.obstacle:
        return "it also fails more often"
    return row.obstacle


def shorter_runs_advice(shorter: ShorterRuns | None) -> str:
    if shorter is None:
        return ""
    return (
        f"About {shorter.boots_share:.0%} of the noise is each boot's own luck, which longer runs do not average out. "
        f"More rounds of `requests = {shorter.requests}` would be as precise in {shorter.saving:.0%} less time."
    )


def better_schedule(result: Outcome) -> str:
    """Point a result that the machine's noise left open to the schedules that cancel it."""
    row = result.deciding
    is_of_rounds = all(run.round and not run.recording.round_is_inferred for run in result.sides.runs)
    is_shared = any(run.schedule.shares_the_machine for run in result.sides.runs)
    if is_shared or not is_of_rounds or why_withheld(row) or not row.metric.quantity.is_speed:
        return ""
    return 'On a noisy machine, schedule = "turns" or "duet" in the experiment gives far narrower intervals.'


def headline(result: Outcome) -> str:
    """Return the change and its evidence, with no verdict."""
    return f"{_claim(result)} ({_evidence(result, is_claim=True)})"


def method(result: Outcome) -> str:
    options, design = result.options, result.sides.design
    test, units = "Welch's t-test over runs", "runs"
    if result.paired:
        test, units = "a paired t-test over rounds", "rounds"
    bootstrap = f"{options.resamples:,} bootstrap resamples of whole {units}"
    means = f"{test}, with Fieller's interval" if options.interval == "fieller" else bootstrap
    parts = [f"Means: {means}."]
    if result.sides.shared_the_machine:
        parts = [
            f"Schedule {result.sides.a[0].schedule}: a t-test on the log of each round's ratio, for percentiles too. "
            "The values are geometric means over rounds."
        ]
    elif any(row.metric.percentile is not None for row in result.rows):
        parts.append(f"Percentiles: {bootstrap}.")
    if any(row.metric.quantity.is_printed for row in result.rows):
        parts.append("Request times are the figures printed for each run, compared run by run; no requests are pooled.")
    if any(run.resolution >= 0.001 for run in result.sides.runs):
        parts.append("Times are whole milliseconds: a percentile is interpolated, or its interval allows for that.")
    if any(run.origin.is_window for run in result.sides.runs):
        parts.append("The variance over windows allows for neighbours being alike.")
    if result.sides.at_one_mix is not result.sides:
        parts.append("The runs' mixes of endpoints differ, so requests are weighted to the baseline's mix.")
    if result.by_pass:
        parts.append("Overall: one geometric mean a pass (a file or a round), since its benchmarks share its luck.")
    elif result.is_suite:
        parts.append(
            "Overall: the runs do not form several whole passes a side, so the interval allows for any correlation "
            "between benchmarks, but not for the luck of a whole file. Several files a side cover that too."
        )
    if design:
        level = result.sides.level(1 - options.confidence)
        parts.append(
            f"Recording could stop after any round up to {design.max_rounds}, so intervals and p-values allow for "
            f"those looks (Lan-DeMets error spending; this look's level is {level:.2g})."
        )
    correction = "Bonferroni" if design else "Holm"
    verdict = f"The verdict is that of {result.deciding.name}"
    if result.candidates > 1:
        verdict += f", {correction}-corrected for {result.candidates} candidates"
    if len(result.rows) > 1:
        verdict += f"; p in the other rows is {correction}-corrected for their number"
    parts.append(f"{verdict}.")
    parts.append(f"Change is candidate / baseline - 1; equivalent means within {percent(options.margin)}.")
    return " ".join(parts)


def interval(row: Row) -> str:
    if has_no_failures(row):
        return "none"
    if row.candidate and not row.baseline:
        return ""
    if math.isnan(row.change_low):
        return "no spread" if row.no_spread else "none"
    if is_exact(row):
        return "exact"
    return f"{percent(row.change_low, signed=True)} to {percent(row.change_high, signed=True)}"


def _claim(result: Outcome) -> str:
    row, a, b = result.deciding, result.baseline.label, result.candidate.label
    metric = row.metric
    if row.baseline == row.candidate:
        return f"{b} and {a} have the same {metric.noun}"
    if math.isnan(row.change):
        return f"{metric.noun} rose from 0 in {a} to {amount(row.candidate, metric.quantity.unit)} in {b}"
    claim = f"{b} {change_in_words(row)} than {a}"
    if metric.phrase.with_speed and row.candidate and abs(row.change) >= 0.01:
        claim += f", {_factor(row.baseline / row.candidate)} times the speed"
    return claim


def change_in_words(row: Row) -> str:
    phrase = row.metric.phrase
    if math.isnan(row.change):
        return f"goes from 0 to {amount(row.candidate, row.metric.quantity.unit)} in {row.metric.noun}"
    direction = phrase.up if row.change > 0 else phrase.down
    return f"{phrase.verb} {percent(abs(row.change))} {direction} {phrase.what}"


def _factor(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:.1f}"
    if ratio >= 0.1:
        return f"{ratio:.2f}"
    return f"{ratio:.4f}"


def _doubt(result: Outcome) -> str:
    row = result.deciding
    if row.p_value < result.sides.level(1 - result.options.confidence):
        return f"among {result.candidates} candidates that could be chance"
    if row.difference == 0:
        return "a difference is not ruled out"
    return "that could be chance"


def span_in_words(row: Row) -> str:
    """Word an interval that follows "4.8% fewer". Signs would there mean the opposite of what they seem to."""
    phrase, low, high = row.metric.phrase, row.change_low, row.change_high
    if low * high >= 0:
        return " to ".join(map(percent, sorted([abs(low), abs(high)])))
    above = f"{percent(high)} {phrase.up}" if math.isfinite(high) else percent(high)
    return f"{percent(abs(low))} {phrase.down} to {above}"


def _evidence(result: Outcome, *, is_claim: bool = False) -> str:
    row, parts = result.deciding, []
    has_no_direction = row.baseline == row.candidate or (row.verdict == Verdict.EQUIVALENT and not is_claim)
    if is_exact(row):
        parts.append("the same in every run")
    elif not math.isnan(row.change_low):
        span = interval(row) if has_no_direction else span_in_words(row)
        parts.append(f"{percent(result.options.confidence)} interval {span}")
    if row.metric.quantity.per_request and not result.is_suite and result.sides.at_one_mix is not result.sides:
        parts.append("at the baseline's mix of endpoints")
    if result.is_suite:
        parts.append(f"geometric mean of {count(len(result.rows) - 1, 'benchmark')}")
    elif row.baseline_runs == row.candidate_runs:
        each = f"{count(row.baseline_runs, 'run')} each"
        parts.append(f"{each}, paired" if result.paired else each)
    else:
        parts.append(f"{count(row.candidate_runs, 'run')} against {row.baseline_runs:,}")
    return "; ".join(parts)
