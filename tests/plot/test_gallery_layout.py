"""Every plot of the gallery, as a page, a phone and a resized figure show it."""

import re
from functools import partial
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from rrbstats.plot.canvas import NARROW_WIDTH, SIZE
from rrbstats.plot.style import OURS
from tests.text_layout import faults

SETUP, *EXAMPLES = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/gallery.md").read_text(), re.S)


@pytest.fixture(scope="module")
def names():
    found = {}
    exec(SETUP, found)
    return found


def drawing_of(example, names):
    """Run an example, but hold back its last call."""
    *before, last = example.strip().splitlines()
    exec("\n".join(before), names)
    function, arguments = re.fullmatch(r"(plot\.\w+|.*\.figure)\((.*)\)", last).groups()
    return eval(f"partial({function}, {arguments})", names | {"partial": partial})


def drawn_at(width, drawing):
    figure = Figure(figsize=(width, SIZE[1]), layout="constrained")
    drawing(ax=figure.add_subplot(gid=OURS))
    return figure


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.strip().splitlines()[-1])
@pytest.mark.slow
def test_no_text_overlaps_or_is_clipped(example, names):
    drawing = drawing_of(example, names)
    figure = drawn_at(SIZE[0], drawing)
    found = {"wide": faults(figure), "narrow": faults(drawn_at(NARROW_WIDTH, drawing))}
    figure.set_figwidth(5)
    found["resized"] = faults(figure)
    assert found == {"wide": [], "narrow": [], "resized": []}


def test_the_check_sees_faults():
    figure = Figure()
    for x, text in [(0.5, "one"), (0.51, "two"), (0.99, "three"), (0.1, "fine")]:
        figure.text(x, 0.5, text)
    assert faults(figure) == ["'three' is clipped", "'one' overlaps 'two'"]
