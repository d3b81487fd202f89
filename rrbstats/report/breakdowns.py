"""Queries and methods as documents, and the explanation that is drawn from them."""

from collections import Counter
from collections.abc import Sequence

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained, explain, standing_out
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.report import comparisons, wording
from rrbstats.report.document import MOST_ROWS, Block, Document, Paragraph, Table, as_details, one_line
from rrbstats.runs import Run
from rrbstats.runs.shapes import short_shape
from rrbstats.runs.units import amount, percent

LARGEST_SHARE = 2.5
_PLURALS = {"endpoint": "endpoints", "query": "queries", "method": "methods"}
_ODD_SHARES = (
    "A share is a part of the total change. Where parts move opposite ways, it can exceed 100% or be negative."
)


def shortlist(rows: Sequence[Row], most: int = MOST_ROWS) -> list[Row]:
    """Keep the rows that changed, then the worst of the others, in their order."""
    by_interest = sorted(rows, key=lambda row: row.verdict not in CHANGED)
    kept = {row.name for row in by_interest[:most]}
    return [row for row in rows if row.name in kept]


def short_name(found: BreakdownOutcome, name: str) -> str:
    """A name stays whole if another row that changed would read the same."""
    short = _shortened(found.kind, name)
    others = (row.name for row in found.rows if row.verdict in CHANGED and row.name != name)
    return name if any(_shortened(found.kind, other) == short for other in others) else short


def _shortened(kind: str, name: str) -> str:
    if kind == "method":
        return name.partition(" (")[0] or name
    return short_shape(name) if kind == "query" else name


def table(found: BreakdownOutcome, rows: Sequence[Row]) -> Table:
    header = [found.kind, *comparisons.side_headings(found.overall), *comparisons.change_header(found.overall)]
    cells = [
        [short_name(found, row.name), *comparisons.value_cells(row), *comparisons.change_cells(row)] for row in rows
    ]
    align, note = "<>>>>><", ""
    # Shares of a total that is only noise would be large, and mean nothing.
    of_the_changed = sum(found.shares[row.name] for row in found.rows if row.verdict in CHANGED)
    shares = [round(found.shares[row.name], 2) + 0 for row in rows]
    if 0 < of_the_changed <= LARGEST_SHARE and all(abs(share) <= LARGEST_SHARE for share in shares):
        header, align = [*header, "share"], align + ">"
        for share, line in zip(shares, cells, strict=True):
            line.append(percent(share))
        if not all(0 <= share <= 1 for share in shares):
            note = _ODD_SHARES
    if found.sources:
        header, align = [*header, "source"], align + "<"
        for row, line in zip(rows, cells, strict=True):
            line.append(found.sources[row.name])
    return Table(header, cells, align, note)


def document(found: BreakdownOutcome) -> Document:
    among, changed = f"{len(found.rows):,} {_PLURALS[found.kind]}", standing_out(found)
    headline = f"Of {among}, none shows a clear change."
    if changed:
        headline = _sentence(found, changed[0], found.overall.candidate.label)
    rows = shortlist(found.rows)
    return Document(
        Paragraph(headline, strong=True, code=[short_name(found, row.name) for row in changed]),
        table(found, rows).without_p() if rows else None,
        Paragraph(f"Values are {found.noun}. to_frame() has all {among}."),
    )


def explanation(explained: Explained, *, full: bool = False) -> Document:
    lacking = _not_looked_at(explained)
    blocks: list[Block] = []
    for found in explained.tables.values():
        if rows := standing_out(found):
            blocks += [
                Paragraph(f"{found.noun[0].upper()}{found.noun[1:]}, by {found.kind}:"),
                table(found, rows) if full else table(found, rows).without_p(),
            ]
    if lacking:
        blocks.append(Paragraph(f"Not looked at: {'; '.join(lacking)}."))
    return Document(answer_paragraph(explained), *(blocks if full else as_details(*blocks)))


def _not_looked_at(explained: Explained) -> list[str]:
    """Say which tables are missing. An experiment's keys are advised only for runs that they would help."""
    runs = explained.overall.sides.runs
    reasons = [] if explained.pages else ["the files do not say which page each request went to"]
    lacking = [name for name in ("queries", "methods") if name not in explained.tables]
    if lacking and not all(_are_recorded_requests(run) for run in runs):
        return [*reasons, f"these runs hold no {' or '.join(lacking)}"]
    if "queries" in lacking:
        has_ruby_stats = all(run.gc_stats for run in runs)
        reasons.append(
            "no queries of Active Record were recorded"
            if has_ruby_stats
            else "queries need ruby_stats = true and Active Record"
        )
    if "methods" in lacking:
        reasons.append("methods need profile = true")
    return reasons


