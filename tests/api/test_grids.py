"""Grids of settings, budgets, and the best of many."""

import json

import numpy as np
import pytest
from scipy import stats

from rrbstats import InputError, compare_all, load, plot, studies
from rrbstats.recorder.experiment import read_experiment
from tests.factories import cli, write
from tests.plot import drawn
from tests.stats.references import NOISE, OTHER_NOISE, runs

MIB = 2**20
GRID = studies.recorded("puma-grid")


def experiment(tmp_path, text):
    return read_experiment(write(tmp_path / "experiment.toml", f'command = "true {{variant}}"\n{text}')).variants


def test_a_grid_makes_a_variant_of_every_combination(tmp_path):
    variants = experiment(tmp_path, 'env = {A = 0, Z = 9}\n[grid]\nA = [1, 2]\nB = ["x y", "z"]')
    assert list(variants) == ["A=1 B=x y", "A=1 B=z", "A=2 B=x y", "A=2 B=z"]
    last = variants["A=2 B=x y"]
    assert (last.env, last.tags, last.command) == ({"A": 2, "B": "x y", "Z": 9}, {"A": 2, "B": "x y"}, "true A_2_B_x_y")


def test_named_variants_are_each_run_through_the_grid(tmp_path):
    variants = experiment(tmp_path, "[grid]\nA = [1, 2]\n[variants.plain]\n[variants.yjit]\nenv = {Y = 1}")
    assert list(variants) == ["plain A=1", "plain A=2", "yjit A=1", "yjit A=2"]
    assert variants["yjit A=2"].env == {"Y": 1, "A": 2}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("A = 1", "a list"),
        ("A = [true]", "quoted"),
        ("A = []", "one value or more"),
        ('A = [1, "1"]', "each once"),
        ("", "no variable"),
        ('API_TOKEN = ["a", "b"]', "secret"),
        ("round = [1]", "writes 'round' itself"),
        ("A = [1]\n[variants.x]\nenv = {A = 2}", "also set"),
        ("".join(f"A{number} = [1, 2, 3]\n" for number in range(40)), "the limit is 200"),
    ],
)
def test_a_bad_grid_is_refused(tmp_path, text, said):
    with pytest.raises(InputError, match=f"experiment.toml.*{said}"):
        experiment(tmp_path, f"[grid]\n{text}")


@pytest.mark.slow
def test_a_recorded_grid_gets_and_stores_its_settings(tmp_path):
    text = 'command = "echo $A$B >> seen"\n[grid]\nA = [1, 2]\nB = ["x", "y"]'
    assert cli("record", write(tmp_path / "grid.toml", text), "--runs", 2, "--out", tmp_path / "runs").exit_code == 0
    assert sorted((tmp_path / "seen").read_text().split()) == sorted(["1x", "1y", "2x", "2y"] * 2)
    assert "confounded" not in cli("compare", tmp_path / "runs", "--full").stdout
    assert list(load(tmp_path / "runs").split("A", "B")) == ["1, x", "1, y", "2, x", "2, y"]


def layouts():
    figures = {"small": (100, 200), "good": (80, 400), "alike": (81, 450), "edge": (60, 599), "huge": (50, 900)}
    return {name: runs(time=time + NOISE, memory=(memory + NOISE) * MIB) for name, (time, memory) in figures.items()}


def ranking(within, cohorts=None, **options):
    return json.loads(compare_all(cohorts or layouts(), within=within, **options).to_json())["ranking"]


@pytest.mark.parametrize("within", ["memory<600MiB", " memory <= 629.1456 mb", ["memory<600MiB", "time<2_000s"]])
def test_only_those_surely_within_the_budget_compete(within):
    found = ranking(within)
    assert (found["tied"], found["in_doubt"], found["excluded"]) == (["good", "alike"], ["edge"], ["huge"])


