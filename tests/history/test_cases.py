"""Histories that once gave a wrong answer, and other forms of them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from rrbstats import InputError, load, trend
from rrbstats.history.series import recent_points
from tests.factories import write

CASES = Path(__file__).parent / "cases"
FAILS = ["errors-per-min.csv", "index-show.csv", "newest-build.csv", "same-name.js", "rate-units.js"]
FAILS += ["same-commit.js", "no-tool.js"]
PASSES = ["branches.csv", "first-gap-improved.csv", "message.csv"]


def status(source, **options):
    return trend(source, max_regression=0.05, **options).status


def frame(name):
    return pd.read_csv(CASES / name, dtype=str)


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if path.stem != "mixed-event"))
def test_each_case(name):
    right = ["failed"] if name in FAILS else ["passed"] if name in PASSES else ["failed", "inconclusive"]
    assert status(CASES / name) in right


@pytest.mark.parametrize("separator", ";\t|")
@pytest.mark.parametrize("name", [*PASSES, "newest-crashed.csv", "average-row.csv", "failed-status.csv"])
def test_another_separator_and_a_title_change_nothing(tmp_path, name, separator):
    text = "Nightly\n\n" + frame(name).to_csv(sep=separator, index=False).replace(".", ",")
    assert trend(write(tmp_path / name, text)).to_json() == trend(CASES / name).to_json()


@pytest.mark.parametrize("label", ["Durchschnitt", "Průměr", "Mean of 30 builds", ""])
def test_a_row_of_averages_is_no_point(label):
    assert len(trend(frame("average-row.csv").replace("Overall average", label)).points) == 30


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("exit_code", 0, 137), ("success", True, False), ("status", 0, 1), ("ci", "pass", "FAIL"), ("failed", 0, 1)],
)
def test_a_failed_build_is_a_gap(name, good, bad):
    builds = frame("failed-status.csv")
    builds[name] = builds.pop("status").map({"success": good, "failed": bad})
    history = trend(builds, max_regression=0.05)
    assert (history.status, history.steps, list(history.series)) == ("inconclusive", [], ["time_ms"])


def test_a_branch_can_be_chosen():
    builds = frame("branches.csv")
    side = (builds.branch != "main").sum()
    for source in (builds, load(builds, columns={"time": "time_ms:ms"})):
        assert len(trend(source, branch="try-new-parser").points) == side
        assert len(trend(source).points) == len(builds) - side
    with pytest.raises(InputError, match="no point is on 'mian'"):
        trend(builds, branch="mian")
    with pytest.raises(InputError, match="--branch"):
        trend(builds.replace("main", "develop"))


def test_a_commit_that_is_measured_every_night_has_a_point_a_night():
    nights = frame("errors-per-min.csv").assign(commit=[f"c{min(night, 20)}" for night in range(40)])
    assert (len(trend(nights).points), status(nights)) == (40, "failed")


@pytest.mark.parametrize("name", ["failed requests/s", "gc_per_sec", "free_memory", "memory_store", "alloc MB/s"])
def test_a_direction_is_not_guessed(name):
    assert trend({name: [1.5, 2.5]}).series[name].benchmark.higher_is_better is None


@pytest.mark.parametrize("odd", ["NaN", -1, "fast", [1], 0])
def test_an_odd_value_of_the_action_is_a_gap(tmp_path, odd):
    data = json.loads((CASES / "same-commit.js").read_text().partition("=")[2])
    data["entries"]["Nightly"][3]["benches"][0]["value"] = odd
    history = trend(write(tmp_path / "data.json", json.dumps(data)))
    assert history.findings[0].message == "1 value is missing."


def test_equal_names_are_two_series_and_equal_rates_one():
    assert [len(trend(CASES / name).series) for name in ("same-name.js", "rate-units.js")] == [2, 1]


@pytest.mark.parametrize("limit", [None, 0.05])
def test_a_gain_hides_no_loss_of_the_same_commit(limit):
    assert "| export " in trend(CASES / "mixed-event.js", max_regression=limit).to_markdown()


def test_a_commit_is_recent_while_it_is_measured():
    recent = recent_points(trend(CASES / "same-commit.js").points, 10)
    assert (recent, status(CASES / "same-commit.js", recent=recent)) == (12, "failed")


def test_a_title_with_the_name_of_a_statistic_is_a_point():
    builds = frame("old-spike.csv").rename(columns={"build": "title"})
    builds["title"] = [*("Fix bug " + builds.title[:-1]), "Raise max threads"]
    assert len(trend(builds).points) == 60


@pytest.mark.parametrize("name", ["id", "#", "Pipeline ID", "run_number"])
def test_any_number_of_a_build_orders_the_commits(name):
    assert status(frame("newest-build.csv").rename(columns={"build": name})) == "failed"


@pytest.mark.parametrize(("header", "prefix"), [("#", ""), ("revision", ""), ("revision", "r")])
def test_numbers_order_a_table_with_the_newest_first(tmp_path, header, prefix):
    rows = [f"{prefix}{139 - age},{(130 if age < 5 else 100) + age % 3 / 10}" for age in range(40)]
    assert status(write(tmp_path / "h.csv", "\n".join([f"{header},time_ms", *rows]))) == "failed"


def test_timings_under_the_name_version_are_a_series(tmp_path):
    rows = [f"2026-01-{day:02},{(130 if day > 25 else 100) + day % 3 / 7:.4f},50.{day % 3}" for day in range(1, 31)]
    assert status(write(tmp_path / "h.csv", "\n".join(["date,version,show_ms", *rows]))) == "failed"


def test_statuses_without_a_clear_majority_are_refused(tmp_path):
    rows = [f"2026-01-{day:02},{int(day > 5)},{30.5 if day > 5 else 100.5}" for day in range(1, 13)]
    with pytest.raises(InputError, match="'status' does not show which rows failed"):
        status(write(tmp_path / "h.csv", "\n".join(["date,status,time_ms", *rows])))
