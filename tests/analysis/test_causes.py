"""Queries and methods on simulated profiles, and their explanation on the shipped runs."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import rrbstats
from benchmarks.simulation import make_run
from rrbstats import InputError, compare
from rrbstats.analysis.renames import new_names
from rrbstats.runs import Round
from rrbstats.runs.profiles import Frame, Profile, Query, Stack
from rrbstats.runs.requests import EndpointColumn, Requests
from rrbstats.stats.intervals import Contrast
from rrbstats.stats.shares import part_contrasts
from tests.factories import cli

COSTS = 0.02 / np.arange(1, 61)


def profiled(rng, costs, speeds, schedule="turns"):
    """Return a run for each of the machine's speeds, with 1,500 samples."""
    runs = []
    for number, speed in enumerate(speeds):
        own = costs * rng.lognormal(0, 0.03, len(costs))
        samples = rng.multinomial(1500, own / own.sum())
        stacks = [Stack((Frame(f"m{place}", f"app/m.rb:{place}"),), int(n)) for place, n in enumerate(samples) if n]
        details = {"round": Round("r", number), "schedule": schedule, "profile": Profile(stacks=stacks)}
        runs.append(make_run(samples={"cpu": np.array([speed * own.sum()])}, **details))
    return runs


def methods(seed, costs=COSTS, rounds=4, schedule="turns"):
    rng = np.random.default_rng(seed)
    speeds = rng.lognormal(0, 0.15, (2, rounds))
    speeds = speeds[[0, 0]] if schedule == "turns" else speeds
    return compare(profiled(rng, COSTS, speeds[0], schedule), profiled(rng, costs, speeds[1], schedule)).methods()


@pytest.mark.parametrize(("rounds", "schedule"), [(2, "turns"), (4, "turns"), (3, "rounds")])
@pytest.mark.slow
def test_identical_programs_seldom_flag_a_method(rounds, schedule):
    found = [methods(seed, rounds=rounds, schedule=schedule) for seed in range(100)]
    assert sum(any(row.verdict in ("improved", "regressed") for row in each.rows) for each in found) <= 5


def test_a_new_method_of_two_percent_is_the_first_row():
    cost = 0.02 * COSTS.sum()
    rows = [methods(seed, np.append(COSTS, cost)).rows[0] for seed in range(40)]
    assert {(row.name, row.verdict) for row in rows} == {("m60", "regressed")}
    assert np.mean([row.difference for row in rows]) == pytest.approx(cost, rel=0.1)


def test_the_others_do_not_improve_when_one_method_takes_over():
    found = methods(0, COSTS * np.where(np.arange(60) == 3, 20, 1))
    assert [row.name for row in found.rows if row.verdict in ("improved", "regressed")] == ["m3"]
    assert (found.shares["m3"], found.sources["m3"]) == (pytest.approx(1, abs=0.05), "app/m.rb:3")


def renamed(name, factor, is_of_tests):
    """Compare runs in which the costliest method has a new name, and `factor` times its cost."""
    sides = []
    for first, cost in (("Book#total (app/book.rb)", 1000), (name, 1000 * factor)):
        stacks = [Stack((Frame(first, "app/book.rb:1"),), cost), Stack((Frame("A#b (app/a.rb)", "app/a.rb:1"),), 900)]
        profile = Profile(stacks=stacks, work=[object()] if is_of_tests else ())
        cpu = [np.array([(cost + 900 + number) / 1e5]) for number in range(4)]
        sides.append([make_run(samples={"cpu": each, "request": each}, profile=profile) for each in cpu])
    return compare(*sides).methods().rows


@pytest.mark.parametrize("is_of_tests", [False, True])
@pytest.mark.parametrize("name", ["Book#sum (app/book.rb)", "Price.total (lib/price.rb)"])
def test_a_renamed_method_is_blamed_only_if_it_costs_more(name, is_of_tests):
    rows = renamed(name, 1, is_of_tests)
    assert {row.name: row.difference for row in rows} == pytest.approx({name: 0, "A#b (app/a.rb)": 0})
    for factor in (2, 5):
        first = renamed(name, factor, is_of_tests)[0]
        assert (first.name, first.verdict) == (name, "regressed")


def test_only_evident_renames_are_paired_and_each_once():
    before = {"A#a (a.rb)": 10, "A#b (a.rb)": 14, "B#c (b.rb)": 5, "x/_row.erb": 3, "(garbage collection)": 1}
    after = {"A#d (a.rb)": 13, "C#e (c.rb)": 5, "y/_row.erb": 3, "(outside the app)": 1}
    assert new_names(before, after) == {"A#b (a.rb)": "A#d (a.rb)", "x/_row.erb": "y/_row.erb"}


def test_a_lone_part_of_a_steady_whole_gets_students_test_on_square_roots():
    a, b = np.array([[0.10], [0.12], [0.11]]), np.array([[0.15], [0.13], [0.16]])
    [found] = part_contrasts(a, b, Contrast(0, 0, no_spread=True), 1, 0, 0.05)
    assert found.p_value == pytest.approx(stats.ttest_ind(np.sqrt(b), np.sqrt(a)).pvalue[0], rel=0.02)


def test_runs_without_them_say_how_to_record_them():
    result = compare([1, 2], [3, 4], metric="time")
    for breakdown, key in ((result.queries, "ruby_stats = true"), (result.methods, "profile = true")):
        with pytest.raises(InputError, match=key):
            breakdown()


