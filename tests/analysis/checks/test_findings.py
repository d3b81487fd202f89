"""One list of findings decides the verdict, the gate and what is printed."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import rrbstats
from benchmarks.simulation import cohort
from rrbstats import InputError, compare, gate
from rrbstats.runs import LeftOut, Load
from rrbstats.runs.findings import Effect, codes
from tests.factories import ROOT, cli, why_in_doubt
from tests.findings_table import PAGE, with_tables


def side(seed, scale=1.0, **load):
    return [replace(run, load=Load(**load)) for run in cohort(np.random.default_rng(seed), 5, scale=scale, spread=0.1)]


def effects(result):
    return {each.code: each.effect for each in result.findings}


def leaving(lines, code="missing_requests"):
    return {"left_out": (LeftOut("requests that never completed", lines, code),)} if lines else {}


@pytest.mark.parametrize(
    ("ours", "theirs", "code", "effect"),
    [
        (0, 1, "missing_requests", "withholds_verdict"),
        (2, 2, "missing_requests", "informs"),
        (2, 3, "missing_requests", "informs"),
        (2, 8, "missing_requests", "withholds_verdict"),
        (30, 30, "missing_requests", "blocks_pass"),
        (30, 0, "missing_requests", "withholds_verdict"),
        (0, 5, "unrouted_requests", None),
        (0, 30, "unrouted_requests", "withholds_verdict"),
        (100, 110, "unrouted_requests", "informs"),
        (0, 100, "unrouted_requests", "withholds_verdict"),
        (0, 2000, "left_out", "informs"),
    ],
)
def test_lines_left_out_of_each_run_of_a_thousand_requests(ours, theirs, code, effect):
    outcome = gate(side(0, **leaving(ours, code)), side(1, 0.8, **leaving(theirs, code)), 0.05)
    assert effects(outcome.comparison).get(code) == effect
    assert bool(outcome) == (effect in (None, "informs"))
    assert (outcome.comparison.verdict == "improved") == (effect != "withholds_verdict")


def test_one_stray_line_does_not_block_a_pass():
    first, *others = side(1)
    assert gate(side(0), [replace(first, load=Load(**leaving(1))), *others], 0.1)


def test_a_regression_stands_although_the_candidate_lost_requests():
    outcome = gate(side(0), side(1, 1.5, **leaving(50)), 0.05)
    assert (outcome.status, outcome.comparison.verdict) == ("failed", "regressed")
    assert [each.code for each in outcome.reasons] == ["regression", "missing_requests"]


def test_the_gate_gives_all_its_reasons_and_the_views_agree():
    outcome = gate(side(0), side(1, 0.8, redirects=900, **leaving(50)), 0.05)
    result = outcome.comparison
    assert [each.code for each in outcome.reasons] == ["missing_requests", "redirects", "no_pages"]
    assert set(outcome.reasons) <= set(result.findings)
    assert why_in_doubt(outcome) == result.deciding.obstacle == outcome.reasons[0].summary
    assert result.caveats == [(each.code, f"{each.message} {each.remedy}") for each in result.findings]
    exported = json.loads(outcome.to_json())
    assert exported["status"] == "inconclusive"
    assert exported["reasons"] == exported["comparison"]["findings"]
    assert exported["reasons"][2]["effect"] == "blocks_pass"


def test_a_finding_about_another_metric_leaves_the_deciding_one_alone():
    a = cohort(np.random.default_rng(0), 5, spread=0.1)
    b = cohort(np.random.default_rng(1), 5, spread=0.1, threads=20, requests=50)
    result = compare(a, b)
    assert [(each.scope, each.effect) for each in result.findings] == [("metric:thread", "withholds_verdict")]
    assert (result.verdict, result["thread_p50"].verdict) == ("improved", "inconclusive")
    assert gate(a, b)
    assert not gate(a, b, metric="thread_p50")


def test_a_gate_takes_one_folder_as_the_command_does():
    folder = rrbstats.studies.recorded("slower-page")
    outcome = gate(folder, max_regression=0.1, endpoints=True)
    printed = cli("gate", folder, "--max-regression", "10%", "--endpoints", "--format", "json")
    assert (printed.exit_code, printed.stdout.strip()) == (1, outcome.to_json())
    assert "endpoint:/projects/p0/issues" in [each.scope for each in outcome.reasons]
    assert gate(folder, max_regression=0.1, baseline="branch").comparison.candidate.label == "main"
    with pytest.raises(InputError, match=r"write max_regression=0\.1"):
        gate(folder, 0.1)


def test_a_gate_on_one_folder_never_guesses_the_baseline(two_rubies):
    with pytest.raises(InputError, match="is the baseline"):
        gate(two_rubies)
    assert gate(two_rubies, by="RUBY_VERSION", baseline="2.10.0").status == "failed"


def test_every_code_in_the_source_is_described():
    source = "".join(path.read_text() for path in (ROOT / "rrbstats").rglob("*.py") if "studies" not in path.parts)
    assert set(re.findall(r'\b(?:finding|Caveat)\(\s*"(\w+)"', source)) <= codes().keys()
    for name, code in codes().items():
        assert f'"{name}"' in source
        assert set(code.effects) <= set(Effect)


def test_the_docs_list_the_codes_as_they_are():
    assert PAGE.read_text() == with_tables(PAGE.read_text()), "run `make docs`"


def test_one_broken_run_of_the_baseline_excuses_no_failures():
    def failing(rates):
        runs = zip(side(len(set(rates))), rates, strict=True)
        return [replace(run, samples={**run.samples, "error_rate": np.array([rate])}) for run, rate in runs]

    outcome = gate(failing([0, 0, 0, 0, 0.3]), failing([0.1, 0.09, 0.11, 0.1, 0.1]), 0.1)
    assert [each.code for each in outcome.reasons] == ["errors"]
