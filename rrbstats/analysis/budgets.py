"""Budgets such as pss<600MiB, and whether a cohort keeps to them."""

import math
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from rrbstats.analysis.inputs import deciding_metric
from rrbstats.errors import InputError
from rrbstats.readers.tables.measures import SCALES
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import Metric
from rrbstats.stats.intervals import Estimate

_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BUDGET = re.compile(
    r"\s*(?P<metric>[^<>]+?)\s*(?P<sign>[<>]=?)\s*(?P<number>\d[\d_]*(\.\d+)?|\.\d+)\s*(?P<unit>\S*)\s*"
)


class Fit(StrEnum):
    """How a cohort stands to a budget, the best first."""

    WITHIN = "within"
    IN_DOUBT = "in doubt"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Budget:
    """A bound on a metric. `limit` is in the metric's stored unit, and `text` is how the user put it."""

    metric: Metric
    sign: str
    limit: float
    text: str

    def fit(self, found: Estimate, confidence: float) -> Fit:
        """Only a whole interval settles it. Runs that all agree, as on having no errors, need none."""
        ends = found.interval(confidence)
        if math.isnan(ends[0]):
            if not found.testable:
                return Fit.IN_DOUBT
            ends = found.value, found.value
        meets = [_SIGNS[self.sign](end, self.limit) for end in ends]
        if all(meets):
            return Fit.WITHIN
        return Fit.IN_DOUBT if any(meets) else Fit.EXCLUDED


def fit_of(budgets: Sequence[Budget], estimates: Mapping[Metric, Estimate], confidence: float) -> Fit:
    fits = [budget.fit(estimates[budget.metric], confidence) for budget in budgets]
    return max(fits, key=list(Fit).index, default=Fit.WITHIN)


def parse_budgets(within: object, cohorts: Collection[Cohort]) -> list[Budget]:
    """Read one budget or a list of them. Every cohort must have their metrics."""
    texts = within if isinstance(within, list | tuple) else [within]
    return [_parse(text, cohorts) for text in texts]


def _parse(text: object, cohorts: Collection[Cohort]) -> Budget:
    match = _BUDGET.fullmatch(text) if isinstance(text, str) else None
    if not match:
        raise InputError(f"within: {text!r} is not a budget such as 'pss<600MiB'. In a shell, put it in quotes")
    try:
        metric = deciding_metric(cohorts, match["metric"])
    except InputError as error:
        raise InputError(f"within: {error}") from None
    scales = SCALES.get(metric.quantity.unit, {"": 1, metric.quantity.unit: 1})
    scale = {name.casefold(): size for name, size in scales.items()}.get(match["unit"].casefold())
    if scale is None:
        units = ", ".join(name or "none" for name in scales)
        raise InputError(f"within: {text!r} needs one of these units after a plain number: {units}")
    limit = float(match["number"].replace("_", "")) * scale
    if metric.quantity.unit == "fraction" and not match["unit"] and limit >= 1:
        raise InputError(f"within: {text!r} is ambiguous; write it with a % sign")
    written = f"{metric.name} {match['sign']} {match['number']} {match['unit']}".strip()
    return Budget(metric, match["sign"], limit, written)
