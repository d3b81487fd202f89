"""Reading back what a plot shows, whatever its colours and layout."""

import numpy as np
from matplotlib.collections import LineCollection, PathCollection, PolyCollection


def one_line(text):
    return " ".join(text.split())


def title(ax):
    return one_line(" ".join(ax.get_title(place) for place in ("left", "center", "right")))


def note(ax):
    return one_line(" ".join(text.get_text() for text in ax.texts if text.get_gid() == "note"))


def axis_labels(ax):
    return one_line(ax.get_xlabel()), one_line(ax.get_ylabel())


def ticks(axis):
    """Return the position of each tick, by its text."""
    return dict(zip((one_line(text.get_text()) for text in axis.get_ticklabels()), axis.get_ticklocs(), strict=True))


def legend(ax):
    """Return the legend's handles, by their text."""
    box = ax.get_legend()
    return dict(zip((one_line(text.get_text()) for text in box.get_texts()), box.legend_handles, strict=True))


def curves(ax, label):
    """Return (xs, ys) of each line that a reader would match to `label` in the legend."""
    colour = legend(ax)[label].get_color()
    return [line.get_xydata().T for line in ax.lines if line.get_color() == colour]


def marks(ax):
    """Return the lines that are a single marker."""
    return [line for line in ax.lines if len(line.get_xydata()) == 1]


def dots(ax):
    return [np.asarray(each.get_offsets()).T for each in ax.collections if isinstance(each, PathCollection)]


def segments(ax):
    """Return the interval lines, indexed by line, end and coordinate."""
    drawn = [line for each in ax.collections if isinstance(each, LineCollection) for line in each.get_segments()]
    return np.array([line for line in drawn if len(line) == 2])


def bands(ax):
    """Return each band as {x: (low, high)}."""
    outlines = [each.get_paths()[0].vertices.T for each in ax.collections if isinstance(each, PolyCollection)]
    return [{x: (ys[xs == x].min(), ys[xs == x].max()) for x in xs} for xs, ys in outlines]
