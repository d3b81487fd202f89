"""Several cohorts as one ranked table, for a reader with no time for a table each."""

from collections.abc import Sequence

from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.ranking import Place
from rrbstats.errors import listing
from rrbstats.report import wording
from rrbstats.report.comparisons import change_cells, change_header
from rrbstats.report.comparisons import notes as notes_of
from rrbstats.report.document import Document, Notes, Paragraph, Table
from rrbstats.runs.units import amount, percent


def document(results: Sequence[Outcome], places: Sequence[Place]) -> Document:
    first = results[0]
    legend = f"Changes are against {first.baseline.label}. --full, or .full() in Python, gives every metric."
    open_questions = [result for result in results if result.verdict == Verdict.INCONCLUSIVE]
    if open_questions:
        legend = f"{legend} {wording.better_schedule(open_questions[0])}".strip()
    return Document(
        Paragraph(headline(first, places), strong=True),
        table(first, places),
        Paragraph(legend),
        side_effects(results),
        caveats(results),
        Paragraph(wording.method(first)),
    )


def headline(first: Outcome, places: Sequence[Place]) -> str:
    best, noun = places[0], first.deciding.metric.noun
    tied = [place.cohort.label for place in places if place.tied_for_best]
    unranked = [place.cohort.label for place in places if not place.is_ranked]
    if not tied:
        return f"No candidate can be ranked against {best.cohort.label} in {noun}."
    if len(tied) == 1:
        lead = f"Best in {noun}: {best.cohort.label}."
    elif len(tied) == len(places):
        lead = f"These runs do not show which is best in {noun}."
    else:
        lead = f"Tied for best in {noun}: {listing(tied, 6)}."
    if unranked:
        lead += f" Not ranked: {listing(unranked, 6)}."
    if best.outcome is None or len(tied) == len(places):
        return lead
    return f"{lead} {wording.sentence(best.outcome)}"


def table(first: Outcome, places: Sequence[Place]) -> Table:
    metric, like = first.deciding.metric, first.deciding.baseline
    mark = "best" if sum(place.tied_for_best for place in places) == 1 else "tied for best"
    rows = []
    for cohort, outcome, tied_for_best, _ in places:
        label = f"{cohort.label} ({mark})" if tied_for_best else cohort.label
        if outcome is None:
            runs = first.deciding.baseline_runs
            rows.append([label, f"{runs:,}", amount(like, metric.quantity.unit), "", "", "", "baseline"])
            continue
        row = outcome.deciding
        value = amount(row.candidate, metric.quantity.unit, like or row.candidate)
        if row.metric != metric:
            label, value = f"{label} ({row.metric.noun})", amount(row.candidate, row.metric.quantity.unit)
        rows.append([label, f"{row.candidate_runs:,}", value, *change_cells(row)])
    return Table(["cohort", "runs", metric.name, *change_header(first)], rows, "<>>>>><")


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
