"""k6's summary, old or new: `--summary-export`, or the data that `handleSummary` is given. A file is a run."""

import re
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta

from rrbstats.errors import InputError
from rrbstats.readers.fields import first_has_key, shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats.k6 import DROPPED, DROPPED_ITERATIONS, REQUEST
from rrbstats.readers.summaries import Times, summary_run
from rrbstats.runs import Configuration, LeftOut, Load, Run, Totals

Metrics = dict[str, dict[str, Any]]

_Figure: Any = Annotated[float, Meta(ge=0, le=1e15)]
_PERCENTILE = re.compile(r"p\(?(\d{1,2}(\.\d+)?)\)?")
_NAMED_STATISTICS = {"avg": None, "med": 50.0, "max": 100.0}
_K6 = Configuration(settings={"tool": "k6"}, causes={"tool": ("tool",)})


def recognises(file: File) -> bool:
    metrics, results = file.fields.get("metrics"), file.fields.get("results")
    is_new = isinstance(results, dict) and "config" in file.fields and first_has_key(results.get("metrics"), "contains")
    return is_new or (isinstance(metrics, dict) and ("root_group" in file.fields or "http_reqs" in metrics))


def read(file: File) -> list[Run]:
    metrics = _old_metrics(file.fields) if "metrics" in file.fields else _new_metrics(file.fields)
    if "http_reqs" not in metrics:
        raise InputError("metrics: this summary of k6 has no http_reqs")
    requests, rate = int(_figure(metrics, "http_reqs", "count")), _figure(metrics, "http_reqs", "rate")
    # The "passes" of http_req_failed are the requests that failed.
    failures = int(_figure(metrics, "http_req_failed", "passes"))
    if failures > requests:
        raise InputError(f"it contradicts itself: {failures} of {requests} requests failed")
    # Each hop of a redirect is a request, so only the script's iterations show how fast the work went.
    pace = _figure(metrics, "iterations", "rate") if "iterations" in metrics else rate
    dropped = int(_figure(metrics, DROPPED, "count"))
    left_out = (LeftOut(DROPPED_ITERATIONS, dropped),) if dropped else ()
    load = Load(failures=failures, totals=Totals(requests - failures, pace), left_out=left_out)
    run = summary_run(rate, _times(metrics), load, _K6)
    if "http_req_failed" not in metrics:  # Versions before 0.31 do not count failures.
        run = replace(run, samples={name: values for name, values in run.samples.items() if name != "error_rate"})
    return [run]


def _old_metrics(document: dict[str, Any]) -> Metrics:
    metrics = shaped(document["metrics"], Metrics, "metrics")
    return shaped({name: metric.get("values", metric) for name, metric in metrics.items()}, Metrics, "metrics")


def _new_metrics(document: dict[str, Any]) -> Metrics:
    """Give the metrics of `--new-machine-readable-summary` the old layout. Its counters have no rate."""
    if not str(document.get("version")).startswith("1."):
        raise InputError(f"version: {document.get('version')!r} is unknown; k6's new summary has 1.0.0")
    seconds = _figure(shaped({"config": document["config"]}, Metrics), "config", "duration")
    if not seconds:
        raise InputError("config.duration: it is 0, so there is no rate")
    listed = shaped(document["results"]["metrics"], list[dict[str, Any]], "results.metrics")
    metrics = shaped({str(each.get("name")): each.get("values") for each in listed}, Metrics, "results.metrics")
    for name, values in metrics.items():
        values["passes"] = values.get("matches")
        if "count" in values:
            values["rate"] = _figure(metrics, name, "count") / seconds
    return metrics


def _figure(metrics: Metrics, name: str, key: str) -> float:
    """k6 omits a metric that has no samples, which therefore counts as 0."""
    return shaped(metrics[name].get(key), _Figure, f"{name}.{key}") if name in metrics else 0


def _times(metrics: Metrics) -> Times:
    of_successes = f"{REQUEST}{{expected_response:true}}"
    name = of_successes if of_successes in metrics else REQUEST
    times = {}
    for key in metrics.get(name, {}):
        percentile = _PERCENTILE.fullmatch(key)
        if (percentile or key in _NAMED_STATISTICS) and metrics[name][key] is not None:
            percent = float(percentile[1]) if percentile else _NAMED_STATISTICS[key]
            times[percent] = _figure(metrics, name, key) / 1000
    return times
