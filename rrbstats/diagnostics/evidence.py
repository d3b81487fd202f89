"""Caveats about how much evidence there is, and what was left out of it."""

from collections.abc import Iterator, Mapping, Sequence

from rrbstats.analysis.doubts import NEARLY_ALL
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.work import MATERIAL_REDIRECT_SHARE, redirect_share
from rrbstats.cohort import Cohort
from rrbstats.errors import listing
from rrbstats.runs import Caveat, Run, having
from rrbstats.runs.estimates import boots_are_units, is_pooled, own_values
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import ERROR_RATE, STARTUP, THROUGHPUT
from rrbstats.runs.units import count
from rrbstats.stats.patterns import is_skewed

ENOUGH_RUNS = 3
ENOUGH_TAIL_SAMPLES = 10
LOPSIDED_RATIO = 3


def loading(cohorts: Sequence[Cohort]) -> Iterator[Caveat]:
    runs = [run for cohort in cohorts for run in cohort]
    skipped = {path: reason for cohort in cohorts for path, reason in cohort.skipped}
    if skipped:
        names = listing((f"{path.name} ({reason})" for path, reason in skipped.items()), 3)
        yield Caveat(
            "skipped_files",
            f"What look like results were left out: {names}. "
            "Find out why: if slow runs crash, those that remain look too good.",
        )
    loaded = {run.path for run in runs}
    originals = {copy: first for cohort in cohorts for copy, first in cohort.duplicates}
    copies = [copy for copy, first in originals.items() if first in loaded]
    if copies:
        names = listing((f"{copy.parent.name}/{copy.name}" for copy in copies), 3)
        yield Caveat("duplicate_runs", f"Copies of a run were counted once: {names}. Delete them to silence this.")
    yield from _found_by_readers(runs)


def _found_by_readers(runs: Sequence[Run]) -> Iterator[Caveat]:
    holders: dict[Caveat, list[str]] = {}
    for run in runs:
        for caveat in run.caveats:
            holders.setdefault(caveat, []).append(run.name)
    for caveat, names in holders.items():
        if len(names) == len(runs):
            yield caveat
        else:
            yield Caveat(caveat.code, f"In {listing(dict.fromkeys(names), 3)}: {caveat.message}")


