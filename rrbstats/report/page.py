"""One self-contained HTML page to share."""

import base64
import html
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib import resources
from typing import NamedTuple

from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained
from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.ranking import Ranking
from rrbstats.errors import listing
from rrbstats.report import breakdowns, comparisons, endpoints, ranking, wording
from rrbstats.report.document import Block, Paragraph, Table, as_html, one_line
from rrbstats.report.main_rows import main_rows
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.units import count

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Picture(NamedTuple):
    """A plot as SVG, drawn once for a desk and once for a phone."""

    wide: bytes
    narrow: bytes


def page(
    results: Sequence[Outcome],
    pictures: Mapping[str, Picture],
    selection: str,
    version: str,
    by_endpoint: Sequence[EndpointOutcome] = (),
    explained: Sequence[Explained] = (),
    ranked: Ranking | None = None,
) -> str:
    """Return the page. `selection` says which of the runs in the folders were chosen, if not all."""
    style = resources.files("rrbstats.report").joinpath("page.css").read_text(encoding="utf-8")
    title = f"{listing(result.candidate.label for result in results)} against {results[0].baseline.label}"
    caveats = comparisons.caveats(results)
    sections = [
        _ranked_answer(ranked) if ranked else _answer(results[0]),
        _runs_shown(results, selection),
        *(["<h2>What accounts for the change</h2>"] if explained else []),
        *map(_explanation, explained),
        *(["<h2>Endpoints</h2>"] if by_endpoint else []),
        *map(_endpoints, by_endpoint),
        "<h2>Numbers</h2>",
        *(_numbers(result, folded=len(results) > 1) for result in results),
        "<h2>Plots</h2>",
        *(_picture(name, picture) for name, picture in pictures.items()),
        '<h2 id="caveats">Findings</h2>',
        caveats.to_html() if caveats.items else "<p>None.</p>",
        "<h2>What differs between the sides</h2>",
        *(f"<h3>{_against(result)}</h3>{_differences(result)}" for result in results),
        "<h2>Method</h2>",
        "<p>Each run is one piece of evidence, because the requests of a run share its luck.</p>",
        *(Paragraph(method).to_html() for method in dict.fromkeys(wording.method(result) for result in results)),
        f"<footer>Made with rrbstats {version}.</footer>",
    ]
    head = (
        '<meta charset="utf-8">\n<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n<link rel="icon" href="data:,">\n'
        f"<title>{html.escape(one_line(title))}</title>\n<style>\n{style}</style>"
    )
    return "\n".join(
        ["<!doctype html>", '<html lang="en">', "<head>", head, "</head>", "<body>", *sections, "</body>\n</html>\n"]
    )


def _answer(result: Outcome) -> str:
    headline, *also = comparisons.answer(result)
    blocks = [*also, breakdowns.what_to_fix(result), comparisons.next_step(result)]
    parts = [f'<p class="verdict">{result.verdict}</p>', f"<h1>{as_html(headline.text)}</h1>", *map(_html, blocks)]
    return f'<section class="answer {result.verdict}">{"".join(parts)}{_to_caveats([result])}</section>'


def _ranked_answer(ranked: Ranking) -> str:
    headline, *blocks = ranking.overview(ranked)
    body = "".join(map(_html, [*blocks, ranking.side_effects(ranked)]))
    return f"<section><h1>{as_html(headline.to_text())}</h1>{body}{_to_caveats(ranked.outcomes)}</section>"


def _html(block: Block | None) -> str:
    if isinstance(block, Table):
        return _table(block)
    return block.to_html() if block else ""


def _table(table: Table) -> str:
    """Each cell names its column, so that a phone can show a row as a card, with the change and the verdict on top."""
    roles = {table.column(name): name for name in ("change", "verdict", "standing") if name in table.header}
    sides = ["left" if side == "<" else "right" for side in table.align]
    lines = []
    for row in table.rows:
        cells = []
        for place, (name, cell) in enumerate(zip(table.header, row, strict=True)):
            tone = cell.partition(":")[0] if roles.get(place) == "verdict" else ""
            classes = [
                sides[place],
                f"of-{roles[place]}" if place in roles else "",
                tone if tone in list(Verdict) else "",
            ]
            label = html.escape(one_line(name))
            cells.append(f'<td class="{" ".join(filter(None, classes))}" data-label="{label}">{as_html(cell)}</td>')
        lines.append(f"<tr>{''.join(cells)}</tr>")
    header = "".join(f'<th class="{side}">{as_html(name)}</th>' for name, side in zip(table.header, sides, strict=True))
    note = f'<p class="note">{as_html(table.note)}</p>' if table.note else ""
    return f"<table><thead><tr>{header}</tr></thead><tbody>{''.join(lines)}</tbody></table>{note}"


