import numpy as np
import pytest

from benchmarks import blind_spots, caveats
from benchmarks.simulation import interleaved, request_times, run_of
from rrbstats import Cohort, check, compare, load
from rrbstats.runs import Round
from tests.factories import cli, codes, hyperfine, message, rrb, write, write_runs


@pytest.mark.parametrize("runs", [3, 11])
@pytest.mark.slow
def test_healthy_runs_rarely_carry_a_caveat(runs):
    assert caveats.firing_rate("none", runs, trials=150) <= 0.1


@pytest.mark.parametrize("fault", [fault for fault in caveats.FAULTS if fault != "none" and "30%" not in fault])
@pytest.mark.slow
def test_faults_are_caught(fault):
    assert caveats.firing_rate(fault, 11, trials=30) >= 0.7


def test_outliers_stay_in_and_the_caveat_says_what_hangs_on_them():
    baseline = [100, 101, 99, 100.5, 99.5, 100]
    spoilt = compare(baseline, [95, 96, 94, 95.5, 94.5, 140], metric="time")
    assert (spoilt.verdict, spoilt.deciding.candidate_runs) == ("inconclusive", 6)
    assert "does not survive without it: improved" in message(spoilt, "outlier_run")
    assert "verdict survives" in message(compare(baseline, [50, 51, 49, 50.5, 49.5, 70], metric="time"), "outlier_run")


def test_the_fall_at_the_end_of_a_run_is_not_missing_warmup():
    def faster_at_the_end(times, side, number):
        return times * np.where(np.arange(100) >= 80, 0.6, 1)

    assert "not_warmed_up" not in codes(compare(*interleaved(np.random.default_rng(0), 11, alter=faster_at_the_end)))


def test_one_request_mix_replayed_in_every_run_is_not_missing_warmup():
    fired = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        mix = request_times(rng, threads=4, requests=60)
        runs = [run_of(mix * rng.lognormal(0, 0.05, mix.shape), round=Round("", number)) for number in range(10)]
        fired += "not_warmed_up" in codes(check(Cohort(tuple(runs))))
    assert fired <= 1


def sides(tmp_path, a, b):
    return write_runs(tmp_path / "a", **a), write_runs(tmp_path / "b", first=60, **b)


def ruby(version, **more):
    names = {"RUBY_VERSION": version, "RUBY_DESCRIPTION": f"ruby {version}", "env-GEM_HOME": f"gems-{version}"}
    return {"environment": names | more}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (ruby("2.4"), ruby("2.5"), []),
        (ruby("2.6"), ruby("2.6", **{"env-RUBYOPT": "--jit", "RUBY_DESCRIPTION": "ruby 2.6 +JIT"}), []),
        (ruby("2.4") | {"settings": {"port_num": 1, "out_dir": "a"}}, ruby("2.5") | {"settings": {"port_num": 2}}, []),
        (ruby("2.4"), ruby("2.5", **{"env-LD_PRELOAD": "tcmalloc"}), ["confounded"]),
        (ruby("2.4"), ruby("2.5") | {"settings": {"warmup_iterations": 0}}, ["confounded"]),
        ({}, {"shape": (4, 200)}, ["unequal_work"]),
        ({"count": 2, "step": 400, "shape": (4, 200)}, {"shape": (4, 200)}, ["too_few_runs"]),
    ],
)
def test_one_cause_is_one_caveat(tmp_path, a, b, expected):
    assert codes(compare(*sides(tmp_path, a, b))) == expected


def test_unequal_threads_get_no_verdict(tmp_path):
    result = compare(*sides(tmp_path, {}, {"shape": (4, 200)}))
    assert result["thread_p50"].p_adjusted < 0.01
    assert result["thread_p50"].verdict == "inconclusive"


@pytest.mark.parametrize("key", ["warmup_iterations", "puma_threads"])
def test_mixed_settings_under_one_ruby(tmp_path, key):
    a, b = sides(tmp_path, {"settings": {key: 6}}, {"settings": {key: 6}})
    write_runs(a, first=30, settings={key: 10})
    assert f"{key} varies within a (6, 10)" in message(compare(a, b), "mixed_cohort")


