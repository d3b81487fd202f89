"""Naming points without printing one name over another."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from rrbstats.plot.captions import plain
from rrbstats.stats import Floats

# Points to the right of and above a mark, the nearest first.
_OFFSETS = [(side * 5, rise) for rise in (7, -7, 18, -18, 29, -29, 40, -40) for side in (1, -1)]


class _Label(Annotation):
    """It chooses its place when it is drawn, since only then is the size of the Axes known."""

    earlier: Sequence["_Label"] = ()
    marks: Sequence[tuple[float, float]] = ()

    def draw(self, renderer: RendererBase) -> None:
        assert isinstance(self.axes, Axes)
        reach = renderer.points_to_pixels(3)
        taken = [label.get_window_extent(renderer) for label in self.earlier]
        taken += [Bbox([mark - reach, mark + reach]) for mark in self.axes.transData.transform(self.marks)]
        clashes = {}
        for offset in _OFFSETS:
            box = self._moved(offset).get_window_extent(renderer)
            is_inside = all(self.axes.bbox.contains(*corner) for corner in box.get_points())
            clashes[offset] = box.count_overlaps(taken) + 2 * (not is_inside)
            if not clashes[offset]:
                break
        self._moved(min(clashes, key=clashes.__getitem__))
        super().draw(renderer)

    def _moved(self, offset: tuple[int, int]) -> "_Label":
        self.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
        return self


def label_points(
    ax: Axes, points: Sequence[tuple[str, float, float]], colour: str, avoid: Iterable[Floats] = ()
) -> None:
    """`avoid` has the (x, y) of other marks to keep clear of."""
    marks = [(x, y) for _, x, y in points] + [(float(x), float(y)) for x, y in avoid]
    labels: list[_Label] = []
    look: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small", "va": "center", "color": colour}
    for text, x, y in points:
        label = _Label(plain(text, 24), (x, y), _OFFSETS[0], in_layout=False, **look)
        label.earlier, label.marks = list(labels), marks
        labels.append(label)
        ax.add_artist(label)
