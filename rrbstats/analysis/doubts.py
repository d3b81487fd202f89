"""What keeps a change from passing a gate, whatever its interval: no evidence that the same work was done."""

from collections.abc import Iterator

from rrbstats.analysis.answers import unlike_answers, unrouted_shares
from rrbstats.analysis.mix import unequal_mix
from rrbstats.analysis.outcome import Outcome
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.rows import MATERIAL_ERROR_RISE
from rrbstats.analysis.sharing import MATERIAL_BACKGROUND, background_share, waits_more
from rrbstats.analysis.suites import by_benchmark
from rrbstats.analysis.work import share_without_a_page, unexplained_counts
from rrbstats.errors import listing
from rrbstats.runs import having
from rrbstats.runs.estimates import own_values
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.runs.run import quantities_of

NEARLY_ALL = 0.8


def doubts(outcome: Outcome) -> Iterator[str]:
    """Yield each reason, the weightiest first."""
    yield from _failures(outcome)
    yield from _missing_runs(outcome)
    if outcome.is_suite:
        yield from _lost_benchmarks(outcome)
    row = outcome.deciding
    never_fails = row.metric.is_failure_rate and row.no_spread and row.candidate == 0
    if row.metric.is_failure_rate and outcome.options.metric is None and _both_have_speed(outcome):
        yield "the sides have no measure of speed in common"
    if row.obstacle and not never_fails:
        yield row.obstacle
    if not row.metric.quantity.per_boot:
        yield from _other_work(outcome)
    if row.metric.quantity.is_cpu_time:
        yield from _unseen_by_cpu_time(outcome)


def _both_have_speed(outcome: Outcome) -> bool:
    sides = (outcome.baseline, outcome.candidate)
    return all(any(quantity.is_speed for quantity in quantities_of(side.runs)) for side in sides)


def _failures(outcome: Outcome) -> Iterator[str]:
    baseline, candidate = outcome.baseline, outcome.candidate
    if outcome.deciding.fails_more:
        yield f"{candidate.label} may fail more often"
    rates = own_values(having(candidate.runs, ERROR_RATE.name), Metric(ERROR_RATE))
    if ERROR_RATE.name not in baseline.quantities and len(rates) and rates.mean() > MATERIAL_ERROR_RISE:
        yield f"{candidate.label} has failures, and the files of {baseline.label} do not say whether it had any"


def _missing_runs(outcome: Outcome) -> Iterator[str]:
    skipped = dict([*outcome.baseline.skipped, *outcome.candidate.skipped])
    if skipped:
        yield f"files that look like results were left out: {listing((path.name for path in skipped), 3)}"
    metric = outcome.deciding.metric
    for run in (*outcome.baseline, *outcome.candidate):
        if any(caveat.code == "missing_requests" for caveat in run.caveats):
            yield f"{run.name} does not hold all of its requests"
        # The shortest runs are those that a coarse clock leaves without throughput, so the rest are no fair sample.
        if metric.quantity.name not in run.samples and any(caveat.code == "coarse_clock" for caveat in run.caveats):
            yield f"{run.name} has no {metric.noun}, its clock being too coarse"
    ours = {(run.path.resolve(), run.fingerprint) for run in outcome.baseline if run.path and run.fingerprint}
    if any((run.path.resolve(), run.fingerprint) in ours for run in outcome.candidate if run.path):
        yield "the same runs are on both sides"


def _lost_benchmarks(outcome: Outcome) -> Iterator[str]:
    ours, theirs = by_benchmark(outcome.baseline), by_benchmark(outcome.candidate)
    lost = sorted(ours.keys() - theirs.keys())
    if lost:
        yield f"{outcome.candidate.label} lacks {listing(lost, 8)}"
    metric = outcome.deciding.metric
    for name in outcome.unmatched:
        before = own_values(having(ours.get(name, []), metric.quantity.name), metric)
        after = own_values(having(theirs.get(name, []), metric.quantity.name), metric)
        stays_at_zero = len(after) > 0 and not before.any() and not after.any()
        if len(before) and not stays_at_zero:
            yield f"the {metric.noun} of {name} could not be compared"


def _unseen_by_cpu_time(outcome: Outcome) -> Iterator[str]:
    sides = outcome.sides
    if waits_more(sides.b, sides.a):
        yield f"{outcome.candidate.label} waits longer, which CPU time does not see"
    if background_share(sides.a) > MATERIAL_BACKGROUND:
        yield f"background work inflates the CPU time of {outcome.baseline.label}"


def _other_work(outcome: Outcome) -> Iterator[str]:
    for cohort in (outcome.candidate, outcome.baseline):
        if share_without_a_page(cohort.runs) >= NEARLY_ALL:
            yield f"nearly all answers of {cohort.label} are redirects or failures, so its pages were not measured"
    parts = [outcome.sides]
    if outcome.is_suite:
        ours, theirs = by_benchmark(outcome.baseline), by_benchmark(outcome.candidate)
        parts = [Sides(ours[name], theirs[name]) for name in ours if name in theirs]
    for sides in parts:
        if counts := unexplained_counts(sides.a, sides.b):
            yield f"the runs did unequal work, with {counts}"
    if unrouted_shares(outcome.sides):
        yield f"more requests of {outcome.candidate.label} never reach a controller"
    yield from map(str, unlike_answers(outcome.sides))
    mix = unequal_mix(outcome.sides, outcome.deciding.metric.quantity)
    if mix and mix.hides_a_loss:
        yield f"the mix of endpoints flatters {outcome.candidate.label}"
