"""Colours and sizes, read from the user's matplotlib style at the moment of drawing."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import matplotlib
from matplotlib.colors import is_color_like, to_hex, to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.typing import ColorType

from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import InputError, listing

# Petroff's colours, chosen to stay apart under colour blindness (arXiv:2107.02270). Pink and navy stand in for his
# two reds, because red and green are kept for verdicts.
PALETTE = ("#3f90da", "#ffa90e", "#832db6", "#94a4a2", "#e586c0", "#a96b59", "#27408b", "#b9ac70", "#717581", "#92dadd")

# A grey that shows on light and dark backgrounds alike.
FAINT = "#7d828c"

# Marks Axes that rrbstats made, whose figure it may therefore resize.
OURS = "rrbstats"

Colors: TypeAlias = Sequence[ColorType] | Mapping[Any, ColorType] | None


def ink(opacity: float = 1.0) -> str:
    """Return the colour of text, which every style keeps visible on its background."""
    return _hex(to_rgba(matplotlib.rcParams["text.color"], opacity))


def verdict_colour(verdict: Verdict) -> str:
    """These carry a meaning, so they do not follow the colour cycle."""
    meanings = {Verdict.IMPROVED: "#00876c", Verdict.REGRESSED: "#d6391a", Verdict.INCONCLUSIVE: FAINT}
    return meanings.get(verdict, ink())


def points(size: str | float) -> float:
    """Return a font size such as "small" in points."""
    return FontProperties(size=size).get_size_in_points()


def palette() -> Sequence[str]:
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    if cycle == matplotlib.rcParamsDefault["axes.prop_cycle"] or "color" not in cycle.keys:
        return PALETTE
    return [_hex(colour) for colour in cycle.by_key()["color"]]


def colours(places: Sequence[int | None]) -> list[str]:
    """Colour cohorts by their place in the split that they came from, as long as that keeps them apart."""
    available = palette()
    slots = [place % len(available) for place in places if place is not None]
    if len(set(slots)) != len(places):
        slots = [index % len(available) for index in range(len(places))]
    return [available[slot] for slot in slots]


def chosen_colours(colors: Colors, labels: Sequence[str]) -> dict[str, str]:
    """Check a caller's `colors=`, and return them by label."""
    if colors is None:
        return {}
    if isinstance(colors, Mapping):
        chosen = {str(label): colour for label, colour in colors.items()}
        if chosen and chosen.keys().isdisjoint(labels):
            raise InputError(f"colors: it names none of the cohorts, which are {listing(labels)}")
    elif isinstance(colors, str) or not hasattr(colors, "__len__"):
        raise InputError(f"colors: {colors!r} is neither a list of colours nor {{label: colour}}")
    elif len(colors) < len(labels):
        raise InputError(f"colors: {len(colors)} given, but each cohort needs one: {listing(labels)}")
    else:
        chosen = dict(zip(labels, colors, strict=False))
    for colour in chosen.values():
        if not is_color_like(colour):
            raise InputError(f"colors: {colour!r} is not a colour that matplotlib knows")
    return {label: _hex(colour) for label, colour in chosen.items()}


def _hex(colour: ColorType) -> str:
    return to_hex(colour, keep_alpha=to_rgba(colour)[3] < 1)
