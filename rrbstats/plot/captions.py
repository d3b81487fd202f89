"""The words around a plot: its title, the note under that, and its legend. None is clipped or covers the data."""

import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from functools import wraps
from types import MethodType
from typing import Any, Literal, TypeAlias

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from rrbstats.plot.style import OURS, ink, points
from rrbstats.report.document import one_line

# The mean width of a character, as a share of the font's size.
CHARACTER_WIDTH = 0.56
# Text is wrapped once, so it fits a figure of this many inches in case the figure is made smaller afterwards.
WIDEST_CAPTION = 5
LEFT_EDGE = 0.02
# More lines of legend than this would leave a small figure no room for its data.
MOST_LONG_LABELS = 3
_TITLE_X: dict[Literal["left", "center", "right"], float] = {"left": 0, "center": 0.5, "right": 1}

# True for the plot's own caption, a text in its place, or None or False for none.
Caption: TypeAlias = str | bool | None


def characters_across(ax: Axes, size: str | float) -> int:
    """Return about how many characters of a font size fit across the Axes."""
    inches = ax.bbox.width / ax.figure.dpi
    if ax.get_gid() == OURS:
        inches = min(inches, 0.8 * WIDEST_CAPTION)
    return _characters(max(1.5, inches), size)


def characters_in_caption(ax: Axes, size: str | float) -> int:
    if not _has_the_whole_width(ax):
        return characters_across(ax, size)
    return _characters(min(ax.figure.bbox.width / ax.figure.dpi, WIDEST_CAPTION) - 0.2, size)


def plain(text: str, width: int = 34, most_lines: int = 3) -> str:
    """Wrap a label, and make it `literal`. A long path or name breaks where its parts meet."""
    piece = rf"\S{{1,{width}}}(?!\S)|\S{{1,{width - 1}}}[/#_:.]|\S{{{width}}}"
    breakable = re.sub(rf"\S{{{width + 1},}}", lambda word: " ".join(re.findall(piece, word[0])), one_line(text))
    lines = textwrap.wrap(breakable, width) or [""]
    if len(lines) > most_lines == 1:
        lines = [one_line(text)[: width - 1] + "…"]
    elif len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + one_line(text)[1 - width :]]
    return literal("\n".join(lines))


def literal(text: str) -> str:
    """Keep matplotlib from reading dollar signs as mathematics. All text that a user chose goes through here."""
    return text.replace("$", r"\$")


def grid_names(labels: Sequence[str]) -> tuple[list[str], str]:
    """Shorten labels such as "A=2 B=4" to "2 x 4", and return "A x B" with them. Any others stay as they are."""
    pieces = [re.split(r"(?:^|,? )(\w[\w-]*)=", label) for label in labels]
    keys = {tuple(each[1::2]) for each in pieces}
    if len(keys) > 1 or any(each[0] or len(each) == 1 for each in pieces):
        return list(labels), ""
    return [" x ".join(each[2::2]) for each in pieces], " x ".join(keys.pop())


def as_title(text: str, ax: Axes) -> str:
    bold_size = 1.12 * points(matplotlib.rcParams["axes.titlesize"])
    capitals = sum(letter.isupper() for letter in text) / max(1, len(text))  # They are wider.
    return plain(text, characters_in_caption(ax, bold_size * (1 + 0.25 * capitals)), most_lines=4)


def describe(ax: Axes, title: str, note: str = "", caption: Caption = True) -> None:
    """Set the title, and under it what the marks mean."""
    for earlier in _notes(ax):
        earlier.remove()
    if caption is not True:
        note = str(caption or "")
    lines = plain(note, characters_in_caption(ax, "small"), most_lines=8)
    left, across = (LEFT_EDGE, "subfigure fraction") if _has_the_whole_width(ax) else (0, "axes fraction")
    look: dict[str, Any] = {"color": ink(0.7), "fontsize": "small", "va": "bottom", "gid": "note"}
    if lines:
        ax.annotate(lines, (left, 1), (0, 6), (across, "axes fraction"), "offset points", **look)
    _grow(ax, 0.14 * lines.count("\n"))

    # Axes have three titles and one gap under them, so matplotlib's own method would print over ours or the note.
    ax.set_title = MethodType(_replace_title, ax)  # type: ignore[method-assign]
    ax.set_title(as_title(title, ax))


