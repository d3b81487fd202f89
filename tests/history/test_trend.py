"""Histories in every form, and the ruling for a nightly job."""

import hashlib
import json
import shlex
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from rrbstats import InputError, load, studies, trend
from rrbstats._git import git
from tests.factories import SAMPLES, START, cli, hyperfine, needs_samples, rrb, write

HASHES = [hashlib.sha1(bytes([number])).hexdigest() for number in range(30)]
DAYS = [date(2025, 12, 20) + timedelta(days=number) for number in range(30)]


def steady(seed=0, points=30):
    return np.random.default_rng(seed).normal(100, 1, points).round(2)


def slower_from(index, seed=0, factor=1.3, points=30):
    return (steady(seed, points) * np.where(np.arange(points) >= index, factor, 1)).round(2)


def table(**more):
    return pd.DataFrame({"date": DAYS, "commit": HASHES, "time": slower_from(24), **more})


def only_step(source, **options):
    [step] = trend(source, **options).steps
    return step.index, step.first_bad, step.verdict


def found(history):
    return [each.code for each in history.findings]


STEP = (24, HASHES[24], "regressed")


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y", "%a %b %d 12:00:00 %Y +0100"],
)
def test_dates_sort_as_dates(tmp_path, spelling):
    labels = [f"{day:{spelling}}" for day in DAYS]
    table().assign(date=labels).sample(frac=1, random_state=1).to_csv(tmp_path / "history.csv", index=False)
    assert only_step(tmp_path / "history.csv") == STEP
    runs = load(pd.DataFrame({"day": labels[::-1], "t": 1}), columns={"time": "t:s"})
    assert list(runs.split("day")) == labels


def test_a_date_within_a_version_does_not_order_it():
    labels = ["ruby 2.4.10 (2020-03-31)", "ruby 2.5.0 (2017-12-25)"]
    assert list(load(pd.DataFrame({"ruby": labels, "t": 1}), columns={"time": "t:s"}).split("ruby")) == labels


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
        lambda frame: frame.to_csv(sep="\t"),
        lambda frame: "Nightly results\n\n" + frame.rename(columns=str.upper).to_csv(index=False) + ",,\n",
        lambda frame: frame[::-1].to_csv(index=False).encode("utf-16"),
        lambda frame: frame.to_csv(index=False) + ",Average,106\n",
        lambda frame: frame.assign(date=START + 3600 * np.arange(30), note="a, b").to_csv(index=False),
        lambda frame: frame.drop(columns="date").to_json(orient="records"),
        lambda frame: pd.concat([frame.assign(run=run) for run in (1, 2, 3)]).to_csv(index=False),
    ],
)
def test_a_table_as_people_save_it(tmp_path, save):
    history = trend(write(tmp_path / "history", save(table())))
    [step] = history.steps
    assert (len(history.points), step.change) == (30, trend(table()).steps[0].change)
    assert (step.index, step.first_bad, step.verdict) == STEP


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("date,time\n01/02/2026,1\n02/02/2026,2\n", "may begin with the day or with the month"),
        ("date,time\n2026-01-01,1\nsoon,2\n", "row 3: 'soon' is not a date"),
        ("date,time\n2026-01-01,1\n2026-04-31,2\n", "row 3: '2026-04-31' is not a date"),
        ("commit,time\na,1\nb,2\nc,crashed\n", "column 'time', row 4: 'crashed'"),
        ("commit,time\na,1\nb,-2\n", "row 3: '-2'"),
        ("commit,time\na,1\n,2\n", "row 3"),
        ("1\n2\n3\n", "names the columns"),
        ("", "not a history"),
        ("window.BENCHMARK_DATA = {", "cut short"),
        ("time\n" + "1\n" * 10_001, "the limit is 10,000"),
    ],
    ids=range(10),
)
def test_bad_input_is_named(tmp_path, content, said):
    result = cli("trend", write(tmp_path / "history.csv", content))
    assert (result.exit_code, "history.csv" in result.stderr, said in result.stderr) == (2, True, True), result.stderr


@pytest.mark.parametrize(
    "source", [[], ["a", 1], [[1, 2], [3, 4]], [1, -1], [None], [1, np.inf], 3, {"a": [1], "b": []}]
)
def test_what_is_no_history_is_refused(source):
    with pytest.raises(InputError):
        trend(source)


