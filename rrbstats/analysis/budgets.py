"""Budgets such as pss<600MiB, and whether a cohort keeps to them."""

import math
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from rrbstats.analysis.inputs import deciding_metric
from rrbstats.errors import InputError
from rrbstats.readers.tables.measures import SCALES
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import TAIL_PERCENT
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import Run, having
from rrbstats.stats import Floats
from rrbstats.stats.intervals import Estimate

# Runs say nothing of a boot that they missed, so how much slower it may be is an assumption.
UNSEEN_SLOWDOWN = 1.5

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

    @property
    def caps_a_tail(self) -> bool:
        """Whether it caps the slowest requests, which a rare slow boot can supply by itself."""
        in_tail = (self.metric.percentile or 0) > 100 - TAIL_PERCENT
        return in_tail and self.metric.quantity.per_request and self.metric.quantity.unit == "s" and "<" in self.sign

    def fit(self, found: Estimate, runs: Sequence[Run], confidence: float) -> Fit:
        """Only a whole interval settles it. Runs that all agree, as on having no errors, need none."""
        ends = found.interval(confidence)
        if math.isnan(ends[0]):
            if not found.testable:
                return Fit.IN_DOUBT
            ends = found.value, found.value
        meets = [_SIGNS[self.sign](end, self.limit) for end in ends]
        if all(meets):
            return Fit.WITHIN if self._is_borne_out(found, runs, confidence) else Fit.IN_DOUBT
        return Fit.IN_DOUBT if any(meets) else Fit.EXCLUDED

    def _is_borne_out(self, found: Estimate, runs: Sequence[Run], confidence: float) -> bool:
        """A p99 meets a limit if at most 1% of the samples miss it. That share shows a slow boot in full."""
        if self.metric.percentile is None:
            return True
        allowed = (100 - self.metric.percentile if "<" in self.sign else self.metric.percentile) / 100
        name = self.metric.quantity.name
        samples = [run.samples[name] for run in having(runs, name)]
        sizes, misses = np.array([len(each) for each in samples]), self._misses(samples)
        share = float(misses.sum() / sizes.sum())
        # Larger runs weigh more in the share, and so in its error.
        by_run = Estimate.mean_of(share + (misses - share * sizes) / sizes.mean())
        _, highest = replace(by_run, dependence=found.dependence, most_df=found.most_df).interval(confidence)
        if max(share, np.nan_to_num(highest)) > allowed:
            return False
        if not self.caps_a_tail:
            return True
        unseen = unseen_share(len(samples), confidence)
        share_if_slow = float(self._misses(samples, UNSEEN_SLOWDOWN).sum() / sizes.sum())
        return (1 - unseen) * share + unseen * share_if_slow <= allowed

    def _misses(self, samples: Sequence[Floats], slowdown: float = 1) -> Floats:
        return np.array([np.sum(~_SIGNS[self.sign](each * slowdown, self.limit)) for each in samples], dtype=float)


def unseen_share(runs: int, confidence: float) -> float:
    """Return the largest share of boots that so many runs could all have missed, whatever the distribution."""
    return 1 - math.pow(1 - confidence, 1 / runs)


def fit_of(
    budgets: Sequence[Budget], estimates: Mapping[Metric, Estimate], runs: Sequence[Run], confidence: float
) -> Fit:
    fits = [budget.fit(estimates[budget.metric], runs, confidence) for budget in budgets]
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
