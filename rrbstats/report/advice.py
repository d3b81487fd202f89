"""Checks, plans and gates as documents."""

from collections.abc import Mapping, Sequence

from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained
from rrbstats.analysis.gate import Ruling, failing, overall_limit
from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.runs_needed import RunsNeeded
from rrbstats.analysis.work import is_judged_by_work
from rrbstats.errors import listing
from rrbstats.report import breakdowns, comparisons, endpoints, outputs, wording, work
from rrbstats.report.acceptance import acceptance
from rrbstats.report.document import Block, Document, Notes, Paragraph, as_details
from rrbstats.report.main_rows import main_rows, sharing_rows
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Caveat, as_caveats
from rrbstats.runs.limits import Limits
from rrbstats.runs.metrics import Metric
from rrbstats.runs.units import count, duration, percent
from rrbstats.stats.power import MOST_RUNS
from rrbstats.stats.sequential import MOST_ROUNDS

_SAID_BY_THE_GATE_ALONE = ("suspect_endpoint", "no_endpoints", "set_rate", "waits_longer")


def check_document(cohorts: Mapping[str, Cohort], metric: Metric, caveats: Sequence[Caveat]) -> Document:
    found = count(len(caveats), "caveat") if caveats else "No caveats"
    examined = listing(f"{label} ({count(len(cohort), 'run')})" for label, cohort in cohorts.items())
    return Document(Paragraph(f"{found} for {metric.noun} in {examined}.", strong=True), Notes(caveats))


def plan_document(plan: RunsNeeded) -> Document:
    runs, low, high = map(_planned, (plan.runs, plan.runs_low, plan.runs_high))
    cost = f"That is at least {duration(plan.seconds)} of machine time for both sides. " if plan.seconds else ""
    if plan.runs > MOST_ROUNDS:
        cost += f"`record` makes at most {MOST_ROUNDS:,}, so aim at a larger change, or make the runs steadier. "
    design = "for runs compared in pairs, round by round" if plan.paired else "for an unpaired comparison"
    return Document(
        Paragraph(
            f"Detecting a {percent(plan.detect)} change in {plan.metric.noun} takes about {runs} runs a side "
            f"({percent(plan.confidence)} interval {low} to {high}).",
            strong=True,
        ),
        Paragraph(
            f"{cost}The present {plan.present_runs} runs a side can show a change of "
            f"{percent(plan.smallest_change)} or more."
        ),
        Paragraph(
            f"This is {design}, with {percent(plan.power)} power and {percent(1 - plan.confidence)} false alarms. "
            f"It rests on a run-to-run noise of {percent(plan.noise)}, measured within {listing(plan.cohorts, 8)}."
        ),
        Paragraph(wording.shorter_runs_advice(plan.shorter_runs)) if plan.shorter_runs else None,
    )


def gate_document(
    ruling: Ruling,
    limits: Limits,
    result: Outcome,
    by_endpoint: EndpointOutcome | None,
    explained: Explained | None,
    full: bool = False,
) -> Document:
    """Return the ruling, what to fix, and then the details."""
    if is_judged_by_work(result):
        return work.gate_document(ruling, limits, result, full)
    limit = overall_limit(result, limits, by_endpoint)
    finding = f"In these runs {wording.headline(result)}."
    if result.sides.design:
        finding += " The interval allows for stopping early."
    headline, cause = _headline(ruling, "its limit" if limits.by_name else percent(limit), result), None
    scopes = {each.scope for each in ruling.reasons if each.code == "regression"}
    failed = [row for row in result.rows[1:] if f"benchmark:{row.name}" in scopes]
    failed = failing(by_endpoint, limits) if by_endpoint else sorted(failed, key=lambda row: -row.loss)
    if failed and ruling.reasons[0].code == "regression":
        beyond = f"beyond the limit of {percent(limits.of(failed[0].name))}"
        headline = f"Failed: {failed[0].metric.noun} regressed {beyond} at {wording.named(failed)}."
    if by_endpoint and failed and ruling.reasons[0].code == "regression":
        cause = Paragraph(text) if (text := breakdowns.other_changes(by_endpoint, failed[0].name)) else None
    elif not explained:
        cause = breakdowns.what_to_fix(result)
    # The other reasons are in the tables or the comparison's own findings, and need no remedy beside the headline.
    of_the_gate = [each for each in ruling.reasons if each.code in _SAID_BY_THE_GATE_ALONE]
    worse = wording.second_sentence(result, only=Verdict.REGRESSED)
    opening = [Paragraph(headline, strong=True), Paragraph(f"{finding} {worse}".rstrip()), cause]
    advice = comparisons.advice(result, ruling.more_runs, "it", limit) if ruling.more_runs else None
    if full:
        everything = outputs.full_document(
            [result], [by_endpoint] if by_endpoint else [], [explained] if explained else []
        )
        return Document(
            *opening, advice, *acceptance(ruling.reasons), Notes(as_caveats(of_the_gate)), *everything.blocks
        )

    notable = [row for row in main_rows(result) if row is result.deciding or row.verdict == Verdict.REGRESSED]
    tables = [
        *(breakdowns.explanation(explained).blocks if explained else []),
        *as_details(*_endpoint_blocks(by_endpoint, limits) if by_endpoint else []),
        *as_details(comparisons.table(result, notable).without_p()),
    ]
    blocking, informing = comparisons.notes_by_weight(result, notable, limit)
    reasons = Notes([*as_caveats(of_the_gate), *blocking.items])
    more = Paragraph("--full, or .full() in Python, has every row, the p-values and the method.")
    return Document(
        *opening, *sharing_rows(tables), advice, *acceptance(ruling.reasons), reasons, *as_details(informing, more)
    )


def _headline(ruling: Ruling, limit: str, result: Outcome) -> str:
    noun = result.deciding.metric.noun
    if not ruling.reasons and result.is_suite:
        return f"Passed: every benchmark rules out a regression in {noun} beyond {limit}."
    if not ruling.reasons:
        return f"Passed: a regression in {noun} beyond {limit} is ruled out."
    first = ruling.reasons[0]
    if first.code == "regression":
        bound = limit if limit == "its limit" else f"the limit of {limit}"
        return f"Failed: {noun} regressed, by an estimate beyond {bound}."
    if first.code == "not_ruled_out" and not first.scope.startswith("benchmark:"):
        return f"Inconclusive: a regression in {noun} beyond {limit} is neither shown nor ruled out."
    return f"{ruling.status.capitalize()}: {first.summary}."


def _endpoint_blocks(found: EndpointOutcome, limits: Limits) -> list[Block | None]:
    failed = failing(found, limits)
    still_open = [row for row in found.rows if row.findings or not row.worst_loss <= limits.of(row.name)]
    limit = "its limit" if limits.by_name else percent(limits.default)
    summary = (
        f"Of {count(len(found.rows), 'endpoint')}, a regression in {found.metric.noun} beyond {limit} is "
        f"shown for {len(failed):,}, ruled out for {len(found.rows) - len(still_open):,}, and open for "
        f"{len(still_open) - len(failed):,}."
    )
    shown = breakdowns.shortlist(
        [row for row in found.rows if row.verdict == Verdict.REGRESSED or row.loss > limits.of(row.name)]
    )
    return [
        Paragraph(summary),
        breakdowns.table(found, shown).without_p() if shown else None,
        endpoints.untested(found),
    ]


def _planned(runs: int) -> str:
    return f"{runs:,}+" if runs >= MOST_RUNS else f"{runs:,}"
