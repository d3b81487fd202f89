"""What all plots share: cohorts with their colours, safe labels, units, and the look of the axes."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

from rrbstats.analysis.inputs import as_cohort, as_cohorts
from rrbstats.analysis.outcome import Outcome
from rrbstats.cohort import Cohort
from rrbstats.errors import InputError
from rrbstats.report.document import one_line
from rrbstats.runs import Run, having
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.units import scale_for, scales_of

# Petroff's ten colours, chosen to stay apart under colour blindness (arXiv:2107.02270).
PALETTE = ("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd")
INK, FAINT = "#1c1e21", "#666a73"
SIZE = (8.0, 4.5)
# Marks Axes that rrbstats made, whose figure it may therefore resize.
OURS = "rrbstats"

Cohorts: TypeAlias = Mapping[Any, Cohort | Sequence[Run]] | Cohort | Sequence[Run] | Outcome | Mapping[str, Outcome]


class Series(NamedTuple):
    label: str
    runs: list[Run]
    colour: str


def cohorts_of(results: Sequence[Outcome]) -> dict[str, Cohort]:
    cohorts = [results[0].baseline, *(result.candidate for result in results)]
    return {cohort.label: cohort for cohort in cohorts}


def labelled(cohorts: Cohorts) -> dict[str, Cohort]:
    if isinstance(cohorts, Outcome):
        return cohorts_of([cohorts])
    if isinstance(cohorts, Mapping):
        if not cohorts:
            raise InputError("cohorts: the mapping is empty")
        results = [each for each in cohorts.values() if isinstance(each, Outcome)]
        if len(results) == len(cohorts):
            return cohorts_of(results)
        if results:
            raise InputError("cohorts: give either cohorts or results of comparisons, not some of each")
        return as_cohorts(cast(Mapping[Any, Cohort], cohorts), None)
    cohort = as_cohort(cohorts, "runs", None)
    return {cohort.label: cohort}


def colours(places: Sequence[int | None]) -> list[str]:
    """Colour cohorts by their place in the split that they came from, as long as that keeps them apart."""
    slots = [place % len(PALETTE) for place in places if place is not None]
    if len(set(slots)) != len(places):
        slots = [index % len(PALETTE) for index in range(len(places))]
    return [PALETTE[slot] for slot in slots]


def series_of(cohorts: Cohorts, quantity: Quantity) -> list[Series]:
    """Return the cohorts that have `quantity`, each with those runs and its colour."""
    by_label = labelled(cohorts)
    palette = colours([cohort.place for cohort in by_label.values()])
    series = []
    for (label, cohort), colour in zip(by_label.items(), palette, strict=True):
        runs = having(cohort.runs, quantity.name)
        if runs:
            series.append(Series(label, runs, colour))
    if not series:
        raise InputError(f"nothing to plot: no run has a {quantity.noun}")
    return series


def axes(ax: Axes | None, height: float = SIZE[1]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
        ax.set_gid(OURS)
    if not isinstance(ax, Axes):
        raise InputError(f"ax: expected one matplotlib Axes, not {type(ax).__name__}")
    if ax.get_gid() == OURS and isinstance(ax.figure, Figure):
        ax.figure.set_figheight(height)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(color="#e3e5ea", linewidth=0.8)
    return ax


def plain(text: str, width: int = 34) -> str:
    """Wrap a label, and keep matplotlib from reading dollar signs as mathematics."""
    lines = textwrap.wrap(one_line(text), width) or [""]
    if len(lines) > 3:
        lines = [*lines[:2], "…" + " ".join(lines[2:])[1 - width :]]
    return "\n".join(lines).replace("$", r"\$")


def describe(ax: Axes, title: str, note: str = "") -> None:
    """Set the title, and under it what the marks mean."""
    room = 1.0
    if ax.get_gid() != OURS:
        inches = ax.bbox.width / ax.figure.dpi
        room = min(1.0, max(0.25, inches / 5.5))
    lines = plain(note, int(88 * room)) if note else ""
    for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
        earlier.remove()
    heading = plain(title, int(56 * room) + 8)
    ax.set_title(heading, loc="left", fontweight="bold", fontsize=11.5, pad=8 + 12 * len(lines.splitlines()))
    ax.annotate(
        lines, (0, 1), (0, 6), "axes fraction", "offset points", color=FAINT, fontsize=8.5, va="bottom", gid="note"
    )


def legend(ax: Axes, handles: Sequence[Artist | Any], labels: Sequence[str]) -> None:
    """Put the legend under the plot, where it hides no data however long its labels are."""
    texts = [plain(label, 48) for label in labels]
    if ax.get_gid() != OURS or ax.get_legend():
        _legend_inside(ax, handles, texts)
        return
    longest = max(len(line) for text in texts for line in text.splitlines() or [""])
    most_columns = max(1, min(5, 96 // (longest + 6)))
    rows = math.ceil(len(texts) / most_columns)
    columns = math.ceil(len(texts) / rows)
    tick_lines = max((tick.get_text().count("\n") for tick in ax.get_xticklabels()), default=0)
    below = ax.transAxes + ScaledTranslation(0, -0.55 - 0.17 * tick_lines, ax.figure.dpi_scale_trans)
    placement: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(handles, texts, ncols=columns, frameon=False, fontsize=9, borderaxespad=0, **placement)
    if isinstance(ax.figure, Figure):
        rows *= max(text.count("\n") + 1 for text in texts)
        ax.figure.set_figheight(ax.figure.get_figheight() + 0.19 * (rows - 1))


def _legend_inside(ax: Axes, handles: Sequence[Artist | Any], texts: list[str]) -> None:
    """Someone else's figure may have no room below, and an earlier plot on the Axes keeps its entries."""
    earlier = ax.get_legend()
    if earlier:
        handles = [*earlier.legend_handles, *handles]
        texts = [*(text.get_text() for text in earlier.get_texts()), *texts]
    ax.legend(handles, texts, fontsize=9)


def unit_axis(axis: Axis, noun: str, unit: str, typical: float) -> float:
    """Label an axis in the unit that suits `typical`, and return what to divide values by."""
    # A second plot on the same Axes must keep the unit of the first.
    labelled_as = (scale for scale in scales_of(unit) if axis.get_label_text().endswith(f"({scale[0]})"))
    name, size = next(labelled_as, scale_for(typical, unit))
    axis.set_label_text(capitalised(f"{noun} ({name})" if name else noun))
    return size


def capitalised(text: str) -> str:
    """Start with a capital, but leave "p99" as it is."""
    if text[1:2].isdigit():
        return text
    return text[:1].upper() + text[1:]


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """Write 200, not 2 x 10^2."""
    multiples: Sequence[int]
    if decades > 3:
        multiples = (1,)
    elif decades > 0.9:
        multiples = (1, 2, 5)
    else:
        multiples = range(1, 10)
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