def legend(ax: Axes, handles: Sequence[Artist | Any], labels: Sequence[str]) -> None:
    """Put the legend under the plot, where it hides no data. An earlier plot on the Axes keeps its entries."""
    room = characters_in_caption(ax, matplotlib.rcParams["legend.fontsize"])
    names, keys = grid_names(labels) if len(labels) > MOST_LONG_LABELS else (labels, "")
    texts = [plain(label, max(12, min(48, room - 10))) for label in names]
    title = plain(keys, room, most_lines=1) or None
    if earlier := ax.get_legend():
        handles = [*earlier.legend_handles, *handles]
        texts = [*(text.get_text() for text in earlier.get_texts()), *texts]
    if ax.get_subplotspec() is None:  # Axes that were placed by hand may have no room below.
        ax.legend(handles, texts, title=title)
        return
    longest = max(len(line) for text in texts for line in text.splitlines() or [""])
    most_columns = max(1, min(5, (room + 3) // (longest + 8)))
    rows = math.ceil(len(texts) / most_columns)
    columns = math.ceil(len(texts) / rows)
    line_height = 1.4 * points("medium") / 72
    extra_lines = max((tick.get_text().count("\n") for tick in ax.get_xticklabels()), default=0)
    extra_lines += ax.get_xlabel().count("\n")
    across = ax.figure.transSubfigure if _has_the_whole_width(ax) else ax.transAxes
    drop = ScaledTranslation(0, -line_height * (2.8 + extra_lines), ax.figure.dpi_scale_trans)
    below = blended_transform_factory(across, ax.transAxes) + drop
    placement: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(handles, texts, title=title, ncols=columns, frameon=False, borderaxespad=0, **placement)
    rows *= max(text.count("\n") + 1 for text in texts)
    _grow(ax, line_height * (rows - 1 + bool(title)))
    make_room(ax)


def make_room(ax: Axes) -> None:
    """Fit the margins of a figure that has no layout engine. That is done once, so its owner can still move them."""
    figure = ax.figure
    if not isinstance(figure, Figure) or ax.get_subplotspec() is None:
        return
    if figure.get_layout_engine() is None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It gives up on tiny figures.
            TightLayoutEngine(pad=0.8).execute(figure)


def _characters(inches: float, size: str | float) -> int:
    return int(72 * inches / (CHARACTER_WIDTH * points(size)))


def _has_the_whole_width(ax: Axes) -> bool:
    """Then captions start at the figure's edge, where long labels of rows take no room from them."""
    place = ax.get_subplotspec()
    return place is not None and place.get_topmost_subplotspec().get_gridspec().ncols == place.get_gridspec().ncols == 1


def _grow(ax: Axes, inches: float) -> None:
    if ax.get_gid() == OURS and isinstance(ax.figure, Figure):
        ax.figure.set_figheight(ax.figure.get_figheight() + inches)


def _notes(ax: Axes) -> list[Text]:
    return [text for text in ax.texts if text.get_gid() == "note"]


@wraps(Axes.set_title)  # Shift-Tab shows matplotlib's own help.
def _replace_title(
    ax: Axes, label: str, fontdict: Any = None, loc: Any = None, pad: float | None = None, **text: Any
) -> Text:
    """Do what `Axes.set_title` does, but in place of the title that is there, and clear of the note."""
    if pad is None:
        pad = 10 + sum(1.3 * points(note.get_fontsize()) * len(note.get_text().splitlines()) for note in _notes(ax))
    for place, x in _TITLE_X.items():
        Axes.set_title(ax, "", loc=place, x=x)
    title = Axes.set_title(ax, label, loc=loc or "center", pad=pad)
    if matplotlib.rcParams["axes.titleweight"] == "normal":
        title.set_fontweight("bold")
    if loc is None:
        # It stays in the middle slot, where `get_title()` looks, but lines up with the note.
        styled = matplotlib.rcParams["axes.titlelocation"]
        side: Any = "left" if styled == "center" else styled
        title.set(x=_TITLE_X[side], horizontalalignment=side)
        if side == "left" and _has_the_whole_width(ax):
            title.set(x=LEFT_EDGE, transform=blended_transform_factory(ax.figure.transSubfigure, title.get_transform()))
    title.set_wrap("\n" not in str(label))  # A long title of the user's follows the figure's width.
    title.update(fontdict or {})
    title.set(**text)
    make_room(ax)
    return title