def failures(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    if not any(run.failures for runs in groups.values() for run in runs):
        return
    seen = []
    for label, runs in groups.items():
        rates = own_values(having(runs, ERROR_RATE.name), Metric(ERROR_RATE))
        if len(rates):
            seen.append(f"{100 * rates.mean():.3g}% in {label}")
    yield Caveat(
        "errors",
        f"There were failures: {listing(seen)}. They are not counted as work done, and a candidate that fails clearly "
        "more often gets no good verdict. Fix their cause and record again.",
    )


def redirects(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    shares = {label: redirect_share(runs) for label, runs in groups.items()}
    most, least = max(shares.values(), default=0), min(shares.values(), default=0)
    # Visitors are redirected all the time, as after every form.
    is_usual = most < NEARLY_ALL and all(run.is_traffic for runs in groups.values() for run in runs)
    if most - (least if is_usual else 0) > MATERIAL_REDIRECT_SHARE:
        yield Caveat(
            "redirects",
            f"Some answers were redirects: {listing(f'{share:.0%} in {label}' for label, share in shares.items())}. "
            "If they lead to a login page or to HTTPS, your pages were not measured: send the headers that the "
            "app expects, or request the final address.",
        )


def few_runs(groups: Mapping[str, Sequence[Run]], metric: Metric) -> Iterator[Caveat]:
    counts = {label: len(having(runs, metric.quantity.name)) for label, runs in groups.items()}
    few = listing(f"{label} has {count(runs, 'run')}" for label, runs in counts.items() if runs < ENOUGH_RUNS)
    advice = f"Record at least {ENOUGH_RUNS} runs a side, and preferably 10."
    startup = Metric(STARTUP)
    boots = any(boots_are_units(runs, startup) for runs in groups.values())
    if boots and (few or metric == startup):
        yield Caveat(
            "too_few_runs",
            f"{few}. For startup, the boots of a single file stand in for runs, although they share that session's "
            f"luck; for anything else one run supports no verdict. {advice}",
        )
    elif few:
        weakness = "One run supports no verdict" if min(counts.values()) < 2 else "Two runs say little about noise"
        yield Caveat("too_few_runs", f"{few}. {weakness}, however many requests or iterations were timed. {advice}")


def of_sides(sides: Sides, deciding: Row) -> Iterator[Caveat]:
    ours = {run.fingerprint for run in sides.a if run.fingerprint}
    shared = ours.intersection(run.fingerprint for run in sides.b)
    if shared:
        yield Caveat(
            "duplicate_runs",
            f"The sides have {len(shared)} of their runs in common, which pulls the change towards zero. "
            "Check the folders or the selection.",
        )
    if sides.partnerless:
        yield Caveat(
            "unpaired_runs",
            f"Left out for lack of a partner in their round: {listing((run.name for run in sides.partnerless), 3)}. "
            "Resume the recording, or compare unpaired to use them.",
        )
    if deciding.no_spread and not deciding.metric.is_failure_rate:
        yield _no_spread([deciding.name])


def lopsided_sides(groups: Mapping[str, Sequence[Run]], metric: Metric) -> Iterator[Caveat]:
    """With skewed noise, few runs usually miss the rare extreme ones that many runs hold, and look steadier too."""
    held = {label: having(runs, metric.quantity.name) for label, runs in groups.items()}
    by_size = sorted(held, key=lambda label: len(held[label]))
    few, many = held[by_size[0]], held[by_size[-1]]
    if not 2 <= len(few) <= len(many) / LOPSIDED_RATIO or is_pooled(many, metric.quantity.name):
        return
    if is_skewed(own_values(many, metric)):
        yield Caveat(
            "unequal_runs",
            f"{by_size[0]} has {len(few)} runs against {len(many)}, and the noise is skewed. Few runs tend to miss the "
            "rare extreme ones, which raises false alarms several times over. Give both sides as many runs.",
        )


def of_rows(result: Outcome) -> Iterator[Caveat]:
    tied = [row for row in result.rows if row.no_spread and not row.metric.quantity.may_be_constant]
    is_rounded = any(run.resolution for run in result.sides.runs)  # Then steady percentiles do tie.
    flat = [row.name for row in tied if not (is_rounded and row.metric.percentile is not None)]
    if flat and not result.deciding.no_spread:
        yield _no_spread(flat)
    pooled = [row.name for row in result.rows if is_pooled(result.sides.runs, row.metric.quantity.name)]
    if pooled:
        yield Caveat(
            "pooled_samples",
            f"The file no longer says which run each sample came from, so {listing(pooled)} get no interval. "
            "Load the runs' own files for those.",
        )
    yield from _thin_tail(result)
    yield from _mixed_result(result)


def unmatched(names: Sequence[str], metric: Metric) -> Iterator[Caveat]:
    if names:
        yield Caveat(
            "unmatched_benchmarks",
            f"Left out of the geometric mean, since a side has no {metric.noun} for them: {listing(names)}. "
            "Find out why: one that crashed may be the real news, and one that measures something else needs --metric.",
        )


def _no_spread(names: Sequence[str]) -> Caveat:
    return Caveat(
        "no_spread",
        f"{listing(names)}: the runs do not vary at all, so no test is possible. "
        "Check that they are separate measurements and that the timer is fine enough.",
    )


def _thin_tail(result: Outcome) -> Iterator[Caveat]:
    thin = {}
    for row in result.rows:
        quantity, percent = row.metric.quantity, row.metric.percentile or 0
        if percent not in (0, 50, 100) and (quantity.per_request or row is result.deciding):
            share = min(percent, 100 - percent) / 100
            samples = min(sum(run.size(quantity.name) for run in side) for side in (result.sides.a, result.sides.b))
            if round(samples * share, 6) < ENOUGH_TAIL_SAMPLES:
                thin[row.name] = (samples, round(ENOUGH_TAIL_SAMPLES / share))
    if thin:
        samples, needed = max(thin.values(), key=lambda pair: pair[1])
        yield Caveat(
            "thin_tail",
            f"With {samples:,} samples on a side, fewer than {ENOUGH_TAIL_SAMPLES} lie beyond {listing(thin)}. "
            f"Collect {needed:,} a side, or rely on a lower percentile.",
        )


def _mixed_result(result: Outcome) -> Iterator[Caveat]:
    throughput = next((row.verdict for row in result.rows if row.metric == Metric(THROUGHPUT)), None)
    tail = [row for row in result.rows if row.metric.quantity.per_request and (row.metric.percentile or 0) >= 90]
    opposed = [row for row in tail if {row.verdict, throughput} == {Verdict.IMPROVED, Verdict.REGRESSED}]
    if opposed:
        yield Caveat(
            "mixed_result",
            f"Throughput {throughput}, but {listing(row.name for row in opposed)} {opposed[0].verdict}. "
            "Decide which matters more to your users, and name it as the metric.",
        )