def _fold(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>{body}</details>"


def _to_caveats(results: Sequence[Outcome]) -> str:
    """Say in words what could change the answer, once for each kind of finding, and link to all that was found."""
    if not (notes := comparisons.caveats(results).items):
        return ""
    seen: dict[str, str] = {}
    for result in results:
        for each in comparisons.findings_about(result, []):
            kind, _, part = each.scope.partition(":")
            where = [result.candidate.label] if len(results) > 1 else []
            where += [part] if kind in ("endpoint", "benchmark") else []
            title = f"Note on {', '.join(where)}" if where else "Note"
            seen.setdefault(each.code, f"{title}: {each.summary}.")
    lines = [f'<p class="note">{as_html(note)}</p>' for note in seen.values()]
    return f'{"".join(lines)}<p>Read the <a href="#caveats">{count(len(notes), "finding")}</a>.</p>'


def _runs_shown(results: Sequence[Outcome], selection: str) -> str:
    cohorts = [results[0].baseline, *(result.candidate for result in results)]
    everything = Cohort(tuple(run for cohort in cohorts for run in cohort))
    text = f"The runs: {listing(f'{len(cohort):,} of {cohort.label}' for cohort in cohorts)}"
    # Two levels tell one "runs" from another, and give away no home folder.
    folders = dict.fromkeys("/".join(run.path.absolute().parts[-3:-1]) for run in everything if run.path)
    text += f", from {listing(folders, 4)}"
    if selection:
        text += f", where {selection}"
    starts = [run.started for run in everything if run.started]
    if len(starts) == len(everything):
        first, last = (datetime.fromtimestamp(moment, UTC) for moment in (min(starts), max(starts)))
        zone = "by the log's clock" if all(run.is_traffic for run in everything) else "UTC"
        text += f"; made from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} {zone}"
    return f'<p class="runs">{as_html(text)}.</p>'


def _numbers(result: Outcome, folded: bool) -> str:
    every_row = _table(comparisons.table(result))
    if folded:
        return _fold(_against(result), "".join(map(_html, comparisons.answer(result))) + every_row)
    main = _table(comparisons.table(result, main_rows(result)).without_p())
    return f"<h3>{_against(result)}</h3>{main}{_fold('Every row, with its p-value', every_row)}"


def _endpoints(found: EndpointOutcome) -> str:
    parts = [f"<h3>{_against(found.overall)}</h3>", *map(_html, endpoints.summary(found))]
    if found.rows:
        every_row = _table(breakdowns.table(found, found.rows)) + Paragraph(endpoints.method(found)).to_html()
        parts.append(_fold(f"All {count(len(found.rows), 'endpoint')}, with p-values", every_row))
    return "".join(parts)


def _explanation(explained: Explained) -> str:
    return f"<h3>{_against(explained.overall)}</h3>{''.join(map(_html, breakdowns.explanation(explained).blocks))}"


def _against(result: Outcome) -> str:
    return f"{as_html(result.candidate.label)} against {as_html(result.baseline.label)}"


def _differences(result: Outcome) -> str:
    rows = [[key, listing(ours, 4), listing(theirs, 4)] for key, ours, theirs in result.differences]
    if not rows:
        return "<p>No setting that the files record.</p>"
    return _table(Table(["setting", "baseline", "candidate"], rows, "<<<"))


def _picture(name: str, picture: Picture) -> str:
    wide, narrow = (f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for svg in picture)
    return (
        f'<picture><source media="(max-width: 40rem)" srcset="{narrow}">'
        f'<img alt="Plot: {html.escape(name.replace("_", " "))}" src="{wide}"></picture>'
    )