def test_a_long_table_has_a_series_for_each_benchmark():
    wide = table(other=steady(1)).rename(columns={"time": "boot"})
    history = trend(wide.melt(["date", "commit"], var_name="benchmark").assign(unit="ms"))
    [step] = history.steps
    assert (list(history.series), step.series, step.verdict) == (["boot", "other"], "boot", "regressed")
    assert step.before == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("p99_ms", "regressed"),
        ("RSS (MiB)", "regressed"),
        ("req/s", "improved"),
        ("throughput", "improved"),
        ("ops_sec", "improved"),
        ("ops/ns", "improved"),
        ("B/op", "regressed"),
        ("x", None),
    ],
)
def test_the_name_may_say_which_way_is_better(name, verdict):
    assert only_step(pd.Series(slower_from(24), name=name))[2] == verdict


def test_a_series_goes_by_its_index():
    by_day = pd.Series(slower_from(24), pd.DatetimeIndex(DAYS))
    assert only_step(by_day.sample(frac=1, random_state=1))[0] == 24
    assert only_step(pd.Series(slower_from(24), HASHES), metric="time") == STEP


def test_gaps_keep_their_places_and_widen_the_range():
    values = [None if place in (3, 22, 23) else value for place, value in enumerate(slower_from(23))]
    history = trend(values)
    [step] = history.steps
    assert (step.index, step.last_good, step.earliest, step.latest) == (24, "21", 22, 24)
    assert history.findings[0].message == "3 values are missing."


def test_a_new_machine_is_no_step_and_alternating_ones_hide_none():
    moved = trend(table(machine=["old"] * 24 + ["new"] * 6))
    assert (moved.steps, found(moved)) == ([], ["machine_changed"])
    in_turn = table(machine=["a", "b"] * 15).assign(time=slower_from(16) * np.tile([1, 2], 15))
    [event] = trend(in_turn).events
    assert sorted(step.index for step in event.steps) == [16, 17]


def test_shared_steps_are_one_event_and_series_are_corrected_together():
    columns = {f"b{seed}": slower_from(12, seed) for seed in range(5)} | {"late": slower_from(24, 9)}
    assert [(event.point, len(event.steps)) for event in trend(columns).events] == [(12, 5), (24, 1)]
    faint = slower_from(15, factor=1.02)
    assert trend(faint).steps
    assert not trend({"faint": faint} | {f"b{seed}": steady(seed) for seed in range(1, 200)}).steps


def write_history(folder, name_of, runs=1, **settings):
    for place, time in enumerate(slower_from(24)):
        for run in range(runs):
            own = {key: values[place] for key, values in settings.items()} | {"port": 100 * place + run}
            write(folder / name_of(place, run), rrb([[time + run]], settings=own))
    return folder


@pytest.mark.parametrize(
    ("name_of", "runs"),
    [
        (lambda place, run: f"{DAYS[place]:%d %b %Y}/{run}.json", 3),
        (lambda place, run: f"v1.{place}/{run}.json", 2),
        (lambda place, run: f"{HASHES[place]}/rails_ruby_bench_{START + 100 * place + run}.json", 2),
        (lambda place, run: f"{place}-{HASHES[place][:9]}-{run}.json", 2),
        (lambda place, run: f"rails_ruby_bench_{START + place}.json", 1),
    ],
)
def test_a_folder_of_runs_in_any_layout(tmp_path, name_of, runs):
    history = trend(write_history(tmp_path, name_of, runs))
    [step] = history.steps
    assert (len(history.points), step.index, step.direction, step.verdict) == (30, 24, "down", "regressed")


