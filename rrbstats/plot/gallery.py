"""Which plots suit some runs or a result, by the name of their file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from rrbstats.analysis.cohort_estimates import cohorts_of
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained, standing_out
from rrbstats.analysis.outcome import Outcome
from rrbstats.analysis.settings import grid_keys
from rrbstats.plot import changes, distributions, grids, per_run, timelines
from rrbstats.plot.canvas import Cohorts, labelled
from rrbstats.plot.saving import Drawing
from rrbstats.runs import clock
from rrbstats.runs.cohort import Cohort, text_of
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import per_request_quantity, quantities_of

LONGEST_SLUG = 60


def comparison_drawings(results: Sequence[Outcome]) -> dict[str, Drawing]:
    """Return every plot that the runs of `results` can fill."""
    first, cohorts = results[0], cohorts_of(results)
    all_have_requests = all(per_request_quantity(cohort.runs) for cohort in cohorts.values())
    of_changes = change_drawings(results)
    for suffix, result in zip(_suffixes(results), results, strict=True):
        if all_have_requests:
            of_changes[f"change_by_percentile{suffix}"] = partial(changes.change_by_percentile, result)
        if result.is_suite:
            of_changes[f"forest{suffix}"] = partial(changes.forest, result)
    if first.is_suite:
        return of_changes
    of_cohorts = cohort_drawings(results, first.options.confidence, first.options.percentiles)
    return of_cohorts | of_changes | diagnostic_drawings(cohorts, first.deciding.metric)


def grid_drawings(results: Mapping[str, Outcome], has_budget: bool) -> dict[str, Drawing]:
    """Return the heat map if two settings tell the cohorts apart, and the trade-off if there is a budget."""
    cohorts = cohorts_of(list(results.values())).values()
    keys = grid_keys(cohorts)
    cells = {tuple(text_of(cohort.runs[0], key) for key in keys) for cohort in cohorts}
    drawings: dict[str, Drawing] = {}
    if len(keys) == 2 and len(cells) == len(cohorts) > 3:
        drawings["grid"] = partial(grids.grid, results)
    if has_budget:
        drawings["tradeoff"] = partial(grids.tradeoff, results)
    return drawings


def endpoint_drawings(found: Sequence[EndpointOutcome]) -> dict[str, Drawing]:
    suffixes = _suffixes([each.overall for each in found])
    named = zip(suffixes, found, strict=True)
    return {f"endpoints{suffix}": partial(changes.forest, each) for suffix, each in named if each.rows}


def explanation_drawings(explained: Sequence[Explained]) -> dict[str, Drawing]:
    """Return a plot of each table in which something stands out."""
    return {
        f"{name}{suffix}": partial(changes.forest, found)
        for suffix, each in zip(_suffixes([each.overall for each in explained]), explained, strict=True)
        for name, found in each.tables.items()
        if standing_out(found)
    }


def _suffixes(results: Sequence[Outcome]) -> list[str]:
    """Return what tells the candidates' files apart."""
    if len(results) == 1:
        return [""]
    return [f"_{slug}" for slug in slugs([result.candidate.label for result in results])]


def change_drawings(results: Sequence[Outcome], metric: str | None = None) -> dict[str, Drawing]:
    """Return the panel of every candidate's change: "change", or for a metric such as memory, "memory_change"."""
    name = "change" if metric is None else f"{metric}_change"
    return {name: partial(changes.change, list(results), metric)}


def slugs(labels: Sequence[str]) -> list[str]:
    """Return a part of a file name for each label: safe anywhere, and distinct even where case is ignored."""
    found: list[str] = []
    for label in labels:
        stem = re.sub(r"[^a-z0-9.]+", "-", label.lower())[:LONGEST_SLUG].strip("-.") or "cohort"
        slug, copy = stem, 1
        while slug in found:
            copy += 1
            slug = f"{stem}-{copy}"
        found.append(slug)
    return found


def cohort_drawings(
    cohorts: Cohorts, confidence: float | None = None, percentiles: Sequence[float] | None = None
) -> dict[str, Drawing]:
    """Return the plots that each quantity of the runs asks for."""
    runs = [run for cohort in labelled(cohorts).values() for run in cohort]
    drawings: dict[str, Drawing] = {}
    for quantity in quantities_of(runs):
        possible = _possible(quantity, cohorts, confidence, percentiles)
        for name in quantity.plots:
            if name == "runs":
                drawings[_file_name(quantity)] = possible[name]
            elif quantity.per_request and quantity != per_request_quantity(runs):
                continue  # Where there are request times, the distribution is drawn of those.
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


def _file_name(quantity: Quantity) -> str:
    """The name of a user's own quantity may be any text."""
    return re.sub(r"\W+", "_", quantity.name)[:LONGEST_SLUG]


def _possible(
    quantity: Quantity, cohorts: Cohorts, confidence: float | None, percentiles: Sequence[float] | None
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
