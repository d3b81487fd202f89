"""One self-contained HTML page to share."""

import base64
import html
from collections.abc import Mapping, Sequence
from importlib import resources

from rrbstats.analysis.outcome import Outcome
from rrbstats.errors import listing
from rrbstats.report import comparisons, wording
from rrbstats.report.document import Paragraph, Table, as_html, one_line

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(results: Sequence[Outcome], plots: Mapping[str, bytes], version: str) -> str:
    """Return the page, with `plots` given as SVG by name."""
    style = resources.files("rrbstats.report").joinpath("page.css").read_text(encoding="utf-8")
    title = f"{listing(result.candidate.label for result in results)} against {results[0].baseline.label}"
    caveats = comparisons.caveats(results)
    sections = [
        *map(_answer, results),
        "<h2>Numbers</h2>",
        *(f'{_heading(result)}<div class="numbers">{comparisons.table(result).to_html()}</div>' for result in results),
        "<h2>Plots</h2>",
        *(_image(name, svg) for name, svg in plots.items()),
        '<h2 id="caveats">Caveats</h2>',
        caveats.to_html() if caveats.items else "<p>None.</p>",
        "<h2>What differs between the sides</h2>",
        *(_heading(result) + _differences(result) for result in results),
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
    parts = [f'<p class="verdict">{result.verdict}</p>', f"<h1>{as_html(wording.sentence(result))}</h1>"]
    if step := comparisons.next_step(result):
        parts.append(step.to_html())
    if result.caveats:
        codes = listing(dict.fromkeys(caveat.code for caveat in result.caveats))
        parts.append(f'<p>Read the <a href="#caveats">caveats</a>: {codes}.</p>')
    return f'<section class="answer {result.verdict}">{"".join(parts)}</section>'


def _heading(result: Outcome) -> str:
    return f"<h3>{as_html(result.candidate.label)} against {as_html(result.baseline.label)}</h3>"


def _differences(result: Outcome) -> str:
    rows = [[key, listing(ours, 4), listing(theirs, 4)] for key, ours, theirs in result.differences]
    if not rows:
        return "<p>No setting that the files record.</p>"
    table = Table(["setting", "baseline", "candidate"], rows, "<<<")
    return f'<div class="differences">{table.to_html()}</div>'


def _image(name: str, svg: bytes) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f'<img alt="Plot: {name.replace("_", " ")}" src="{source}">'