def test_the_output_names_them_all():
    results = compare_all(layouts(), within="memory<600MiB")
    said = " ".join(str(results).split())
    assert said.startswith(
        "Tied for best in time within memory < 600 MiB: good, alike, unless the better edge meets the budget too."
    )
    assert "meet the budget: edge. Excluded by the budget: huge." in said
    assert (results.best, ",excluded,False" in results.to_csv()) == (["good", "alike"], True)


def test_a_baseline_beyond_the_budget_cannot_win():
    results = compare_all(layouts(), "huge", within="memory<300MiB")
    assert (results.best, "regressed" in str(results)) == (["small"], False)
    assert str(compare_all(layouts(), within="memory<1MiB")).startswith("No cohort is within memory < 1 MiB.")


def test_one_run_leaves_a_budget_in_doubt_and_no_errors_meet_one():
    assert ranking("time<9s", {"a": [1], "b": [2]}, metric="time")["in_doubt"] == ["a", "b"]
    cohorts = {name: runs(time=time + NOISE, error_rate=[0] * 5) for name, time in (("a", 100), ("b", 90))}
    assert ranking("error_rate<1%", cohorts)["best"] == "b"


@pytest.mark.parametrize("within", ["memory", "memory<600", "memory<600M", "memory<1,000MiB", "pss<1GiB", "x<1", 600])
def test_a_bad_budget_is_refused(within):
    with pytest.raises(InputError, match=r"^within: "):
        compare_all(layouts(), within=within)


def test_the_winners_interval_holds_for_all_candidates_at_once():
    cohorts = {"base": 100 + NOISE} | {f"c{number}": 80 + number + OTHER_NOISE for number in range(5)}
    found = ranking((), cohorts, metric="time")
    for ratio in (1 + found["change_low"], 1 + found["change_high"]):
        t = stats.ttest_ind(cohorts["c0"], ratio * cohorts["base"], equal_var=False).statistic
        assert abs(t) == pytest.approx(stats.t.isf(0.025 / 5, 8))


def test_nothing_is_both_tied_for_best_and_regressed():
    cohorts = {"base": 100 + NOISE, "noisy best": 99 + 9 * OTHER_NOISE, "slower": 110 + NOISE}
    results = compare_all(cohorts, metric="time")
    assert (results["slower"].verdict, results.best) == ("regressed", ["noisy best", "base"])


def test_a_baseline_that_fails_more_is_not_the_best():
    figures = {"first": (50, 0.3), "also failing": (55, 0.3), "sound": (90, 0), "slow": (100, 0)}
    cohorts = {name: runs(time=time + NOISE, error_rate=[errors] * 5) for name, (time, errors) in figures.items()}
    assert compare_all(cohorts).best == ["sound"]


def test_one_command_finds_the_fastest_layout_within_a_budget(tmp_path):
    result = cli("compare", GRID, "--within", "pss<300MiB", "--resamples", 200)
    assert result.stdout.startswith("Best in throughput within pss < 300 MiB: WEB_CONCURRENCY=1 RAILS_MAX_THREADS=1.")
    assert "confounded" not in result.stdout


def test_the_heat_map_has_each_combination_in_its_place():
    cohort = load(GRID)
    ax = plot.grid(cohort, "RAILS_MAX_THREADS", "WEB_CONCURRENCY", "pss")
    means = cohort.to_frame().pivot_table("pss", "WEB_CONCURRENCY", "RAILS_MAX_THREADS")
    assert np.asarray(ax.collections[0].get_array()) == pytest.approx(means.to_numpy())
    assert list(drawn.ticks(ax.xaxis)) == ["1", "2", "4"]
    with pytest.raises(InputError, match="a cell of its own"):
        plot.grid(cohort, "WEB_CONCURRENCY", "workers")


def test_the_front_holds_those_that_nothing_beats():
    ax = plot.tradeoff(compare_all(layouts(), within="memory<600MiB"))
    lines = {line.get_gid(): line.get_xydata() for line in ax.lines}
    assert lines["front"] == pytest.approx(np.array([[200, 100], [400, 80], [599, 60], [900, 50]]))
    assert lines["budget"][0, 0] == 600
