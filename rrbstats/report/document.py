"""Paragraphs, tables and lists that print the same as text, Markdown and HTML, where text stays text."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

WIDTH = 100
# The most rows of a table that is printed by default.
MOST_ROWS = 8
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# An underscore inside a word means nothing to Markdown. "@" and "#" would mention people and issues.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|~&$@]|(?<!\w)#|#(?![A-Za-z])|"  # Users#show means nothing to Markdown; #12 does.
    r"(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\."
)
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.]+%?(?: to [+-]?[\d.]+%)?$))")


def one_line(text: str) -> str:
    """Spell out control characters, so that a label can neither break a line nor drive a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _as_code_span(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def as_html(text: str) -> str:
    # Jupyter would typeset what lies between two dollar signs of one text node.
    return html.escape(one_line(text)).replace("$", "<span>$</span>")


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Write CSV in which no text cell can be taken for a spreadsheet formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(_as_cell, row) for row in rows)
    return buffer.getvalue()


def _as_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if _FORMULA.match(text) else text


@dataclass(frozen=True)
class _Block:
    # Markdown moves it into a fold at the end, so that a pull request shows the answer alone.
    is_detail: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class Paragraph(_Block):
    """A strong paragraph is the answer, and stays on one line so that it can be pasted.

    Whatever of `code` stands between backticks in the text is set as code.
    """

    text: str
    strong: bool = False
    code: Sequence[str] = ()

    def to_text(self) -> str:
        return one_line(self.text) if self.strong else _fill(self.text)

    def to_markdown(self) -> str:
        text = self._marked_up(as_markdown, _as_code_span)
        if self.strong:
            return f"**{text}**"
        return _LIST_MARKER.sub(r"\1\\\2", text)

    def to_html(self) -> str:
        text = self._marked_up(as_html, lambda code: f"<code>{as_html(code)}</code>")
        return f"<p><strong>{text}</strong></p>" if self.strong else f"<p>{text}</p>"

    def _marked_up(self, as_text: Callable[[str], str], as_code: Callable[[str], str]) -> str:
        if not self.code:
            return as_text(self.text.strip())
        pieces = re.split(f"`({'|'.join(map(re.escape, self.code))})`", self.text.strip())
        return "".join(as_code(piece) if place % 2 else as_text(piece) for place, piece in enumerate(pieces))


@dataclass(frozen=True)
class Table(_Block):
    """Cells already formatted. `align` has "<" or ">" for each column; by default only the first is left.

    A `note` stands under it, and says how to read it.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""
    note: str = ""

    @property
    def _sides(self) -> str:
        return self.align or "<".ljust(len(self.header), ">")

    def to_text(self) -> str:
        lines = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(self._sides, widths, strict=True))
        text = "\n".join(layout.format(*line).rstrip() for line in lines)
        return f"{text}\n{_fill(self.note)}" if self.note else text

    def to_markdown(self) -> str:
        header, *rows = ([as_markdown(cell) for cell in row] for row in (self.header, *self.rows))
        rule = [":--" if side == "<" else "--:" for side in self._sides]
        text = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))
        return f"{text}\n\n{as_markdown(self.note)}" if self.note else text

    def to_html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            sides = ("left" if side == "<" else "right" for side in self._sides)
            inner = (
                f'<{tag} style="text-align:{side}">{as_html(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(inner)}</tr>"

        body = "\n".join(line(row, "td") for row in self.rows)
        note = Paragraph(self.note).to_html() if self.note else ""
        return f"<table>\n<thead>{line(self.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>{note}"

    def column(self, name: str) -> int:
        """Return the place of one of our own columns. A side's label may be any text, and those stand further left."""
        return max(place for place, each in enumerate(self.header) if each == name)

    def without_p(self) -> "Table":
        """The interval and the verdict say all that a p-value does, and more plainly."""
        place = self.column("p")
        header, *rows = ([*line[:place], *line[place + 1 :]] for line in (self.header, *self.rows))
        return replace(self, header=header, rows=rows, align=self._sides[:place] + self._sides[place + 1 :])

    def to_csv(self) -> str:
        return as_csv([self.header, *self.rows])


@dataclass(frozen=True)
class Notes(_Block):
    """A list of (code, message)."""

    items: Sequence[tuple[str, str]]

    def __bool__(self) -> bool:
        return bool(self.items)

    def to_text(self) -> str:
        return "\n".join(_fill(f"{code}: {message}", "- ") for code, message in self.items)

    def to_markdown(self) -> str:
        return "\n".join(f"- **{as_markdown(code)}**: {as_markdown(message)}" for code, message in self.items)

    def to_html(self) -> str:
        items = (f"<li><strong>{as_html(code)}</strong>: {as_html(message)}</li>" for code, message in self.items)
        return "<ul>" + "\n".join(items) + "</ul>"


@dataclass(frozen=True)
class Code(_Block):
    """A line to paste into a shell."""

    text: str

    def to_text(self) -> str:
        return f"    {one_line(self.text)}"

    def to_markdown(self) -> str:
        return self.to_text()  # Nothing in a line can end a block that is made by indenting.

    def to_html(self) -> str:
        return f"<pre>{as_html(self.text)}</pre>"


Block = Paragraph | Table | Notes | Code


def as_details(*blocks: Block | None) -> list[Block]:
    return [replace(block, is_detail=True) for block in blocks if block]


class Printable:
    """Prints as text, and as HTML in a notebook, whatever `document` returns."""

    def document(self) -> "Document":
        """Return what is printed, before it is laid out: `blocks` of paragraphs, tables and lists."""
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(block.to_text() for block in self.document().blocks)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "\n".join(block.to_html() for block in self.document().blocks)

    def to_markdown(self) -> str:
        """Return what is printed as Markdown, with details folded away and users' text escaped."""
        blocks = self.document().blocks
        parts = [block.to_markdown() for block in blocks if not block.is_detail]
        if details := [block.to_markdown() for block in blocks if block.is_detail]:
            parts += ["<details>\n<summary>Details</summary>", *details, "</details>"]
        return "\n\n".join(parts)


class Document(Printable):
    """Paragraphs, tables and lists to print, to show in a notebook, or to turn into Markdown.

    Parameters
    ----------
    *blocks
        In order. None and empty lists are left out.

    Attributes
    ----------
    blocks
        Each has `to_text`, `to_markdown` and `to_html`.

    Examples
    --------
    >>> Document(Paragraph("Passed.", strong=True)).to_markdown()
    '**Passed.**'
    """

    def __init__(self, *blocks: Block | None) -> None:
        self.blocks = [block for block in blocks if block]

    def document(self) -> "Document":
        return self


def _fill(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        bullet + one_line(text), WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
