"""The options of an analysis, checked once."""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rrbstats.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `rrbstats.compare` for the meaning of each."""

    metric: str | None = None
    margin: float = 0.01
    confidence: float = 0.95
    percentiles: Sequence[float] | None = None
    resamples: int = 10_000
    rng: int | np.random.Generator | None = 0
    interval: str = "fieller"
    paired: bool | None = None

    def __post_init__(self) -> None:
        check_fraction("margin", self.margin, example=0.01, least=0)
        check_fraction("confidence", self.confidence, example=0.95, least=0.5)
        if self.percentiles is not None:
            object.__setattr__(self, "percentiles", checked_percentiles(self.percentiles))
        if not isinstance(self.resamples, numbers.Integral) or not 100 <= self.resamples <= 1_000_000:
            raise InputError(f"resamples: {self.resamples!r} is not a whole number from 100 to 1,000,000")
        if self.interval not in ("fieller", "bootstrap"):
            raise InputError(f"interval: {self.interval!r} is neither 'fieller' nor 'bootstrap'")
        if self.paired not in (None, True, False):
            raise InputError(f"paired: {self.paired!r} is not True, False or None")

    @cached_property
    def seed(self) -> int:
        try:
            return int(np.random.default_rng(self.rng).integers(2**63))
        except (TypeError, ValueError) as error:
            raise InputError(f"rng: {self.rng!r} is neither a seed nor a NumPy generator") from error


def checked_percentiles(given: float | Iterable[float]) -> tuple[float, ...]:
    percents = tuple(given) if isinstance(given, Iterable) else (given,)
    for percent in percents:
        if not isinstance(percent, numbers.Real) or not 0 <= percent <= 100:
            raise InputError(f"percentiles: {percent!r} is not a number from 0 to 100")
    if any(0 < percent < 1 for percent in percents) and max(percents) <= 1:
        meant = ", ".join(f"{100 * percent:.10g}" for percent in percents)
        raise InputError(f"percentiles: they go from 0 to 100, so write [{meant}]. For one below 1, list another too")
    return percents


def check_fraction(name: str, value: float, *, example: float, least: float = math.ulp(0)) -> None:
    if not isinstance(value, numbers.Real) or not least <= value < 1:
        bounds = f"between {round(least, 9):g} and 1"
        raise InputError(f"{name}: {value!r} is not a fraction {bounds}, such as {example} for {example:.0%}")
