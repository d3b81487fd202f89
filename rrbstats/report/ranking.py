"""Several cohorts as one ranked table, for a reader with no time for a table each."""

from collections.abc import Sequence

from rrbstats.analysis.budgets import Fit
from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.ranking import Place, Ranking
from rrbstats.errors import listing
from rrbstats.report import wording
from rrbstats.report.comparisons import change_cells, change_header
from rrbstats.report.comparisons import notes as notes_of
from rrbstats.report.document import Document, Notes, Paragraph, Table
from rrbstats.runs.units import amount, percent


def document(ranking: Ranking) -> Document:
    results = ranking.outcomes
    legend = f"Changes are against {results[0].baseline.label}. --full, or .full() in Python, gives every metric."
    open_questions = [result for result in results if result.verdict == Verdict.INCONCLUSIVE]
    if open_questions:
        legend = f"{legend} {wording.better_schedule(open_questions[0])}".strip()
    return Document(
        Paragraph(headline(ranking), strong=True),
        table(ranking),
        outside_the_budget(ranking),
        Paragraph(legend),
        None if ranking.budgets else side_effects(results),
        caveats(results),
        Paragraph(wording.method(results[0])),
    )


def headline(ranking: Ranking) -> str:
    first, tied = ranking.outcomes[0], ranking.tied
    noun, budget = first.deciding.metric.noun, " and ".join(each.text for each in ranking.budgets)
    if not ranking.labels_that(Fit.WITHIN):
        return f"No cohort is {'shown to be ' if ranking.labels_that(Fit.IN_DOUBT) else ''}within {budget}."
    if budget:
        noun += f" within {budget}"
    if not tied:
        return f"No candidate can be ranked against {first.baseline.label} in {noun}."
    if len(tied) == len(ranking.places):
        return f"These runs do not show which is best in {noun}."
    rivals = listing(ranking.doubtful_rivals, 3)
    unless = f", unless the better {rivals} meets the budget too" if rivals else ""
    sentences = [f"{'Best' if len(tied) == 1 else 'Tied for best'} in {noun}: {listing(tied, 6)}{unless}."]
    if unranked := [place.cohort.label for place in ranking.places if not place.is_ranked]:
        sentences.append(f"Not ranked: {listing(unranked, 6)}.")
    if ranking.winner:
        sentences.append(wording.sentence(ranking.winner, is_picked=True))
    return " ".join(sentences)


def table(ranking: Ranking) -> Table:
    """Under a budget the baseline may be out of the running, so a verdict against it would only confuse."""
    first = ranking.outcomes[0]
    header = ["cohort", "runs", first.deciding.metric.name, *change_header(first)]
    if not ranking.budgets:
        rows = [[_marked(place, ranking), *_cells(place, first)] for place in ranking.places]
        return Table(header, rows, "<>>>>><")
    metrics = list(ranking.places[0].costs)
    rows = []
    for place in ranking.places:
        costs = [amount(place.costs[metric].value, metric.quantity.unit) for metric in metrics]
        rows.append(
            [
                place.cohort.label if place.is_ranked else _marked(place, ranking),
                *_cells(place, first)[:4],
                *costs,
                _standing(place, ranking),
            ]
        )
    header = [*header[:5], *(metric.name for metric in metrics), "standing"]
    return Table(header, rows, "<" + ">" * (len(header) - 2) + "<")


def outside_the_budget(ranking: Ranking) -> Paragraph | None:
    sentences = []
    if in_doubt := ranking.labels_that(Fit.IN_DOUBT):
        sentences.append(f"In doubt until more runs show whether they meet the budget: {listing(in_doubt, 8)}.")
    if excluded := ranking.labels_that(Fit.EXCLUDED):
        sentences.append(f"Excluded by the budget: {listing(excluded, 8)}.")
    return Paragraph(" ".join(sentences)) if sentences else None


def _cells(place: Place, first: Outcome) -> list[str]:
    unit, like = first.deciding.metric.quantity.unit, first.deciding.baseline
    if place.outcome is None:
        return [f"{first.deciding.baseline_runs:,}", amount(like, unit), "", "", "", "baseline"]
    row = place.outcome.deciding
    value = amount(row.candidate, unit, like or row.candidate)
    if row.metric != first.deciding.metric:
        value = amount(row.candidate, row.metric.quantity.unit)
    return [f"{row.candidate_runs:,}", value, *change_cells(row)]


def _marked(place: Place, ranking: Ranking) -> str:
    label = place.cohort.label
    if place.outcome and place.outcome.deciding.metric != ranking.outcomes[0].deciding.metric:
        return f"{label} ({place.outcome.deciding.metric.noun})"
    return f"{label} ({_standing(place, ranking)})" if place.tied_for_best else label


def _standing(place: Place, ranking: Ranking) -> str:
    if place.tied_for_best:
        return "best" if len(ranking.tied) == 1 else "tied for best"
    return place.fit if place.is_ranked else "not ranked"


def side_effects(results: Sequence[Outcome]) -> Paragraph | None:
    changes: dict[str, list[str]] = {}
    for result in results:
        for row in wording.side_effects(result):
            change = f"{result.candidate.label} {percent(row.change, signed=True)}"
            changes.setdefault(row.metric.noun, []).append(change)
    if not changes:
        return None
    return Paragraph(" ".join(f"Large changes in {noun}: {listing(each, 8)}." for noun, each in changes.items()))


def caveats(results: Sequence[Outcome]) -> Notes:
    """Word each kind of caveat once, and name the other candidates that have it in other words."""
    wordings: dict[str, dict[str, str]] = {}
    for result in results:
        for code, message in notes_of(result):
            wordings.setdefault(code, {}).setdefault(message, result.candidate.label)
    notes = []
    for code, labels in wordings.items():
        (message, first_label), *others = labels.items()
        also = dict.fromkeys(label for _, label in others if label != first_label)
        if also:
            message += f" Likewise for {listing(also, 8)}."
        notes.append((code, message))
    return Notes(notes)
