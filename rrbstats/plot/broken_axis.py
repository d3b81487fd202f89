"""Cutting empty stretches out of an x axis, so that far-off rows do not press the others together."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rrbstats.plot.canvas import is_narrow
from rrbstats.plot.style import OURS, ink
from rrbstats.stats import Floats

CUT_NOTE = "The axis is cut where it is hatched."
MOST_CUTS = 2
# A gap is cut if it is this many times as long as all that stays.
LONG_GAP = 2


def cut_empty_stretches(ax: Axes, rows: Sequence[Floats]) -> bool:
    """Cut the axis if that helps, and return whether it did. `rows` holds all the x values of each row.

    What stays has one scale. Someone else's Axes are left whole, since more may be drawn on them.
    """
    kept = _stretches_to_keep(rows)
    if len(kept) < 2 or ax.get_gid() != OURS:
        return False
    air = 0.1 * np.diff(kept).sum()
    kept = kept + np.array([-air, air])
    cuts = kept.ravel()[1:-1].reshape(-1, 2)
    # Each cut shrinks to the width of `air`.
    lengths = np.diff(kept.ravel())
    lengths[1::2] = air
    edges, shown = kept.ravel(), kept[0, 0] + np.append(0, lengths.cumsum())
    ax.set_xscale("function", functions=(partial(_moved, edges, shown), partial(_moved, shown, edges)))
    for start, end in cuts:
        ax.axvspan(start, end, facecolor="none", edgecolor=ink(0.3), hatch="////", linewidth=0)

    even = MaxNLocator(4 if is_narrow(ax) else 7, steps=[1, 2, 5, 10]).tick_values(0, lengths.sum())
    step = even[1] - even[0]
    room = min(0.9 * step, lengths.sum() / (4 if is_narrow(ax) else 10))
    ticks: list[float] = []
    # The labels on either side of a cut may meet. A stretch with few ticks needs its own most.
    for tick in chain(*sorted((_ticks_within(low, high, step) for low, high in kept), key=len)):
        places = _moved(edges, shown, np.array([tick, *ticks]))
        if (abs(places[1:] - places[0]) > room).all():
            ticks.append(tick)
    ax.set_xticks(sorted(ticks))
    ax.set_xlim(edges[0], edges[-1])
    return True


def _stretches_to_keep(rows: Sequence[Floats]) -> Floats:
    """Return the (low, high) of each stretch, or nothing if no gap is worth cutting."""
    finite = [row[np.isfinite(row)] for row in rows]
    spans = np.array(sorted((row.min(), row.max()) for row in finite if row.size)).reshape(-1, 2)
    lows, reached = spans[:, 0], np.maximum.accumulate(spans[:, 1])
    gaps = lows[1:] - reached[:-1]
    # Two rows must stay together, or there is no small difference to show.
    for count in range(min(MOST_CUTS, len(spans) - 2), 0, -1):
        longest = np.sort(np.argsort(gaps)[-count:])
        kept = np.column_stack([lows[[0, *(longest + 1)]], reached[[*longest, -1]]])
        if 0 < LONG_GAP * np.diff(kept).sum() < gaps[longest].min():
            return kept
    return np.empty((0, 2))


def _moved(source: Floats, target: Floats, xs: Floats) -> Floats:
    """Map each point of `source` to that of `target`, and shift what lies beyond them."""
    return xs + np.interp(xs, source, target - source)


def _ticks_within(low: float, high: float, step: float) -> list[float]:
    """Return the multiples of `step`, or else one round number, so that no stretch lacks a tick."""
    multiples = np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    if multiples.size:
        return list(step * multiples)
    decimals = -int(np.floor(np.log10(high - low)))
    return [round((low + high) / 2, decimals)]