def test_hashes_are_ordered_by_git_or_refused(tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet", "app")
    commits = []
    for _ in range(30):
        git(
            tmp_path / "app",
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            "commit",
            "--allow-empty",
            "-m",
            "x",
        )
        commits.append(git(tmp_path / "app", "rev-parse", "HEAD"))
    for commit, time in zip(commits, slower_from(24) + np.arange(30) / 1e6, strict=True):
        write(tmp_path / "runs" / f"{commit}.json", hyperfine(boot=[time, time + 1]))
    with pytest.raises(InputError, match="nothing says in which order"):
        trend(tmp_path / "runs")
    monkeypatch.chdir(tmp_path / "app")
    assert only_step(tmp_path / "runs") == (24, commits[24], "regressed")


def test_variants_of_a_night_are_series_and_a_new_setting_is_said(tmp_path):
    for name in ("plain", "yjit"):
        settings = {"variant": [name] * 30, "puma_threads": [4] * 24 + [1] * 6}
        write_history(tmp_path, lambda place, _, name=name: f"{place}/{name}.json", **settings)
    history = trend(tmp_path)
    assert (list(history.series), found(history)) == (["plain", "yjit"], ["setting_changed"])


def test_an_app_that_fails_quickly_does_not_pass():
    frame = table(failed=[0] * 26 + [0.9] * 4).assign(time=slower_from(26, factor=0.1))
    history = trend(load(frame, columns={"time": "time:s", "error_rate": "failed"}), max_regression=0.05)
    assert (history.status, found(history)[0]) == ("inconclusive", "errors")


def action_data(tool, units, values):
    entries = [
        {
            "commit": {"id": commit},
            "date": START + place,
            "tool": tool,
            "benches": [dict(name="b", value=value, unit=unit)],
        }
        for place, (commit, value, unit) in enumerate(zip(HASHES, values, units, strict=True))
    ]
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": {"suite": entries[::-1]}})


@pytest.mark.parametrize(
    ("tool", "unit", "verdict"),
    [("cargo", "ns/iter", "regressed"), ("jmh", "ops/s", "improved"), ("customBiggerIsBetter", "ms", "improved")],
)
def test_the_actions_data(tmp_path, tool, unit, verdict):
    write(tmp_path / "data.js", action_data(tool, [unit] * 30, slower_from(24)))
    assert only_step(tmp_path) == (24, HASHES[24], verdict)


def test_another_unit_is_no_step(tmp_path):
    text = action_data("catch2", ["us"] * 15 + ["ms"] * 15, steady() * np.repeat([1000, 1], 15))
    history = trend(write(tmp_path / "data.js", text))
    assert (len(history.series), history.steps) == (1, [])


@pytest.mark.parametrize(
    ("times", "status"),
    [
        (steady(), 0),
        (slower_from(24), 1),
        (slower_from(20), 1),
        (slower_from(19), 0),
        (slower_from(24, factor=1.04), 0),
        (slower_from(24, factor=0.7), 0),
        (slower_from(21) * np.repeat([1, 1 / 1.3], [26, 4]), 0),
        (steady() * np.linspace(1, 1.5, 30), 1),
        (slower_from(29), 3),
        (slower_from(28), 3),
        ([*steady()[:-1], None], 3),
    ],
    ids=["steady", "recent", "just", "old", "small", "better", "undone", "steep drift", "one", "two", "crashed"],
)
def test_a_nightly_job(tmp_path, times, status):
    table().assign(time=times).to_csv(tmp_path / "history.csv", index=False)
    assert cli("trend", tmp_path / "history.csv", "--max-regression", "5%").exit_code == status
    assert cli("trend", tmp_path / "history.csv").exit_code == 0


def wavy(points):
    return [100 + place % 3 for place in range(points)]


@pytest.mark.parametrize(
    "times",
    [
        [*wavy(10), 400, *wavy(27), 200, 200],
        [*wavy(40), 200, 100, 200, 200, 100, 200, 200, 100, 200, 200],
        [*wavy(40), 200, 201, 202, 200, 201, 100],
        [*wavy(10), None, *wavy(20), None],
        [*wavy(30), *[None] * 12],
    ],
    ids=["an old outlier", "most nights", "just undone", "a gap as before", "long dead"],
)
def test_what_is_neither_a_pass_nor_a_failure(times):
    assert trend(times, better="lower", max_regression=0.05).status == "inconclusive"


def test_a_time_of_zero_is_no_improvement():
    assert trend({"time_ms": [*wavy(30), 0, 0, 0]}, max_regression=0.05).status == "inconclusive"


def test_a_weekly_benchmark_fails_once_its_step_shows():
    weekly = [(100 + day % 3) * (1 + (day >= 70)) if day % 7 == 0 else None for day in range(86)]
    assert trend({"daily_ms": wavy(86), "weekly_ms": weekly}, max_regression=0.05).status == "failed"


@pytest.mark.parametrize("name", ["compile_release", "hash", "index", "seed", "number"])
def test_a_benchmark_may_have_any_name(name):
    frame = pd.DataFrame({"date": DAYS, "other": steady(1), name: slower_from(24)})
    assert [step.series for step in trend(frame).steps] == [name]


@pytest.mark.parametrize("cell", ["1 185,3", "149.6 sec", "0:49.87"])
def test_a_column_of_unreadable_numbers_is_not_passed_over(cell):
    with pytest.raises(InputError, match="column 'boot'"):
        trend(table(boot=cell))


def test_columns_that_only_describe_are_named_and_take_nothing_over():
    notes = {"ruby_version": "3.3", "hostname": HASHES[::-1], "stddev": slower_from(10), "iterations": 1000}
    history = trend(table(**notes).drop(columns="commit"))
    assert (len(history.points), list(history.series), history.unused) == (30, ["time"], list(notes))


def test_a_numeric_setting_has_its_own_series():
    frame = pd.concat([table().assign(threads=1, time=steady()), table().assign(threads=8)])
    [step] = trend(frame[["date", "threads", "time"]]).steps
    assert step.series == "threads=8"


@pytest.mark.parametrize(
    "labels", [{"build": range(30)}, {"run": range(30)}, {"version": [f"1.{number}" for number in range(30)]}]
)
def test_builds_and_versions_are_sorted(labels):
    assert only_step(pd.DataFrame({**labels, "time": slower_from(24)})[::-1])[::2] == (24, "regressed")


def test_better_leaves_known_directions_alone():
    history = trend({"rps": slower_from(24, factor=0.5), "score": steady(1)}, better="lower", max_regression=0.05)
    assert history.status == "failed"


@pytest.mark.parametrize("layout", ["{day}_{name}.json", "{name}/{day}.json", "{day:%Y/%m/%d}/{name}.json"])
def test_files_of_one_day_are_one_point_and_their_names_series(tmp_path, layout):
    for name, times in (("parse", steady() * 9), ("render", slower_from(24))):
        for day, time in zip(DAYS, times, strict=True):
            write(tmp_path / layout.format(day=day, name=name), rrb([[time]], settings={"port": str(day)}))
    [step] = trend(tmp_path).steps
    assert (step.series, step.index) == ("render", 24)


def test_a_few_bad_nights_do_not_pass_before_they_are_a_step():
    columns = {f"b{seed}": steady(seed, 100) for seed in range(1, 20)} | {"b0": slower_from(97, 0, 1.055, 100)}
    history = trend(columns, better="lower", max_regression=0.03)
    assert (history.steps, history.status, found(history)) == ([], "inconclusive", ["unconfirmed_step"])


def test_too_few_points_or_a_machine_too_new_do_not_pass():
    assert trend(steady(points=5), max_regression=0.05).status == "inconclusive"
    assert (
        trend(table(machine=["old"] * 27 + ["new"] * 3).assign(time=steady()), max_regression=0.05).status
        == "inconclusive"
    )


def test_a_step_either_way_fails_while_nothing_says_which_is_better():
    values = slower_from(24, factor=0.7)
    assert [trend(values, max_regression=0.05, better=each).status for each in (None, "higher", "lower")] == [
        "failed",
        "failed",
        "passed",
    ]


def test_noise_that_could_hide_a_regression_is_said():
    assert found(trend(steady() - 90, max_regression=0.05)) == ["noisy_history"]
    assert found(trend(steady(), max_regression=0.05)) == []


def test_the_bisect_command_is_safe_to_paste():
    frame = table().assign(commit=[f"$(x) *{place}*" for place in range(30)])
    history = trend(frame, max_regression=0.05)
    command = json.loads(history.to_json())["bisect"]
    assert shlex.split(command) == ["rrbstats", "bisect", "$(x) *23*", "$(x) *24*"]
    assert f"\n    {command}\n" in history.to_markdown()
    assert r"| \$(x) \*24\* |" in history.to_markdown()


def test_the_recorded_history_shows_what_was_planted():
    runs = load(studies.recorded("history"))
    steps = trend(runs, metric="request_p50").steps
    assert [(step.index + 1, step.verdict) for step in steps] == [(12, "regressed"), (26, "improved")]
    assert [step.index + 1 for step in trend(runs, metric="queries").steps] == [37]


@needs_samples
@pytest.mark.slow
def test_real_histories():
    assert len(cli("trend", SAMPLES / "histories/rubybench.csv").stdout.splitlines()) <= 24
    history = trend(SAMPLES / "histories/github_action_benchmark.data.js")
    assert (len(history.points), len(history.series), found(history)[0]) == (5, 28, "short_history")
