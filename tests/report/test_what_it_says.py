"""What a report must not hide, advise or draw."""

import math

import pytest

from rrbstats import compare, compare_all, load, studies
from rrbstats.analysis.breakdown import shares_of
from rrbstats.plot.gallery import grid_drawings
from rrbstats.report.page import page
from tests.analysis.test_endpoints import runs
from tests.factories import write_runs


@pytest.mark.parametrize(
    ("versions", "builds", "is_grid"), [("1234", "abcd", False), ("1122", "abcd", False), ("1122", "abab", True)]
)
def test_only_keys_that_cross_are_a_grid(tmp_path, versions, builds, is_grid):
    cohorts = {}
    for number, (version, build) in enumerate(zip(versions, builds, strict=True)):
        environment = {"RUBY_VERSION": version, "RUBY_DESCRIPTION": build}
        cohorts[version + build] = load(write_runs(tmp_path / str(number), 2, first=number, environment=environment))
    assert ("grid" in grid_drawings(compare_all(cohorts, "1a", resamples=1000), has_budget=False)) == is_grid


@pytest.mark.slow
def test_a_ranking_names_the_regressions_and_their_causes():
    results = compare_all(load(studies.recorded("find-the-cause")).split("variant"), "main")
    headline, *blocks = results.document().blocks
    assert headline.text.startswith("Tied for best")
    assert headline.text.endswith("regressed in n-plus-one, helper, slow-query.")
    files = ["_list.html.erb:35", "application_helper.rb:740", "issue.rb:907"]
    for label, file, cause in zip(["n-plus-one", "helper", "slow-query"], files, blocks, strict=False):
        assert label in cause.text
        assert file in cause.text


def test_runs_of_other_tools_get_no_advice_on_the_recorder():
    text = " ".join(str(compare(runs({"/a": 100}), runs({"/a": 120}, 1)).explain()).split())
    assert "these runs hold no queries or methods" in text
    assert "= true" not in text


def test_the_answer_words_its_findings(tmp_path):
    a, b = (load(write_runs(tmp_path / name, first=first)) for name, first in (("a", 0), ("b", 9000)))
    result = compare(a, b)
    [finding] = [each for each in result.findings if each.code == "run_order"]
    answer = page([result], {}, "", "1").partition("</section>")[0]
    assert finding.summary in answer
    assert "run_order" not in answer


def test_a_share_beyond_the_whole_is_explained():
    def shown(after):
        a, b = runs({"/a": 100, "/b": 100}, noise=1e-6, luck=1e-6), runs(after, 1, noise=1e-6, luck=1e-6)
        return compare(a, b).endpoints().to_markdown()

    opposed = shown({"/a": 122, "/b": 88})
    assert "220%" in opposed
    assert "can exceed 100%" in opposed
    assert "can exceed 100%" not in shown({"/a": 122, "/b": 112})
    assert "share" not in shown({"/a": 122, "/b": 79})


def test_a_total_that_is_only_rounding_has_no_shares():
    assert all(map(math.isnan, shares_of({"old": -0.166666667, "new": 0.166666668}).values()))


def test_a_slowdown_of_many_pages_is_not_blamed_on_one():
    sides = load(studies.recorded("load-threads")).split("variant")
    assert "one of 6 pages that regressed" in " ".join(
        str(compare(sides["threads-4"], sides["threads-8"]).explain()).split()
    )
