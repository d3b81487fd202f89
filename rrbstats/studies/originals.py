"""Finding a study's original runs in a checkout of the author's repository."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs

from rrbstats.cohort import Cohort, as_text, text_of
from rrbstats.errors import InputError, listing
from rrbstats.readers.loading import NoRuns, load
from rrbstats.runs import Caveat, having, pool
from rrbstats.runs.metrics import metric_named
from rrbstats.studies.schema import Definition

RUN_FILES = "rails_ruby_bench_*.json*"


def cache_of(study: str) -> Path:
    return platformdirs.user_cache_path("rrbstats") / study


def checkout_for(study: str, data: str | os.PathLike[str] | None) -> Path:
    given = data or os.environ.get("RRBSTATS_DATA")
    if not given:
        return cache_of(study)
    if not (checkout := Path(given).expanduser()).is_dir():
        raise InputError(f"{given}: no such folder ({'--data' if data else 'RRBSTATS_DATA'})")
    return checkout


def original_cohorts(definition: Definition, checkout: Path) -> dict[str, Cohort]:
    """Return those of the study's cohorts that have runs in `checkout`."""
    roots = [checkout / root for root in definition.upstream.roots] if definition.upstream else []
    selectors = {label: cohort.select for label, cohort in definition.cohorts.items() if cohort.select}
    loaded = {folders: _load(roots, folders) for folders in {tuple(each.folders) for each in selectors.values()}}
    cohorts = {}
    for label, selector in selectors.items():
        everything, wanted = loaded[tuple(selector.folders)], selector.where.items()
        if runs := tuple(
            run for run in everything if all(text_of(run, key) == as_text(value) for key, value in wanted)
        ):
            cohorts[label] = replace(everything, runs=runs, label=label)
    return cohorts


def unconfirmed(definition: Definition, labels: Iterable[str]) -> Iterator[Caveat]:
    selectors = {label: definition.cohorts[label].select for label in labels}
    if inferred := [label for label, selector in selectors.items() if selector and not selector.confirmed]:
        yield Caveat("unconfirmed", f"Which files belong to these cohorts is inferred: {listing(inferred)}.")


def incomplete(definition: Definition, cohorts: Mapping[str, Cohort]) -> Iterator[Caveat]:
    published = {label: definition.cohorts[label].published.get("runs") for label in cohorts}
    if odd := [
        f"{label} has {len(cohorts[label])}, not {float(runs):g}"
        for label, runs in published.items()
        if runs and float(runs) != len(cohorts[label])
    ]:
        yield Caveat("other_runs", f"These are not all the runs of the post, or not only those: {'; '.join(odd)}.")


def recompute(cohort: Cohort, number: str) -> float:
    """Return a published number by RRB's own definition, which pools samples; NaN if the runs lack it."""
    if number in ("runs", "requests"):
        return len(cohort) if number == "runs" else sum(run.size("request") for run in cohort)
    name, statistic, rank = re.fullmatch(r"(.*?)(_variance|_rank_(\d+))?", number).groups()  # type: ignore[union-attr]
    metric = metric_named(name)
    if not (runs := having(cohort.runs, metric.quantity.name)):
        return np.nan
    pooled = pool(runs, metric.quantity.name)
    if rank:
        return float(pooled.values[int(rank)]) if int(rank) < pooled.size else np.nan
    if statistic:
        return float(pooled.values.var(ddof=1)) if pooled.size > 1 else np.nan
    return float(pooled.values.mean() if metric.percentile is None else pooled.percentiles([metric.percentile])[0])


def _load(roots: list[Path], folders: tuple[str, ...]) -> Cohort:
    # Subfolders hold runs that the posts left out, and one run may be in several folders under one name.
    files = {
        path.name: path for root in roots for folder in folders for path in sorted((root / folder).glob(RUN_FILES))
    }
    try:
        return load(sorted(files.values()), on_error="skip")
    except NoRuns:
        if files:
            raise
        return Cohort(())
