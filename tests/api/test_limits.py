"""Limits by name, a suite's benchmarks, and the line that accepts a failure."""

import shlex

import numpy as np
import pytest

import rrbstats
from benchmarks.simulation import make_run
from rrbstats.runs.limits import Limits
from tests.factories import cli, write, write_runs

SLOWER_PAGE = rrbstats.studies.recorded("slower-page")


def accepted(*command):
    """Run a command that fails, and then again with the options that it offers."""
    failed = cli(*command, "--format", "text")
    assert failed.exit_code == 1, failed.output
    [line] = [line for line in failed.stdout.splitlines() if line.startswith("    --")]
    return shlex.split(line), cli(*command, *shlex.split(line)).exit_code


def suite(seed, noisy=0.01, slow=1):
    rng = np.random.default_rng(seed)
    scales = {"slow[1]": (slow, 0.01), "noisy": (1, noisy)} | {f"b{number}": (1, 0.01) for number in range(38)}
    return [
        make_run(samples={"time": mean * rng.lognormal(0, spread, 1)}, benchmark=name)
        for name, (mean, spread) in scales.items()
        for _ in range(10)
    ]


def test_one_benchmark_of_forty_fails_a_suite_unless_its_own_limit_allows_it():
    before, after = suite(0), suite(1, slow=2)
    outcome = rrbstats.gate(before, after, 0.05)
    assert outcome.status == "failed" and "slow[1]" in str(outcome).partition("\n")[0]
    assert "--limit 'slow[1]=1" in str(outcome)
    statuses = [rrbstats.gate(before, after, 0.05, limits={"slow[1]": each}).status for each in (0.9, 1.1)]
    assert statuses == ["failed", "passed"]


def test_a_suite_passes_only_if_every_benchmark_rules_its_limit_out():
    assert rrbstats.gate(suite(0), suite(1), 0.05).status == "passed"
    outcome = rrbstats.gate(suite(0, noisy=0.2), suite(1, noisy=0.2), 0.05)
    assert (outcome.status, outcome.reasons[0].scope) == ("inconclusive", "benchmark:noisy")


def test_the_line_that_a_failure_prints_accepts_it(tmp_path):
    assert accepted("gate", SLOWER_PAGE, "--endpoints") == (["--limit", "/projects/p0/issues=70%"], 0)
    write_runs(tmp_path / "a"), write_runs(tmp_path / "b", scale=1.3, first=60)
    options, status = accepted("gate", tmp_path / "a", tmp_path / "b")
    assert (options[0], status) == ("--max-regression", 0)
    rows = "".join(f"{n},{100 + n % 3 + 30 * (n > 24)},{50 + n % 2 / 2}\n" for n in range(30))
    history = write(tmp_path / "history.csv", f"build,boot_ms,other_ms\n{rows}")
    assert accepted("trend", history, "--max-regression", "5%") == (["--limit", "boot_ms=35%"], 0)


def test_the_file_gives_limits_and_a_name_that_matches_nothing_is_an_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "app/controllers/admin/reports_controller.rb", "def show; end")
    write(tmp_path / "rrbstats.toml", '[limits]\n"/projects/*/issues" = "70%"\n"Admin::ReportsController#show" = "9%"')
    assert cli("gate", SLOWER_PAGE, "--max-regression", "10%").exit_code == 0
    assert cli("gate", SLOWER_PAGE, "--max-regression", "10%", "--limit", "/projects/p0/issues=20%").exit_code == 1
    write(tmp_path / "rrbstats.toml", '[limits]\n"Admin::ReportsController#shw" = "9%"')
    assert "'Admin::ReportsController#shw' matches nothing" in cli("gate", SLOWER_PAGE).stderr
    with pytest.raises(rrbstats.InputError, match="matches nothing"):
        rrbstats.trend([1.0] * 9, max_regression=0.05, limits={"other": 0.1})


def test_the_very_name_outranks_the_longest_pattern():
    limits = Limits(0.05, {"*": 0.1, "ab": 0.2, "ab*": 0.3, "a[b]": 0.4})
    assert [limits.of(name) for name in ("x", "ab", "abc", "a[b]")] == [0.1, 0.2, 0.3, 0.4]
