"""Finding the text of a figure that overprints other text or runs off the edge."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

# The box of a line of text has this many points of air around its letters.
AIR = 1.0


def faults(figure) -> list[str]:
    """Draw the figure, and return a sentence for each fault."""
    boxes = _drawn_texts(figure)
    found = [
        f"{text!r} is clipped"
        for text, box in boxes
        if not all(figure.bbox.contains(*corner) for corner in box.get_points())
    ]
    return found + [f"{a!r} overlaps {b!r}" for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def _drawn_texts(figure):
    """An axis keeps ticks that it does not show, so only what is really drawn counts."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    drawn = {}
    draw = Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[text] = Text.get_window_extent(text, renderer).padded(-AIR * figure.dpi / 72)

    Text.draw = record
    try:
        figure.draw(renderer)
    finally:
        Text.draw = draw
    return [(text.get_text(), box) for text, box in drawn.items()]
