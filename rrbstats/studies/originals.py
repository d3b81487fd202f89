"""Finding a study's original runs in a checkout of the author's repository."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs

from rrbstats.errors import InputError, listing
from rrbstats.readers.loading import NoRuns, load
from rrbstats.runs import Caveat, Run, having, pool
from rrbstats.runs.cohort import Cohort, as_text, text_of
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.quantities import REQUEST
from rrbstats.studies.arguments import as_path
from rrbstats.studies.schema import Definition, Selector

RUN_FILES = "rails_ruby_bench_*.json*"


def cache_of(study: str) -> Path:
    return platformdirs.user_cache_path("rrbstats") / study


def checkout_for(study: str, data: str | os.PathLike[str] | None) -> Path:
    given, origin = data, "--data"
    if data is None or data == "":
        given, origin = os.environ.get("RRBSTATS_DATA"), "RRBSTATS_DATA"
        if not given:
            return cache_of(study)
    checkout = as_path(given, "data")
    if not checkout.is_dir():
        raise InputError(f"{given}: no such folder ({origin})")
    return checkout


def original_cohorts(definition: Definition, checkout: Path) -> dict[str, Cohort]:
    """Return those of the study's cohorts that have runs in `checkout`."""
    roots = [checkout / root for root in definition.upstream.roots] if definition.upstream else []
    selectors = {label: cohort.select for label, cohort in definition.cohorts.items() if cohort.select}
    places = {tuple(selector.folders) for selector in selectors.values()}
    loaded = {folders: _load(roots, folders) for folders in places}
    cohorts = {}
    for label, selector in selectors.items():
        everything = loaded[tuple(selector.folders)]
        runs = tuple(run for run in everything if _matches(run, selector))
        if runs:
            cohorts[label] = replace(everything, runs=runs, label=label)
    return cohorts


def _matches(run: Run, selector: Selector) -> bool:
    return all(text_of(run, key) == as_text(value) for key, value in selector.where.items())


def unconfirmed(definition: Definition, labels: Iterable[str]) -> Iterator[Caveat]:
    selectors = {label: definition.cohorts[label].select for label in labels}
    inferred = [label for label, selector in selectors.items() if selector and not selector.confirmed]
    if inferred:
        yield Caveat("unconfirmed", f"Which files belong to these cohorts is inferred: {listing(inferred)}.")


def incomplete(definition: Definition, cohorts: Mapping[str, Cohort]) -> Iterator[Caveat]:
    odd = []
    for label, cohort in cohorts.items():
        published = definition.cohorts[label].published.get("runs")
        if published and float(published) != len(cohort):
            odd.append(f"{label} has {len(cohort)}, not {float(published):g}")
    if odd:
        yield Caveat("other_runs", f"These are not all the runs of the post, or not only those: {'; '.join(odd)}.")


def recompute(cohort: Cohort, number: str) -> float:
    """Return a published number by RRB's own definition, which pools samples; NaN if the runs lack it."""
    if number == "runs":
        return len(cohort)
    if number == "requests":
        return sum(run.size(REQUEST.name) for run in cohort)
    name, statistic, rank = re.fullmatch(r"(.*?)(_variance|_rank_(\d+))?", number).groups()  # type: ignore[union-attr]
    metric = metric_named(name)
    runs = having(cohort.runs, metric.quantity.name)
    if not runs:
        return np.nan
    pooled = pool(runs, metric.quantity.name)
    if rank:
        return float(pooled.values[int(rank)]) if int(rank) < pooled.size else np.nan
    if statistic:
        return float(pooled.values.var(ddof=1)) if pooled.size > 1 else np.nan
    if metric.percentile is None:
        return float(pooled.values.mean())
    return float(pooled.percentiles([metric.percentile])[0])


def _load(roots: list[Path], folders: tuple[str, ...]) -> Cohort:
    # Subfolders hold runs that the posts left out, and one run may be in several folders under one name.
    files: dict[str, Path] = {}
    for root in roots:
        for folder in folders:
            files |= {path.name: path for path in sorted((root / folder).glob(RUN_FILES))}
    try:
        return load(sorted(files.values()), on_error="skip")
    except NoRuns:
        if files:
            raise
        return Cohort(())