def explained(command, branch, *arguments):
    sides = ("--where", "variant=main", "--where", f"variant={branch}")
    return cli(command, rrbstats.studies.recorded("find-the-cause"), *sides, "--explain", *arguments)


@pytest.mark.parametrize(
    ("branch", "table", "cause"),
    [
        ("n-plus-one", "queries", "_list.html.erb:35"),
        ("helper", "methods", "page_checksum"),
        ("slow-query", "query_times", "journals"),
    ],
)
@pytest.mark.slow
def test_each_planted_fault_is_named(branch, table, cause):
    found = json.loads(explained("compare", branch, "--format", "json").stdout)["explanation"]
    assert cause in found["sentence"]
    assert cause in str(found[table][0])
    assert found["sentence"] in explained("gate", branch, "--format", "text").stdout


@pytest.mark.parametrize("table", ["methods", "query times"])
def test_queries_and_methods_each_get_half_of_the_false_alarms(table):
    cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")
    result = compare(cohorts["main"], cohorts["slow-query"])
    found = result.methods() if table == "methods" else result.queries(metric="db_time")
    tested = [row for row in found.rows if not np.isnan(row.p_value)]
    best = min(tested, key=lambda row: row.p_value)
    assert best.p_adjusted / best.p_value == pytest.approx(2 * len(tested))


def test_nothing_stands_out_between_halves_of_one_cohort():
    runs = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).where(variant="main").runs
    assert compare(runs[:2], runs[2:]).explain().sentence == "No page, query or method stands out."


@pytest.mark.slow
def test_the_tables_are_drawn_and_the_stacks_written(tmp_path):
    explained("compare", "n-plus-one", "--plots", tmp_path)
    assert {"queries.png", "baseline.folded", "candidate.folded"} <= {path.name for path in tmp_path.iterdir()}
    explained("report", "n-plus-one", "--out", tmp_path / "report.html")
    assert "_list.html.erb:35" in (tmp_path / "report.html").read_text()


def test_the_plot_shows_the_tables_differences():
    found = methods(0, np.append(COSTS, 0.01))
    ax = rrbstats.plot.forest(found)
    assert ax.get_yticklabels()[0].get_text() == "m60"
    assert ax.lines[1].get_xdata()[0] == pytest.approx(1000 * found.rows[0].difference)


def counted(*rounds):
    """Each round gives the queries of each request, by page."""
    runs = []
    for number, pages in enumerate(rounds):
        column = EndpointColumn.of(page for page, counts in pages.items() for _ in counts)
        queries = np.concatenate(list(pages.values())).astype(float)
        requests = Requests(np.full(len(queries), 0.1), endpoints=column)
        runs.append(
            make_run(samples={"queries": queries}, requests=requests, round=Round("r", number), schedule="turns")
        )
    return runs


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ([[20] * 5, [20] * 5], [[28] * 5, [30] * 5], "inconclusive"),
        ([[5], []], [[30], []], "inconclusive"),
        ([[5], []], [[5], []], "passed"),
    ],
)
def test_a_busy_page_hides_no_rise_in_the_count_of_another(before, after, status):
    a, b = (counted(*({"/big": [2000] * 9, "/small": each} for each in side)) for side in (before, after))
    assert rrbstats.gate(a, b, 0.02, metric="queries", endpoints=True).status == status


def test_an_edited_query_is_not_blamed_for_a_slower_method():
    cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")

    def edited(run):
        queries = [Query(each.shape.replace("SELECT", "SELECT 1,"), *each[1:]) for each in run.profile.queries]
        return replace(run, profile=Profile(queries=queries, stacks=run.profile.stacks))

    sentence = compare(cohorts["main"], [edited(run) for run in cohorts["helper"]]).explain().sentence
    assert "page_checksum" in sentence and "SELECT" not in sentence


@pytest.mark.parametrize(
    ("before", "after", "metric", "is_found"),
    [
        ("main", "n-plus-one", None, True),
        ("main", "n-plus-one", "cpu", False),
        ("n-plus-one", "main", None, False),
        ("main", "slow-query", None, False),
    ],
)
def test_a_new_n_plus_one_fails_the_gate_however_cheap_it_is(before, after, metric, is_found):
    cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")
    ruling = rrbstats.gate(cohorts[before], cohorts[after], 0.3, metric=metric, endpoints=True)
    assert (ruling.status == "failed") == is_found
    assert str(ruling).startswith("Failed: /projects/p0/issues has a new N+1, with 25 more queries") == is_found


@pytest.mark.parametrize(
    ("count", "after", "words"),
    [("allocations", 300, "allocates"), ("queries", 300, "queries"), ("allocations", 5, "fewer objects")],
)
def test_a_count_names_the_page_whose_time_shows_no_change(count, after, words):
    def side(at_issues):
        endpoints = EndpointColumn.of(["/news", "/issues"] * 10)
        counts = np.tile([10.0, at_issues], 10)
        times = np.random.default_rng(0).lognormal(-3, 0.3, (4, 20))
        return [make_run({"request": each, count: counts}, requests=Requests(endpoints=endpoints)) for each in times]

    explained = compare(side(10), side(after)).explain()
    assert explained.sentence.startswith("/issues ") and words in explained.sentence
    assert "No page" not in explained.sentence
    assert explained.page_counts["/issues"].candidate == after
    assert compare(side(10), side(10)).explain().sentence == "No page stands out."
