"""Queries and methods as documents, and the explanation that is drawn from them."""

import re
from collections import Counter
from collections.abc import Sequence

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome
from rrbstats.analysis.explanation import Explained, standing_out
from rrbstats.analysis.outcome import Row
from rrbstats.report import comparisons, wording
from rrbstats.report.document import Block, Document, Paragraph, Table, one_line
from rrbstats.runs import Run
from rrbstats.runs.units import amount, percent

MOST_ROWS = 25
LARGEST_SHARE = 2.5
LONGEST_NAME = 90
_PLURALS = {"endpoint": "endpoints", "query": "queries", "method": "methods"}
_NOT_RECORDED = {
    "pages": "the files do not say which page each request went to",
    "queries": "queries need ruby_stats = true and Active Record",
    "methods": "methods need profile = true",
}


def shortlist(rows: Sequence[Row]) -> list[Row]:
    """Keep the rows that changed, then the worst of the others, in their order."""
    by_interest = sorted(rows, key=lambda row: row.verdict not in CHANGED)
    kept = {row.name for row in by_interest[:MOST_ROWS]}
    return [row for row in rows if row.name in kept]


def short_name(found: BreakdownOutcome, name: str) -> str:
    """A name stays whole if another row that changed would read the same."""
    short = _shortened(found.kind, name)
    others = (row.name for row in found.rows if row.verdict in CHANGED and row.name != name)
    return name if any(_shortened(found.kind, other) == short for other in others) else short


def _shortened(kind: str, name: str) -> str:
    """A query is known by its table and its conditions, so its list of columns and its quotes can go."""
    if kind == "method":
        return name.partition(" (")[0] or name
    if kind == "query":
        name = re.sub(r"^SELECT (?!COUNT|1 ).+? FROM", "SELECT … FROM", re.sub(r'["`]', "", name), count=1)
        if (table := re.search(r" FROM (\w+)", name)) and " JOIN " not in name:
            name = name.replace(f"{table[1]}.", "")
        return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
    return name


def table(found: BreakdownOutcome, rows: Sequence[Row]) -> Table:
    header = [found.kind, *comparisons.side_headings(found.overall), *comparisons.change_header(found.overall)]
    cells = [
        [short_name(found, row.name), *comparisons.value_cells(row), *comparisons.change_cells(row)] for row in rows
    ]
    align = "<>>>>><"
    # Shares of a total that is only noise would be large, and mean nothing.
    of_the_changed = sum(found.shares[row.name] for row in found.rows if row.verdict in CHANGED)
    if 0 < of_the_changed <= LARGEST_SHARE:
        header, align = [*header, "share"], align + ">"
        for row, line in zip(rows, cells, strict=True):
            line.append(percent(round(found.shares[row.name], 2) + 0))
    if found.sources:
        header, align = [*header, "source"], align + "<"
        for row, line in zip(rows, cells, strict=True):
            line.append(found.sources[row.name])
    return Table(header, cells, align)


def document(found: BreakdownOutcome) -> Document:
    among, changed = f"{len(found.rows):,} {_PLURALS[found.kind]}", standing_out(found)
    headline = f"Of {among}, none shows a clear change."
    if changed:
        headline = _sentence(found, changed[0], found.overall.candidate.label)
    rows = shortlist(found.rows)
    return Document(
        Paragraph(headline, strong=True),
        table(found, rows) if rows else None,
        Paragraph(
            f"Values are {found.metric.noun} a request. Each of the {among} is tested over whole runs, and p is "
            "corrected for their number. to_frame() has them all."
        ),
    )


def explanation(explained: Explained) -> Document:
    lacking = [reason for name, reason in _NOT_RECORDED.items() if name not in explained.tables]
    blocks: list[Block | None] = [Paragraph(answer(explained), strong=True)]
    for found in explained.tables.values():
        if rows := standing_out(found):
            blocks += [
                Paragraph(f"{found.metric.noun[0].upper()}{found.metric.noun[1:]} a request, by {found.kind}:"),
                table(found, rows),
            ]
    return Document(*blocks, Paragraph(f"Not looked at: {'; '.join(lacking)}.") if lacking else None)


def answer(explained: Explained) -> str:
    """Name the page, then its causes."""
    sentences = [_page_sentence(row) for row in standing_out(explained.pages, explained.verdict)[:1]]
    for found, row in explained.causes:
        subject = explained.overall.candidate.label
        if found is explained.of_the_page:
            subject = "It" if sentences else str(explained.page)
        sentences.append(_sentence(found, row, subject))
    if explained.causes:
        return " ".join(sentences)
    looked_at = [found.kind for found in explained.tables.values() if not standing_out(found)]
    if not looked_at:
        return " ".join(sentences) or "These runs cannot be broken down."
    *others, last = dict.fromkeys(kind.replace("endpoint", "page") for kind in looked_at)
    return " ".join([*sentences, f"No {', '.join(others) + ' or ' if others else ''}{last} stands out."])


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
    if row.metric.quantity.is_counted:
        often = "once" if round(row.candidate, 2) == 1 else f"{row.candidate:,.4g} times"
        seen = f"runs `{name}` {often} a request, {way} from {row.baseline:.3g}"
    else:
        before, after = (
            amount(value, "s", max(row.baseline, row.candidate)) for value in (row.baseline, row.candidate)
        )
        seen = f"spends {after} a request in `{name}`, {way} from {before}"
    return f"{subject} {seen}{f', from {source}' if source else ''}."
