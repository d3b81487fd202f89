"""What RRB's `process.rb` prints, for scripts that depend on it."""

import re
from typing import Any

from rrbstats.analysis.rrb_digest import ruby_text
from rrbstats.runs import Run


def console_text(cohorts: dict[str, list[Run]], output: dict[str, Any]) -> str:
    lines = []
    for name, summary in output["processed"]["cohort"].items():
        values = ", ".join(
            f"{key}: {ruby_text(cohorts[name][0].keys.get(key)) or ''}" for key in output["cohort_indices"]
        )
        points = f"{summary['data_points']} http / {len(output['startup_by_cohort'][name])} startup"
        lines += [
            "=====",
            f"Cohort: {values}, # of data points: {points}, full runs: {summary['full_runs']}",
            *_percentile_lines(summary["request_percentiles"]),
            "--\n  Overall thread completion times:",
            *_percentile_lines(summary["run_percentiles"]),
            "--\n  Throughput in reqs/sec for each full run:",
            _moments_line(summary, "throughput"),
            f"  [{', '.join(map(_ruby_float, summary['throughputs']))}]\n",
            "--\n  Startup times for this cohort:",
            _moments_line(summary, "startup"),
        ]
    return "\n".join([*lines, "*" * 18])


def _percentile_lines(percentiles: dict[str, float | None]) -> list[str]:
    return [f"  {percent:>2}%ile: {_ruby_float(value, nil='')}" for percent, value in percentiles.items()]


def _moments_line(summary: dict[str, Any], name: str) -> str:
    mean, median, variance = (_ruby_float(summary[f"{name}_{moment}"]) for moment in ("mean", "median", "variance"))
    return f"  Mean: {mean} Median: {median} Variance: {variance}"


def _ruby_float(value: float | None, nil: str = "nil") -> str:
    """Ruby writes 1.0e-05 where Python writes 1e-05."""
    if value is None:
        return nil
    return re.sub(r"^(\d)e", r"\1.0e", repr(value))
