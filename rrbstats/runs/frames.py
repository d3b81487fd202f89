"""Runs as a DataFrame with a row a request, and that frame as runs again.

The column `run_info` has all that holds for a whole run. So it survives any choice of rows, `concat` and CSV.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from rrbstats.errors import InputError
from rrbstats.runs.filtering import holds_for_any_part, of_each_request
from rrbstats.runs.findings import Caveat
from rrbstats.runs.parts import Configuration, Load, Origin, Recording
from rrbstats.runs.quantities import REQUEST, Quantity, known_quantities
from rrbstats.runs.requests import EndpointColumn, Requests
from rrbstats.runs.run import Run, per_request_quantity
from rrbstats.stats import Floats

if TYPE_CHECKING:
    import pandas as pd

INFO = "run_info"


class _Info(msgspec.Struct):
    """`totals` has the sum of each column, by which a frame is known to be whole."""

    identity: str
    totals: dict[str, float]
    samples: dict[str, list[float]]
    own_quantities: tuple[Quantity, ...]
    pooled: frozenset[str]
    load: Load
    configuration: Configuration
    recording: Recording
    is_window: bool
    caveats: tuple[Caveat, ...]
    failures: Mapping[str, int]
    redirects: Mapping[str, int]


def request_columns(run: Run, index: int) -> dict[str, Any]:
    """Return nothing for a run without requests of its own."""
    import pandas as pd

    if not per_request_quantity([run]):
        return {}
    requests, own = run.requests, {each.name: run.samples[each.name] for each in of_each_request(run)}
    rows = len(next(iter(own.values())))
    seconds = own.get(REQUEST.name, np.full(rows, np.nan))
    columns: dict[str, Any] = {"run": index, "thread": pd.NA, "seconds": seconds, "count": 1, "endpoint": None}
    columns["position"] = np.arange(rows)
    if REQUEST.name in run.pooled:
        columns["run"] = pd.NA
    if requests.thread_sizes:
        columns["thread"] = np.repeat(range(len(requests.thread_sizes)), requests.thread_sizes)
    if requests.counts is not None:
        columns["count"] = requests.counts.astype(int)
    if requests.endpoints and len(requests.endpoints) == rows:
        columns["endpoint"] = np.array(requests.endpoints.names, dtype=object)[requests.endpoints.indices]
    return columns | {name: values for name, values in own.items() if name not in (REQUEST.name, *columns)}


def info_of(run: Run) -> str:
    own = {each.name: run.samples[each.name] for each in of_each_request(run)}
    content = run.name.encode() + b"".join(values.tobytes() for values in own.values())
    column = run.requests.endpoints
    info = _Info(
        identity=run.fingerprint or hashlib.sha256(content).hexdigest()[:16],
        totals={name: float(values.sum()) for name, values in own.items()},
        samples={name: values.tolist() for name, values in run.samples.items() if name not in own},
        own_quantities=run.own_quantities,
        pooled=run.pooled,
        load=run.load,
        configuration=run.configuration,
        recording=run.recording,
        is_window=run.origin.is_window,
        caveats=run.caveats,
        failures=column.failures if column else {},
        redirects=column.redirects if column else {},
    )
    return msgspec.json.encode(info, enc_hook=lambda value: value.item()).decode()


def runs_of(frame: pd.DataFrame) -> list[Run]:
    if frame.empty or frame[INFO].isna().any():
        raise InputError(f"it has no rows, or rows without a {INFO}")
    try:
        groups = frame.groupby(INFO, observed=True, sort=False)
        parts = [(msgspec.json.decode(str(text), type=_Info), rows) for text, rows in groups]
        # If only the runs that a filter spared kept their throughput, those alone would decide.
        is_whole = all(_is_whole(info, rows) for info, rows in parts)
        return [_run_of(info, rows, is_whole) for info, rows in parts]
    except (msgspec.MsgspecError, KeyError) as error:
        raise InputError(f"it is not as requests_frame() made it: {error}") from None


def _own_samples(info: _Info, rows: pd.DataFrame) -> dict[str, Floats]:
    columns = {name: "seconds" if name == REQUEST.name else name for name in info.totals}
    return {name: rows[column].to_numpy(float) for name, column in columns.items() if column in rows}


def _is_whole(info: _Info, rows: pd.DataFrame) -> bool:
    return all(math.isclose(values.sum(), info.totals[name]) for name, values in _own_samples(info, rows).items())


def _run_of(info: _Info, rows: pd.DataFrame, is_whole: bool) -> Run:
    if "position" in rows:
        rows = rows.sort_values("position", kind="stable")
    sizes: tuple[int, ...] = ()
    if "thread" in rows and rows["thread"].notna().all():
        rows = rows.sort_values("thread", kind="stable")
        sizes = tuple(rows.groupby("thread").size().tolist())
    own = _own_samples(info, rows)
    if not own or not all(np.isfinite(values).all() and values.min() >= 0 for values in own.values()):
        raise InputError("its times are missing, or are not all numbers from zero up")
    known = known_quantities(info.own_quantities)
    others = {
        name: np.array(each) for name, each in info.samples.items() if is_whole or holds_for_any_part(known[name])
    }
    endpoints = None
    if "endpoint" in rows and rows["endpoint"].notna().all():
        endpoints = replace(EndpointColumn.of(rows["endpoint"]), failures=info.failures, redirects=info.redirects)
    counts = rows["count"].to_numpy(float) if "count" in rows and (rows["count"] != 1).any() else None
    return Run(
        samples=others | own,
        own_quantities=info.own_quantities,
        pooled=info.pooled,
        requests=Requests(counts=counts, thread_sizes=sizes, endpoints=endpoints),
        load=info.load if is_whole else replace(info.load, is_filtered=True),
        origin=Origin(fingerprint=info.identity if is_whole else None, is_window=info.is_window, caveats=info.caveats),
        configuration=info.configuration,
        recording=info.recording,
    )