def _are_recorded_requests(run: Run) -> bool:
    """Only the recorder gives a run both a variant and a round."""
    return {"variant", "round"} <= run.settings.keys() and bool(run.thread_sizes)


def answer_paragraph(explained: Explained) -> Paragraph:
    names = [short_name(found, row.name) for found, row in explained.causes]
    return Paragraph(answer(explained), strong=True, code=names)


def what_to_fix(result: Outcome) -> Paragraph | None:
    """Name the page that got slower and its cause, if the runs show one, though nobody asked for an explanation."""
    explained = explain(result)
    has_answer = explained.verdict == Verdict.REGRESSED and (standing_out(explained.pages) or explained.causes)
    return answer_paragraph(explained) if has_answer else None


def answer(explained: Explained) -> str:
    """Name the page, then its causes."""
    pages = explained.page_counts or explained.pages
    sentences = [_page_sentence(row) for row in standing_out(pages, explained.verdict)[:1]]
    alike = sum(row.verdict == explained.verdict for row in pages.rows) if pages and sentences else 0
    if alike > 1 and not explained.causes:  # Without a cause, the first page may be no more at fault.
        sentences.append(f"It is one of {alike} pages that {explained.verdict}.")
    for found, row in explained.causes:
        subject = explained.overall.candidate.label
        if found is explained.of_the_page:
            subject = "It" if sentences else str(explained.page)
        sentences.append(_sentence(found, row, subject))
    if explained.causes:
        return " ".join(sentences)
    if sentences and isinstance(pages, EndpointOutcome):
        sentences += filter(None, [other_changes(pages, str(explained.page), "It")])
    tables = explained.tables.values()
    with_a_change = {found.kind for found in tables if standing_out(found)}
    looked_at = [found.kind for found in tables if found.kind not in with_a_change]
    if not looked_at:
        return " ".join(sentences) or "These runs cannot be broken down."
    *others, last = dict.fromkeys(kind.replace("endpoint", "page") for kind in looked_at)
    return " ".join([*sentences, f"No {', '.join(others) + ' or ' if others else ''}{last} stands out."])


def other_changes(found: EndpointOutcome, page: str, subject: str = "") -> str:
    """Say what else changed at a page, which may be the cause."""
    rows = [row for row in found.other_changes if row.name == page and not row.metric.quantity.is_detail]
    return f"{subject or page} also {wording.in_a_row(list(map(wording.change_in_words, rows)))}." if rows else ""


def folded_stacks(runs: Sequence[Run]) -> str:
    """Return the format that speedscope and flamegraph.pl read: frames joined by semicolons, then their samples."""
    samples: Counter[str] = Counter()
    for run in runs:
        for frames, count in run.profile.stacks:
            samples[";".join(one_line(frame.name).replace(";", ",") for frame in frames)] += count
    return "".join(f"{stack} {count}\n" for stack, count in sorted(samples.items()))


def _page_sentence(row: Row) -> str:
    if row.metric.quantity.is_speed and row.baseline:
        return f"{row.name} is {percent(round(abs(row.change), 3))} {'slower' if row.loss > 0 else 'faster'}."
    return f"{row.name} {wording.change_in_words(row)}."


def _sentence(found: BreakdownOutcome, row: Row, subject: str) -> str:
    name, source = short_name(found, row.name), found.sources[row.name]
    way = "up" if row.difference > 0 else "down"
    if found.kind == "method" and row.metric.quantity.is_counted:
        seen = f"allocates {row.candidate:,.0f} objects a request in `{name}`, {way} from {row.baseline:,.0f}"
    elif row.metric.quantity.is_counted:
        often = "once" if round(row.candidate, 2) == 1 else f"{row.candidate:,.4g} times"
        seen = f"runs `{name}` {often} a request, {way} from {row.baseline:.3g}"
    else:
        before, after = (amount(value, "s", value or abs(row.difference)) for value in (row.baseline, row.candidate))
        seen = f"spends {after} a request in `{name}`, {way} from {before}"
    return f"{subject} {seen}{f', from {source}' if source else ''}."
