"""Several cohorts as one ranked table, for a reader with no time for a table each."""

from collections.abc import Sequence
from dataclasses import replace

from rrbstats.analysis.budgets import UNSEEN_SLOWDOWN, Fit, unseen_share
from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.ranking import Place, Ranking
from rrbstats.errors import listing
from rrbstats.report import breakdowns, main_rows, wording
from rrbstats.report.comparisons import change_cells, change_header, findings_about
from rrbstats.report.comparisons import notes as notes_of
from rrbstats.report.document import Block, Document, Notes, Paragraph, Table
from rrbstats.runs.metrics import Metric
from rrbstats.runs.units import amount, count, percent


def document(ranking: Ranking, most_rows: int | None = None, parts: Sequence[Block] = ()) -> Document:
    results, places = ranking.outcomes, ranking.places
    if most_rows and len(places) > most_rows:
        candidates = [place for place in places if place.outcome][: most_rows - 1]
        places = [place for place in places if place.outcome is None or any(place is each for each in candidates)]
    hidden = f"{count(len(ranking.places) - len(places), 'more cohort')} and " if places is not ranking.places else ""
    legend = f"Changes are against {results[0].baseline.label}. --full, or .full() in Python, has {hidden}every metric."
    open_questions = [result for result in results if result.verdict == Verdict.INCONCLUSIVE]
    if open_questions:
        legend = f"{legend} {wording.better_schedule(open_questions[0])}".strip()
    return Document(
        *overview(ranking, places, most_causes=0 if parts else wording.MOST_NAMED),
        side_effects(ranking),
        *parts,
        caveats(results, [budget.metric for budget in ranking.budgets]),
        Paragraph(legend),
    )


def overview(ranking: Ranking, places: Sequence[Place] = (), *, most_causes: int | None = None) -> list[Block]:
    """Return which is best, which regressed and why, and the table of `places`, which by default are all."""
    regressions, causes = _regressions(ranking)
    sentences = []
    if ranking.winner and len(ranking.tied) < len(ranking.places):
        sentences.append(wording.sentence(ranking.winner, is_picked=True))
    if unranked := [place.cohort.label for place in ranking.places if not place.is_ranked]:
        sentences.append(f"Not ranked: {listing(unranked, 6)}.")
    return Document(
        Paragraph(" ".join([_headline(ranking), *regressions]), strong=True),
        *causes[:most_causes],
        Paragraph(" ".join(sentences)) if sentences else None,
        _table(ranking, places or ranking.places),
        _outside_the_budget(ranking),
        _unseen_boots(ranking),
    ).blocks


def _headline(ranking: Ranking) -> str:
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
    return f"{'Best' if len(tied) == 1 else 'Tied for best'} in {noun}: {listing(tied, 6)}{unless}."


def _regressions(ranking: Ranking) -> tuple[list[str], list[Paragraph]]:
    """Return the sentences that name the candidates that got worse, wholly or in a part, and then the causes."""
    if ranking.budgets:  # The baseline may be out of the running.
        return [], []
    first, whole, in_part, causes = ranking.outcomes[0], [], [], []
    worst_first = sorted(ranking.outcomes, key=lambda each: (each.verdict != Verdict.REGRESSED, -each.deciding.loss))
    for result in worst_first:
        row, label = result.deciding, result.candidate.label
        if cause := breakdowns.what_to_fix(result):
            text = cause.text if cause.text.startswith(f"{label} ") else f"In {label}: {cause.text}"
            causes.append(replace(cause, text=text, strong=False))
        if result.verdict == Verdict.REGRESSED:
            name = label if row.metric == first.deciding.metric else f"{label} ({row.metric.noun})"
            whole.append(replace(row, name=name))
        elif cause:
            in_part.append(label)
    sentences = [f"Regressed against {first.baseline.label}: {wording.named(whole)}."] if whole else []
    if in_part:
        sentences.append(f"A page, query or method regressed in {listing(in_part, wording.MOST_NAMED)}.")
    return sentences, causes


def _table(ranking: Ranking, places: Sequence[Place]) -> Table:
    """Under a budget the baseline may be out of the running, so a verdict against it would only confuse."""
    first = ranking.outcomes[0]
    header = ["cohort", "runs", first.deciding.metric.name, *change_header(first)]
    if not ranking.budgets:
        rows = [[_marked(place, ranking), *_cells(place, first)] for place in places]
        return Table(header, rows, "<>>>>><").without_p()
    metrics = list(ranking.places[0].costs)
    rows = []
    for place in places:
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


def _outside_the_budget(ranking: Ranking) -> Paragraph | None:
    titles = {
        Fit.IN_DOUBT: "In doubt until more runs show whether they meet the budget",
        Fit.EXCLUDED: "Excluded by the budget",
    }
    sentences = [
        f"{title}: {listing(labels, 8)}." for fit, title in titles.items() if (labels := ranking.labels_that(fit))
    ]
    return Paragraph(" ".join(sentences)) if sentences else None


def _unseen_boots(ranking: Ranking) -> Paragraph | None:
    """Say what the runs behind a budget on a tail cannot show."""
    tails = [budget.metric for budget in ranking.budgets if budget.caps_a_tail]
    sizes = [place.costs[metric].units for place in ranking.places if place.fit != Fit.EXCLUDED for metric in tails]
    if not sizes:
        return None
    unseen = unseen_share(min(sizes), ranking.outcomes[0].options.confidence)
    return Paragraph(
        f"{count(min(sizes), 'run')} can miss a slow kind of boot that makes up {unseen:.0%} of all boots. "
        f"To be within the budget, {tails[0].noun} must leave room for those to be {UNSEEN_SLOWDOWN - 1:.0%} slower. "
        "Still slower boots are not ruled out."
    )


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
    stands_out = place.tied_for_best and len(ranking.tied) < len(ranking.places)
    return f"{label} ({_standing(place, ranking)})" if stands_out else label


def _standing(place: Place, ranking: Ranking) -> str:
    if place.tied_for_best:
        return "best" if len(ranking.tied) == 1 else "tied for best"
    return place.fit if place.is_ranked else "not ranked"


def side_effects(ranking: Ranking) -> Paragraph | None:
    """Name the large changes in each other metric: the largest, then those of the best, whose price they are."""
    if ranking.budgets:  # Then the table has the costs.
        return None
    rows = [(result.candidate.label, row) for result in ranking.outcomes for row in main_rows.side_effects(result)]
    changes: dict[str, dict[str, float]] = {}
    for label, row in sorted(rows, key=lambda each: -abs(each[1].change)):
        changes.setdefault(row.metric.noun, {})[label] = row.change
    sentences = []
    for noun, by_label in changes.items():
        largest, *others = by_label
        others.sort(key=lambda label: label != ranking.places[0].cohort.label)
        named = (f"{label} {percent(by_label[label], signed=True)}" for label in (largest, *others))
        sentences.append(f"Large changes in {noun}: {listing(named, 3)}.")
    return Paragraph(" ".join(sentences)) if sentences else None


def caveats(results: Sequence[Outcome], metrics: Sequence[Metric]) -> Notes:
    """Word each kind of finding once, and name the other candidates that have it in other words."""
    wordings: dict[str, dict[str, str]] = {}
    for result in results:
        for code, message in notes_of(result, findings_about(result, metrics)):
            wordings.setdefault(code, {}).setdefault(message, result.candidate.label)
    notes = []
    for code, labels in wordings.items():
        (message, first_label), *others = labels.items()
        also = dict.fromkeys(label for _, label in others if label != first_label)
        if also:
            message += f" Likewise for {listing(also, 8)}."
        notes.append((code, message))
    return Notes(notes)
