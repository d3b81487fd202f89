"""Which plots suit some runs or a result, by the name of their file."""

from collections.abc import Mapping, Sequence
from functools import partial

from rrbstats.analysis.outcome import Outcome
from rrbstats.cohort import Cohort
from rrbstats.plot import changes, distributions, per_run, timelines
from rrbstats.plot.canvas import cohorts_of
from rrbstats.plot.saving import Drawing
from rrbstats.runs import clock
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import QUANTITIES, REQUEST, Quantity


def comparison_drawings(results: Sequence[Outcome]) -> dict[str, Drawing]:
    """Return every plot that the runs of `results` can fill."""
    first, cohorts = results[0], cohorts_of(results)
    all_have_requests = all(REQUEST.name in cohort.quantities for cohort in cohorts.values())
    of_changes: dict[str, Drawing] = {}
    for number, result in enumerate(results, 1):
        suffix = f"_{number}" if len(results) > 1 else ""
        if all_have_requests:
            of_changes[f"change_by_percentile{suffix}"] = partial(changes.change_by_percentile, result)
        if result.is_suite:
            of_changes[f"forest{suffix}"] = partial(changes.forest, result)
    if first.is_suite:
        return of_changes
    of_cohorts = cohort_drawings(cohorts, first.options.confidence, first.options.percentiles)
    return of_cohorts | of_changes | diagnostic_drawings(cohorts, first.deciding.metric)


def cohort_drawings(
    cohorts: Mapping[str, Cohort], confidence: float = 0.95, percentiles: Sequence[float] | None = None
) -> dict[str, Drawing]:
    """Return the plots that each quantity of the runs asks for."""
    held = set.union(*(cohort.quantities for cohort in cohorts.values()))
    drawings: dict[str, Drawing] = {}
    for quantity in QUANTITIES.values():
        if quantity.name not in held:
            continue
        possible = _possible(quantity, cohorts, confidence, percentiles)
        for name in quantity.plots:
            if name == "runs":
                drawings[quantity.name] = possible[name]
            elif name in drawings:  # An earlier quantity has this plot too.
                drawings[f"{quantity.name}_{name}"] = possible[name]
            else:
                drawings[name] = possible[name]
    return drawings


def diagnostic_drawings(cohorts: Mapping[str, Cohort], metric: Metric) -> dict[str, Drawing]:
    runs = [run for cohort in cohorts.values() for run in cohort]
    drawings: dict[str, Drawing] = {}
    if clock(runs) is not None:
        drawings["run_order"] = partial(timelines.run_order, cohorts, metric.name)
    if any(run.requests.thread_sizes for run in runs):
        drawings["warmup"] = partial(timelines.warmup, cohorts)
    return drawings


def _possible(
    quantity: Quantity, cohorts: Mapping[str, Cohort], confidence: float, percentiles: Sequence[float] | None
) -> dict[str, Drawing]:
    """Return every plot that a quantity may list in its `plots`."""
    return {
        "runs": partial(per_run.runs, cohorts, quantity.name, confidence=confidence),
        "percentile_bars": partial(
            distributions.percentile_bars, cohorts, quantity.name, percentiles=percentiles, confidence=confidence
        ),
        "request_cdf": partial(distributions.request_cdf, cohorts),
        "request_tail": partial(distributions.request_cdf, cohorts, tail=True),
        "full_run_overlay": partial(distributions.full_run_overlay, cohorts),
    }
