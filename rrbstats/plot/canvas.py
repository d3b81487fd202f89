"""What all plots share: cohorts with their colours, safe labels, units, and the look of the axes."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from rrbstats.analysis.cohort_estimates import cohorts_of
from rrbstats.analysis.inputs import as_cohort, as_cohorts
from rrbstats.analysis.outcome import Outcome
from rrbstats.cohort import Cohort
from rrbstats.errors import InputError
from rrbstats.plot.style import Colors, chosen_colours, ink, points
from rrbstats.plot.style import colours as colours
from rrbstats.report.document import one_line
from rrbstats.runs import Run, having
from rrbstats.runs.quantities import TIME, Quantity
from rrbstats.runs.units import scale_for, scales_of

SIZE = (8.0, 4.5)
# Shown 360 px wide, a figure of this many inches has 11 px for the smallest text, of 8 points.
NARROW_WIDTH = 3.6
# The mean width of a character, as a share of the font's size.
CHARACTER_WIDTH = 0.56
# Marks Axes that rrbstats made, whose figure it may therefore resize.
OURS = "rrbstats"
_TITLE_X: dict[Literal["left", "center", "right"], float] = {"left": 0, "center": 0.5, "right": 1}

Results: TypeAlias = Outcome | Mapping[str, Outcome] | Sequence[Outcome]
OneCohort: TypeAlias = Cohort | Sequence[Run] | Iterable[float]
Cohorts: TypeAlias = Mapping[Any, OneCohort] | OneCohort | Results


class Series(NamedTuple):
    label: str
    runs: list[Run]
    colour: str


def results_in(cohorts: Cohorts) -> list[Outcome]:
    """Return the comparisons that a caller passed, or nothing if they passed runs."""
    given: Sequence[object] = [cohorts]
    if isinstance(cohorts, Mapping):
        given = list(cohorts.values())
    elif isinstance(cohorts, list | tuple):
        given = cohorts
    results = [each for each in given if isinstance(each, Outcome)]
    if results and len(results) < len(given):
        raise InputError("cohorts: give either cohorts or results of comparisons, not some of each")
    return results


def labelled(cohorts: Cohorts, metric: str | None = None) -> dict[str, Cohort]:
    """Return cohorts by label. Plain numbers are runs' values of `metric`."""
    if results := results_in(cohorts):
        return cohorts_of(results)
    if isinstance(cohorts, Mapping):
        if not cohorts:
            raise InputError("cohorts: the mapping is empty")
        return as_cohorts(cast(Mapping[Any, Cohort], cohorts), metric)
    cohort = as_cohort(cast(Cohort, cohorts), "runs", metric)
    return {cohort.label: cohort}


def colours_by_label(cohorts: Mapping[str, Cohort], colors: Colors) -> dict[str, str]:
    usual = colours([cohort.place for cohort in cohorts.values()])
    return dict(zip(cohorts, usual, strict=True)) | chosen_colours(colors, list(cohorts))


def series_of(cohorts: Cohorts, quantity: Quantity, colors: Colors = None) -> list[Series]:
    """Return the cohorts that have `quantity`, each with those runs and its colour."""
    # One number a run is no distribution: read it as a time, and refuse it below.
    by_label = labelled(cohorts, TIME.name if quantity.is_distribution else quantity.name)
    colour_of = colours_by_label(by_label, colors)
    series = []
    for label, cohort in by_label.items():
        runs = having(cohort.runs, quantity.name)
        if runs:
            series.append(Series(label, runs, colour_of[label]))
    if not series:
        advice = ". Draw plain numbers, one a run, with runs(cohorts, 'time')" if quantity.is_distribution else ""
        raise InputError(f"nothing to plot: no run has a {quantity.noun}{advice}")
    return series


def axes(ax: Axes | None, height: float | None = None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
        ax.set_gid(OURS)
    if not isinstance(ax, Axes):
        raise InputError(f"ax: expected one matplotlib Axes, not {type(ax).__name__}")
    if ax.get_gid() == OURS and isinstance(ax.figure, Figure):
        usual = NARROW_WIDTH if is_narrow(ax) else SIZE[1]
        ax.figure.set_figheight(height or usual)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    if not matplotlib.rcParams["axes.grid"]:  # A style with a grid of its own keeps it.
        ax.grid(alpha=0.3)
    return ax


def is_narrow(ax: Axes) -> bool:
    return ax.get_gid() == OURS and ax.figure.bbox.width / ax.figure.dpi < 5


def characters_across(ax: Axes, size: str | float) -> int:
    """Return about how many characters of a font size fit in a line above or below the Axes."""
    inches = max(1.5, ax.bbox.width / ax.figure.dpi)
    if is_narrow(ax):  # Text runs across the whole figure.
        inches = ax.figure.bbox.width / ax.figure.dpi - 0.2
    return int(72 * inches / (CHARACTER_WIDTH * points(size)))


def _grow(ax: Axes, inches: float) -> None:
    if ax.get_gid() == OURS and isinstance(ax.figure, Figure):
        ax.figure.set_figheight(ax.figure.get_figheight() + inches)


def plain(text: str, width: int = 34, most_lines: int = 3) -> str:
    """Wrap a label, and make it `literal`."""
    lines = textwrap.wrap(one_line(text), width) or [""]
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], "…" + " ".join(lines[most_lines - 1 :])[1 - width :]]
    return literal("\n".join(lines))


