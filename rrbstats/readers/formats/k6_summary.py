"""k6's summary: `--summary-export`, or the data that `handleSummary` is given. A file is a run."""

import re
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats.k6 import DROPPED, DROPPED_ITERATIONS, REQUEST
from rrbstats.readers.summaries import summary_run
from rrbstats.runs import Run

_Count = Annotated[int, Meta(ge=0, le=10**15)]
_PERCENTILE = re.compile(r"p\((\d{1,2}(\.\d+)?)\)")
_NAMED_STATISTICS = {"avg": None, "med": 50.0}


class _Counter(Struct):
    count: _Count
    rate: Annotated[float, Meta(ge=0, le=1e15)]


class _Rate(Struct):
    """Of `http_req_failed`, those that pass are the requests that failed."""

    passes: _Count


def recognises(file: File) -> bool:
    metrics = file.fields.get("metrics")
    return isinstance(metrics, dict) and ("root_group" in file.fields or "http_reqs" in metrics)


def read(file: File) -> list[Run]:
    metrics = {name: _values(metric) for name, metric in file.fields["metrics"].items()}
    if "http_reqs" not in metrics:
        raise InputError("metrics: this summary of k6 has no http_reqs")
    made = shaped(metrics["http_reqs"], _Counter, "metrics.http_reqs")
    failures = shaped(metrics.get("http_req_failed", {"passes": 0}), _Rate, "metrics.http_req_failed").passes
    run = summary_run(made.count, failures, made.rate, _times(metrics), {"tool": "k6"})

    if "http_req_failed" not in metrics:  # Versions before 0.31 do not say.
        run = replace(run, samples={name: values for name, values in run.samples.items() if name != "error_rate"})
    if "iterations" in metrics and run.totals:
        # Each hop of a redirect is a request, so only the script's iterations show how fast the work went.
        pace = shaped(metrics["iterations"], _Counter, "metrics.iterations").rate
        run = replace(run, totals=run.totals._replace(pace=pace))
    if DROPPED in metrics and shaped(metrics[DROPPED], _Counter, f"metrics.{DROPPED}").count:
        run = replace(run, caveats=(DROPPED_ITERATIONS,))
    return [run]


def _values(metric: Any) -> Any:
    return metric.get("values", metric) if isinstance(metric, dict) else metric


def _times(metrics: dict[str, Any]) -> dict[float | None, float]:
    of_successes = f"{REQUEST}{{expected_response:true}}"
    name = of_successes if of_successes in metrics else REQUEST
    times = {}
    for key, value in shaped(metrics.get(name, {}), dict[str, Any], f"metrics.{name}").items():
        percentile = _PERCENTILE.fullmatch(key)
        if percentile or key in _NAMED_STATISTICS:
            percent = float(percentile[1]) if percentile else _NAMED_STATISTICS[key]
            times[percent] = shaped(value, float, f"metrics.{name}.{key}") / 1000
    return times