def test_throughput_against_the_tail():
    def faster_with_stalls(times, side, number):
        return np.where(np.arange(100) % 50 == 25, 2.0, times / 2) if side else times

    result = compare(*interleaved(np.random.default_rng(0), 8, alter=faster_with_stalls))
    assert "Throughput improved, but request_p99 regressed" in message(result, "mixed_result")


def test_runs_on_both_sides(two_rubies):
    assert "5 of their runs in common" in message(
        compare(two_rubies, load(two_rubies).where(RUBY_VERSION="2.9.0")), "duplicate_runs"
    )


def test_check_splits_by_what_varies(tmp_path):
    write_runs(tmp_path, **ruby("2.4"))
    found = check(write_runs(tmp_path, first=7680, seed=1, scale=0.5, **ruby("2.5")))
    assert list(found.cohorts) == ["2.4", "2.5"]
    assert codes(found) == ["run_order"]
    assert "2.4 ran before 2.5, 120 minutes apart" in message(found, "run_order")


def test_a_known_setting_that_differs_in_every_run_is_mixed(tmp_path):
    for threads in range(1, 6):
        write_runs(tmp_path / str(threads), 1, seed=threads, settings={"puma_threads": threads, "job": threads})
    assert message(compare(tmp_path, tmp_path), "mixed_cohort").count("puma_threads varies") == 2
    assert "job" not in message(compare(tmp_path, tmp_path), "mixed_cohort")


def test_unequal_work_in_files_that_kept_only_thread_times(tmp_path):
    for name, each in (("a", 20), ("b", 10)):
        for index in range(3):
            times = [each + index / 10] * 2
            write(
                tmp_path / name / f"{index}.json",
                {"settings": {"worker_iterations": each}, "requests": {"times": times}},
            )
    result = compare(tmp_path / "a", tmp_path / "b", metric="thread_p50")
    assert (result.verdict, codes(result)) == ("inconclusive", ["unequal_work"])


def test_the_same_requests_from_more_threads(tmp_path):
    result = compare(write_runs(tmp_path / "a"), write_runs(tmp_path / "b", first=60, shape=(8, 50)))
    assert "from 50 to 100 requests each" in message(result, "unequal_work")


def test_drift_on_one_side_is_not_called_shared():
    rng = np.random.default_rng(0)
    sides = interleaved(rng, 20, in_rounds=True, alter=lambda times, side, number: times * (1 + side * number / 20))
    assert message(compare(*sides), "drift").startswith("In candidate, throughput fell")
    assert "cancels none" in message(compare(*sides), "drift")


def test_two_folders_are_two_cohorts(tmp_path):
    folders = write_runs(tmp_path / "before"), write_runs(tmp_path / "after", scale=2, first=9000)
    assert "run_order" in cli("check", *folders).stdout
    assert "drift" not in cli("check", *folders).stdout
    assert f"within {folders[0]}," in " ".join(cli("plan", *folders).stdout.split())


@pytest.mark.parametrize(("share", "warned"), [(0.9, True), (0.1, False)])
def test_a_busy_client_is_a_caveat(tmp_path, share, warned):
    path = write(tmp_path / "run.json", rrb(requests={"times": [[1.0]], "client_cpu_share": share}))
    assert ("busy_client" in codes(check(path))) == warned


def test_a_folder_for_each_run_is_one_cohort(tmp_path):
    folders = [write_runs(tmp_path / str(seed), 1, seed=seed) for seed in range(4)]
    assert "(4 runs)" in cli("check", *folders).stdout


@pytest.mark.slow
def test_few_runs_against_many_with_skewed_noise():
    alarms, _, unwarned = blind_spots.lopsided("one boot in ten is 50% slower", (5, 50), trials=200)
    assert alarms > 0.2
    assert unwarned < 0.02
    assert blind_spots.lopsided("normal", (5, 50), trials=200)[1] < 0.1
    assert blind_spots.lopsided("log-normal delays", (20, 50), trials=20)[1] == 0


def test_ties_that_remain_without_the_outliers_leave_no_test(tmp_path):
    path = write(tmp_path / "result.json", hyperfine(a=[10] * 9 + [11], b=[12] * 9 + [13]))
    said = message(compare(*load(path).split("command").values()), "outlier_run")
    assert "tie, which leaves no test; the change is +20.0%" in said
    assert "survive" not in said