def literal(text: str) -> str:
    """Keep matplotlib from reading dollar signs as mathematics. All text that a user chose goes through here."""
    return text.replace("$", r"\$")


def describe(ax: Axes, title: str, note: str = "") -> None:
    """Set the title, and under it what the marks mean."""
    for earlier in _notes(ax):
        earlier.remove()
    lines = plain(note, characters_across(ax, "small"), most_lines=8)
    left, across = (0.02, "figure fraction") if is_narrow(ax) else (0, "axes fraction")
    look: dict[str, Any] = {"color": ink(0.7), "fontsize": "small", "va": "bottom", "gid": "note"}
    ax.annotate(lines, (left, 1), (0, 6), (across, "axes fraction"), "offset points", **look)
    _grow(ax, 0.14 * lines.count("\n"))

    # Axes have three titles and one gap under them, so matplotlib's own method would print over ours or the note.
    ax.set_title = partial(_replace_title, ax)  # type: ignore[method-assign]
    bold_size = 1.12 * points(matplotlib.rcParams["axes.titlesize"])
    ax.set_title(plain(title, characters_across(ax, bold_size)))


def _notes(ax: Axes) -> list[Text]:
    return [text for text in ax.texts if text.get_gid() == "note"]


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
        if is_narrow(ax):
            title.set(x=0.02, transform=blended_transform_factory(ax.figure.transSubfigure, title.get_transform()))
    title.update(fontdict or {})
    title.set(**text)
    return title


def legend(ax: Axes, handles: Sequence[Artist | Any], labels: Sequence[str]) -> None:
    """Put the legend under the plot, where it hides no data however long its labels are."""
    room = characters_across(ax, matplotlib.rcParams["legend.fontsize"])
    texts = [plain(label, max(12, min(48, room - 10))) for label in labels]
    if ax.get_gid() != OURS or ax.get_legend():
        _legend_inside(ax, handles, texts)
        return
    longest = max(len(line) for text in texts for line in text.splitlines() or [""])
    most_columns = max(1, min(5, room // (longest + 8)))
    rows = math.ceil(len(texts) / most_columns)
    columns = math.ceil(len(texts) / rows)
    line_height = 1.4 * points("medium") / 72
    extra_lines = max((tick.get_text().count("\n") for tick in ax.get_xticklabels()), default=0)
    across = ax.figure.transSubfigure if is_narrow(ax) else ax.transAxes
    drop = ScaledTranslation(0, -line_height * (2.8 + extra_lines), ax.figure.dpi_scale_trans)
    below = blended_transform_factory(across, ax.transAxes) + drop
    placement: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(handles, texts, ncols=columns, frameon=False, borderaxespad=0, **placement)
    rows *= max(text.count("\n") + 1 for text in texts)
    _grow(ax, line_height * (rows - 1))


def _legend_inside(ax: Axes, handles: Sequence[Artist | Any], texts: list[str]) -> None:
    """Someone else's figure may have no room below, and an earlier plot on the Axes keeps its entries."""
    earlier = ax.get_legend()
    if earlier:
        handles = [*earlier.legend_handles, *handles]
        texts = [*(text.get_text() for text in earlier.get_texts()), *texts]
    ax.legend(handles, texts)


def unit_axis(axis: Axis, noun: str, unit: str, typical: float) -> float:
    """Label an axis in the unit that suits `typical`, and return what to divide values by."""
    # A second plot on the same Axes must keep the unit of the first.
    labelled_as = (scale for scale in scales_of(unit) if axis.get_label_text().endswith(literal(f"({scale[0]})")))
    name, size = next(labelled_as, scale_for(typical, unit))
    axis.set_label_text(literal(capitalised(f"{noun} ({name})" if name else noun)))
    return size


def capitalised(text: str) -> str:
    """Start with a capital, but leave "p99" as it is."""
    if text[1:2].isdigit():
        return text
    return text[:1].upper() + text[1:]


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """Write 200, not 2 x 10^2."""
    multiples: Sequence[int]
    if axis is axis.axes.xaxis and is_narrow(axis.axes):
        decades *= 2  # Half the room.
    if decades > 3:
        multiples = (1,)
    elif decades > 0.9:
        multiples = (1, 2, 5)
    else:
        multiples = range(1, 10)
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
