"""Rendering plots to files: the same bytes each time."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rrbstats.plot.canvas import NARROW_WIDTH, SIZE
from rrbstats.plot.style import OURS
from rrbstats.report.files import write_atomically

# Draws on the Axes that it is given as `ax`.
Drawing = Callable[..., Axes]

_METADATA: dict[str, dict[str, None]] = {"png": {"Software": None}, "svg": {"Date": None, "Creator": None}}


def render(drawing: Drawing, formats: Sequence[str], *, narrow: bool = False) -> list[bytes]:
    """Return the drawing in each format, whatever the user's matplotlib settings and without pyplot.

    A `narrow` one is for a phone: shown 360 px wide, none of its text is under 11 px.
    """
    with matplotlib.style.context(["default", {"svg.hashsalt": "rrbstats"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(NARROW_WIDTH, SIZE[1]) if narrow else SIZE, layout="constrained")
        drawing(ax=figure.add_subplot(gid=OURS))
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # Lay it out once, not for each format.
        files = [io.BytesIO() for _ in formats]
        for file, form in zip(files, formats, strict=True):
            figure.savefig(file, format=form, dpi=130, metadata=_METADATA[form])
    return [file.getvalue() for file in files]


def save(drawings: Mapping[str, Drawing], folder: Path, formats: Sequence[str] = ("png",)) -> list[Path]:
    written = []
    for name, drawing in drawings.items():
        for form, content in zip(formats, render(drawing, formats), strict=True):
            written.append(folder / f"{name}.{form}")
            write_atomically(written[-1], content)
    return written
