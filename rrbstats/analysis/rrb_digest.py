"""What RRB's `process.rb` computes, for scripts that depend on it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from rrbstats.runs import Run, Value
from rrbstats.runs.cohort import as_text
from rrbstats.stats import Floats
from rrbstats.stats.bootstrap import Pool

DEFAULT_GLOB = "rails_ruby_bench_*.json"
DEFAULT_KEYS = "RUBY_VERSION,warmup_iterations,discourse_revision,random_seed"
REQUEST_PERCENTILES = (0, 1, 5, 10, 50, 90, 95, 99, 100)
THREAD_PERCENTILES = (0, 10, 50, 90, 100)


def group(runs: Sequence[Run], keys: Sequence[str]) -> dict[str, list[Run]]:
    """Return the runs under `process.rb`'s cohort names, in order of first appearance."""
    by_values: dict[tuple[str | None, ...], list[Run]] = {}
    for run in runs:
        by_values.setdefault(tuple(ruby_text(run.keys.get(key)) for key in keys), []).append(run)
    names = [",".join(value or "" for value in values) for values in by_values]
    cohorts = {}
    for name, (values, members) in zip(names, by_values.items(), strict=True):
        # Where commas or nulls would give two cohorts one name, spell the values out.
        cohorts[name if names.count(name) == 1 else json.dumps(values)] = members
    return cohorts


def digest(cohorts: dict[str, list[Run]], keys: Sequence[str], files: Sequence[str]) -> dict[str, Any]:
    """Return the content of `process_output.json`."""
    return {
        "cohort_indices": list(keys),
        "input_files": list(files),
        "req_time_by_cohort": {name: np.sort(_pooled(runs, "request")).tolist() for name, runs in cohorts.items()},
        "run_by_cohort": {name: [_pooled([run], "thread").tolist() for run in runs] for name, runs in cohorts.items()},
        "throughput_by_cohort": {name: _pooled(runs, "throughput").tolist() for name, runs in cohorts.items()},
        "startup_by_cohort": {name: _pooled(runs, "startup", "time").tolist() for name, runs in cohorts.items()},
        "processed": {"cohort": {name: _summary(cohorts[name]) for name in sorted(cohorts)}},
    }


def _pooled(runs: Sequence[Run], *quantities: str) -> Floats:
    return np.concatenate([run.samples.get(quantity, np.empty(0)) for run in runs for quantity in quantities])


def _summary(runs: Sequence[Run]) -> dict[str, Any]:
    requests, throughputs = _pooled(runs, "request"), np.sort(_pooled(runs, "throughput"))
    return {
        "data_points": len(requests),
        "full_runs": len(runs),
        "request_percentiles": _percentiles(requests, REQUEST_PERCENTILES),
        "run_percentiles": _percentiles(_pooled(runs, "thread"), THREAD_PERCENTILES),
        "throughputs": throughputs.tolist(),
        **_moments(throughputs, "throughput"),
        **_moments(np.sort(_pooled(runs, "startup", "time")), "startup"),
    }


def _percentiles(values: Floats, percents: Sequence[int]) -> dict[str, float | None]:
    names = [str(percent) for percent in percents]
    if not len(values):
        return dict.fromkeys(names)
    return dict(zip(names, Pool([values]).percentiles(percents).tolist(), strict=True))


def _moments(values: Floats, name: str) -> dict[str, float | None]:
    mean = variance = None
    if len(values) > 0:
        mean = float(values.cumsum()[-1] / len(values))  # Ruby adds from left to right.
    if len(values) > 1:
        variance = float(values.var(ddof=1))
    return {f"{name}_mean": mean, f"{name}_median": _percentiles(values, [50])["50"], f"{name}_variance": variance}


def ruby_text(value: Value) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return as_text(value)
