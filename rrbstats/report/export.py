"""A comparison as data, at full precision."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from rrbstats.analysis.breakdown import BreakdownOutcome
from rrbstats.analysis.budgets import Fit
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained, standing_out
from rrbstats.analysis.gate import Ruling
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.ranking import Ranking
from rrbstats.analysis.work import cases_in, changes_in, is_judged_by_work
from rrbstats.report import breakdowns, wording
from rrbstats.report.document import as_csv, one_line
from rrbstats.runs.findings import Finding

FORMAT = 1


def to_json(
    results: Sequence[Outcome],
    *,
    ranking: Ranking | None = None,
    endpoints: Sequence[EndpointOutcome] = (),
    explained: Sequence[Explained] = (),
) -> str:
    records = [_record(result) for result in results]
    for record, found in zip(records, endpoints, strict=False):
        record |= _endpoint_record(found)
    for record, each in zip(records, explained, strict=False):
        record |= _explanation_record(each)
    body = {"comparisons": records, "ranking": _ranking_record(ranking)} if ranking else records[0]
    return as_json(body)


def gate_to_json(
    ruling: Ruling, limit: float, result: Outcome, endpoints: EndpointOutcome | None, explained: Explained | None
) -> str:
    return as_json(
        {
            "status": ruling.status,
            "max_regression": float(limit),
            "reasons": list(map(finding_record, ruling.reasons)),
            "more_runs": ruling.more_runs,
            "comparison": _record(result)
            | (_endpoint_record(endpoints) if endpoints else {})
            | (_explanation_record(explained) if explained else {}),
        }
    )


def _ranking_record(ranking: Ranking) -> dict[str, Any]:
    winner, tied = ranking.winner, list(map(one_line, ranking.tied))
    changes = ("change", "change_low", "change_high")
    return {
        "best": tied[0] if tied else None,
        "tied": tied,
        **{name: plain_value(getattr(winner.deciding, name)) if winner else None for name in changes},
        "budgets": [budget.text for budget in ranking.budgets],
        **{fit.name.lower(): list(map(one_line, ranking.labels_that(fit))) for fit in Fit},
    }


def as_json(body: dict[str, Any]) -> str:
    return msgspec.json.format(msgspec.json.encode({"format": FORMAT, **body})).decode()


def finding_record(finding: Finding) -> dict[str, Any]:
    texts = {name: one_line(str(getattr(finding, name))) for name in ("code", "effect", "scope", "message", "remedy")}
    return {**texts, "fails_gate": finding.fails_gate} | (
        {"source": one_line(finding.source)} if finding.source else {}
    )


def to_csv(results: Sequence[Outcome], ranking: Ranking | None = None) -> str:
    first_column = "benchmark" if results[0].is_suite else "metric"
    records = []
    for result in results:
        shared: dict[str, Any] = _labels_and_caveats(result)
        for place in ranking.places if ranking and ranking.budgets else ():
            if place.outcome is result:
                shared |= {"budget": place.fit, "tied_for_best": place.tied_for_best}
        for row in result.rows:
            records.append({first_column: row.name, **numbers(row), "deciding": row is result.deciding, **shared})
    header = list(records[0])
    return as_csv([header, *(list(record.values()) for record in records)])


def endpoints_to_csv(endpoints: Sequence[EndpointOutcome]) -> str:
    records = []
    for found in endpoints:
        shared = {"metric": found.metric.name, **_labels_and_caveats(found.overall)}
        records += [{"endpoint": row.name, **_endpoint_numbers(found, row), **shared} for row in found.rows]
    if not records:
        return as_csv([["endpoint"]])
    return as_csv([list(records[0]), *(list(record.values()) for record in records)])


def endpoint_columns(found: EndpointOutcome, row: Row) -> dict[str, float | str]:
    ours, theirs = found.requests[row.name]
    return row.columns() | {"share": found.shares[row.name], "baseline_requests": ours, "candidate_requests": theirs}


def part_columns(found: BreakdownOutcome, row: Row) -> dict[str, float | str]:
    return row.columns() | {"share": found.shares[row.name], "source": found.sources.get(row.name, "")}


def _explanation_record(explained: Explained) -> dict[str, Any]:
    record: dict[str, Any] = {"sentence": one_line(breakdowns.answer(explained))}
    for name, found in explained.tables.items():
        rows = [{"name": one_line(row.name), **part_columns(found, row)} for row in standing_out(found)]
        record[name] = [{key: plain_value(value) for key, value in row.items()} for row in rows]
    return {"explanation": record}


def _endpoint_numbers(found: EndpointOutcome, row: Row) -> dict[str, Any]:
    return {name: plain_value(value) for name, value in endpoint_columns(found, row).items()}


def _endpoint_record(found: EndpointOutcome) -> dict[str, Any]:
    untested = {"rare": found.rare, "baseline_only": found.baseline_only, "candidate_only": found.candidate_only}
    return {
        "endpoint_metric": found.metric.name,
        "endpoints": {one_line(row.name): _endpoint_numbers(found, row) for row in found.rows},
        "untested_endpoints": {kind: list(map(one_line, names)) for kind, names in untested.items()},
    }


def _labels_and_caveats(result: Outcome) -> dict[str, str]:
    return {
        "baseline_label": result.baseline.label,
        "candidate_label": result.candidate.label,
        "caveats": " ".join(dict.fromkeys(finding.code for finding in result.findings)),
    }


def _record(result: Outcome) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "sentence": one_line(wording.sentence(result)),
        "baseline": one_line(result.baseline.label),
        "candidate": one_line(result.candidate.label),
        "metric": result.deciding.metric.name,
        "confidence": float(result.options.confidence),
        "margin": float(result.options.margin),
        "paired": result.paired,
        "method": wording.method(result),
        "more_runs": result.more_runs,
        "benchmarks" if result.is_suite else "metrics": {row.name: numbers(row) for row in result.rows},
        "unmatched": result.unmatched,
        "differences": [difference._asdict() for difference in result.differences],
        "caveats": [{"code": code, "message": one_line(message)} for code, message in result.caveats],
        "findings": list(map(finding_record, result.findings)),
    } | ({"changes": [each._asdict() for each in changes_in(cases_in(result))]} if is_judged_by_work(result) else {})


def numbers(row: Row) -> dict[str, Any]:
    return {name: plain_value(value) for name, value in row.columns().items()}


def plain_value(value: float | str) -> float | str | None:
    """Return a plain Python value, or None for what JSON has no number for."""
    if not isinstance(value, float):
        return value
    return float(value) if math.isfinite(value) else None
