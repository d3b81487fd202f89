"""The slowest endpoints of one cohort, such as a single log."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.checks import files
from rrbstats.errors import InputError, listing
from rrbstats.report.document import MOST_ROWS, Document, Notes, Paragraph, Table, as_csv
from rrbstats.runs.cohort import Cohort, values_of
from rrbstats.runs.findings import as_caveats
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import REQUEST, Quantity
from rrbstats.runs.run import has_endpoints, per_request_quantity
from rrbstats.runs.units import amount, count, percent
from rrbstats.stats import Floats


class Usage(NamedTuple):
    """An endpoint's good answers and their seconds, its share of the seconds of all, and its failures."""

    endpoint: str
    requests: int
    mean: float
    p50: float
    p95: float
    share: float
    failures: int


def usages(cohort: Cohort, order: str) -> list[Usage]:
    """Return every endpoint, with the largest value of the field `order` first."""
    quantity = _quantity(cohort)
    parts: dict[str, list[Floats]] = {}
    failures: Counter[str] = Counter()
    for run in cohort:
        if run.requests.endpoints is not None:
            failures.update(run.requests.endpoints.failures)
        if run.requests.endpoints and has_endpoints(run, quantity):
            for name, values in run.requests.endpoints.split(run.samples[quantity.name]).items():
                parts.setdefault(name, []).append(values)
    if not parts:
        raise InputError(
            f"{cohort.label or 'the runs'}: no request both succeeded and says which endpoint it went to. "
            "A table needs an `endpoint` column, and a Rails log with threads needs config.log_tags = [:request_id]"
        )
    times = {name: np.concatenate(each) for name, each in parts.items()}
    total = sum(each.sum() for each in times.values()) or 1
    found = []
    for name, each in times.items():
        p50, p95 = np.percentile(each, [50, 95]).tolist()
        found.append(Usage(name, len(each), float(each.mean()), p50, p95, float(each.sum() / total), failures[name]))
    found.sort(key=lambda usage: -getattr(usage, order))
    only_failing = [name for name, number in failures.most_common() if number and name not in times]
    return found + [Usage(name, 0, np.nan, np.nan, np.nan, 0, failures[name]) for name in only_failing]


def document(cohort: Cohort, order: str, full: bool) -> Document:
    found, quantity = usages(cohort, order), _quantity(cohort)
    slowest, costliest = max(found, key=lambda usage: usage.mean), max(found, key=lambda usage: usage.share)
    headline = f"Of {count(len(found), 'endpoint')}, {slowest.endpoint} is the slowest, at {amount(slowest.mean, 's')}"
    subject = "it" if costliest is slowest else costliest.endpoint
    headline += f" a request, and {subject} takes the most {quantity.noun} in all ({_share(costliest)})."
    shown = found if full else found[:MOST_ROWS]
    rows = []
    for usage in shown:
        times = [amount(value, "s") if usage.requests else "" for value in (usage.mean, usage.p50, usage.p95)]
        rows.append([usage.endpoint, f"{usage.requests:,}", *times, _share(usage), f"{usage.failures:,}"])
    hidden = f"--full has {count(len(found) - len(shown), 'more endpoint')}."
    return Document(
        Paragraph(headline, strong=True),
        _failures(found),
        _pooled_variants(cohort),
        Table(Usage._fields, rows),
        Paragraph(hidden) if len(shown) < len(found) else None,
        _notes(cohort),
    )


def _failures(found: list[Usage]) -> Paragraph | None:
    """An endpoint that fails is often quick, and so far down the table."""
    failing = sorted((usage for usage in found if usage.failures), key=lambda usage: -usage.failures)
    numbers = (f"{each.endpoint} ({each.failures:,} of {each.failures + each.requests:,})" for each in failing)
    return Paragraph(f"Requests failed at {listing(numbers, 3)}.") if failing else None


def _pooled_variants(cohort: Cohort) -> Paragraph | None:
    variants = values_of(cohort, "variant")
    if len(variants) < 2:
        return None
    return Paragraph(f"This pools the variants {listing(variants)}. To see one, add --where variant=NAME.")


def _notes(cohort: Cohort) -> Notes:
    # No allocations or GC times are shown, so what is said of those does not matter.
    findings = [each for each in files.loading([cohort], Metric(_quantity(cohort))) if each.code != "shared_counters"]
    left_out = sum(each.lines for run in cohort for each in run.load.left_out if each.code == "missing_requests")
    missing = f"{count(left_out, 'request')} never completed or cannot be read, and may have been the slowest."
    return Notes([("missing_requests", missing)] * bool(left_out) + as_caveats(findings))


def to_csv(cohort: Cohort, order: str) -> str:
    rows = ([None if value is np.nan else value for value in usage] for usage in usages(cohort, order))
    return as_csv([Usage._fields, *rows])


def _quantity(cohort: Cohort) -> Quantity:
    return per_request_quantity(cohort.runs) or REQUEST


def _share(usage: Usage) -> str:
    return percent(round(usage.share, 3))
