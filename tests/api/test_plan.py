import numpy as np
import pytest
from scipy import stats

from benchmarks.simulation import interleaved, make_run
from rrbstats import Cohort, InputError, compare, gate, load, plan, speedups
from rrbstats.runs import Round
from rrbstats.stats.sequential import SequentialDesign
from tests.factories import cli, hyperfine, rrb, why_in_doubt, write

PILOT = [100, 102, 98, 101, 99, 103, 97]


@pytest.mark.parametrize(("detect", "power"), [(0.01, 0.8), (0.02, 0.9)])
def test_the_planned_runs_have_the_promised_power(detect, power):
    found, rng = plan(PILOT, detect, metric="time", power=power), np.random.default_rng(0)
    a, b = rng.lognormal(0, np.log(PILOT).std(ddof=1), (2, 20_000, found.runs))
    detected = stats.ttest_ind(a, b * (1 + detect), axis=1, equal_var=False).pvalue < 0.05
    assert power - 0.01 < detected.mean() < power + 0.02


def test_cohens_table():
    """A difference of half a standard deviation takes 64 a side, and a whole one 17."""
    noise = np.log(PILOT).std(ddof=1)
    assert [plan(PILOT, np.expm1(size * noise), metric="time").runs for size in (0.5, 1)] == [64, 17]


def test_the_interval_covers_the_true_number():
    rng = np.random.default_rng(0)
    plans = [plan(rng.lognormal(0, 0.02, 6), np.expm1(0.01), metric="time") for _ in range(300)]
    assert 0.92 < np.mean([each.runs_low <= 64 <= each.runs_high for each in plans]) < 0.985


def test_the_smallest_change_needs_the_present_runs():
    smallest = plan(PILOT, metric="time").smallest_change
    assert [plan(PILOT, smallest * factor, metric="time").runs for factor in (1.001, 0.999)] == [7, 8]


def test_a_difference_between_cohorts_is_not_noise(two_rubies):
    found = plan(two_rubies)
    assert found.cohorts == ["2.9.0", "2.10.0"]
    assert found.noise < 0.1
    assert found.seconds == pytest.approx(
        2 * found.runs * np.mean([400 / x for x in load(two_rubies).to_frame().throughput])
    )
    assert f"about {found.runs} runs a side" in cli("plan", two_rubies, "--detect", "1%").stdout


def test_pairing_under_drift_needs_fewer():
    sides = dict(enumerate(interleaved(np.random.default_rng(0), 10, in_rounds=True, scales=np.linspace(1, 2, 20))))
    assert plan(sides).runs < plan(sides, paired=False).runs / 2


@pytest.mark.parametrize(
    ("runs", "words"), [([1.0], "at least two"), ([1, 1, 1], "does not vary"), ([0, 1], "above zero")]
)
def test_runs_that_say_nothing_about_noise(runs, words):
    with pytest.raises(InputError, match=words):
        plan(runs, metric="time")


def test_more_runs_would_settle_it():
    result, rng = compare([100, 104, 96], [103, 107, 99], metric="time"), np.random.default_rng(0)
    a, b = rng.normal(0, 4, (2, 5000, 3 + result.more_runs))
    assert np.mean(stats.ttest_ind(100 + a, 103 + b, axis=1).pvalue < 0.05) == pytest.approx(0.8, abs=0.04)
    assert f"About {result.more_runs} more runs a side" in str(result)


@pytest.mark.parametrize(
    ("candidate", "metric", "status"),
    [
        ([90, 91, 89], "throughput", "failed"),
        ([90, 91, 89], "time", "passed"),
        ([110, 111, 109], "throughput", "passed"),
        ([98.4, 98.5, 98.6], "throughput", "passed"),
        ([101.3, 101.8, 102.3], "time", "inconclusive"),
    ],
)
def test_gate_knows_which_way_is_worse(candidate, metric, status):
    assert gate([100, 100.1, 99.9], candidate, 0.02, metric=metric).status == status


def test_gate_in_a_test():
    gate([100, 101, 99], [80, 81, 79], metric="time").require()
    with pytest.raises(AssertionError, match="Failed: time regressed, by an estimate beyond the limit of 2%"):
        gate([80, 81, 79], [100, 101, 99], metric="time").require()


def test_speedups_invert_and_refuse_percentages():
    assert speedups.less_time(speedups.more_throughput(0.3)) == pytest.approx(0.3)
    with pytest.raises(InputError, match="fraction"):
        speedups.compose_time_cuts(10, 10)


def test_more_runs_allow_for_the_stopping_rule():
    def result(design):
        def side(times):
            return Cohort(
                tuple(
                    make_run(samples={"time": np.array([float(time)])}, round=Round("", number), design=design)
                    for number, time in enumerate(times)
                )
            )

        return compare(side(PILOT), side(np.add(PILOT, [3, -1, 4, 0, 2, -2, 3])))

    fixed, resumable, capped = (result(design) for design in (None, SequentialDesign(60), SequentialDesign(7)))
    assert resumable.more_runs > fixed.more_runs == capped.more_runs
    assert ("Resume" in str(resumable), "Resume" in str(capped), "afresh" in str(capped)) == (True, False, True)


@pytest.mark.slow
def test_an_inconclusive_gate_says_how_many_runs_would_pass_it():
    outcome, rng = gate(PILOT, np.multiply(PILOT, 1.005), 0.02, metric="time"), np.random.default_rng(0)
    runs = len(PILOT) + outcome.more_runs
    trials = rng.normal(100, np.std(PILOT, ddof=1), (300, 2, runs))
    assert np.mean([bool(gate(a, 1.005 * b, 0.02, metric="time")) for a, b in trials]) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("metric", ["throughput", "error_rate"])
@pytest.mark.parametrize(("failed", "status"), [([], "passed"), ([0.001], "failed")])
def test_the_gate_fails_a_candidate_whose_every_run_has_errors(tmp_path, metric, failed, status):
    for name, failures in (("a", []), ("b", failed)):
        for index in range(3):
            write(
                tmp_path / name / f"{index}.json", rrb(requests={"times": [[1, 1 + index / 1e3]], "failed": [failures]})
            )
    assert gate(tmp_path / "a", tmp_path / "b", metric=metric).status == status


def test_the_gate_does_not_pass_a_suite_that_lost_a_benchmark(tmp_path):
    both = write(tmp_path / "both.json", hyperfine(x=[1, 1.001, 0.999], y=[2, 2.1, 1.9]))
    one = write(tmp_path / "one.json", hyperfine(x=[1, 1.001, 0.999]))
    assert (gate(one, both).status, why_in_doubt(gate(both, one))) == ("passed", "one.json lacks y")


def test_the_gate_fails_a_candidate_that_never_succeeds(tmp_path):
    for name, code in (("a", 0), ("b", 1)):
        results = [{"command": command, "times": [1, 2, 3], "exit_codes": [code] * 3} for command in "xy"]
        write(tmp_path / f"{name}.json", {"results": results})
    assert cli("gate", tmp_path / "a.json", tmp_path / "b.json", "--metric", "time").exit_code == 1


def test_no_advice_asks_for_more_runs_than_can_be_recorded():
    noisy = np.array([100, 130, 70, 115, 85.0])
    for outcome in (compare(noisy, noisy + 0.3, metric="time"), gate(noisy, noisy + 1.5, metric="time")):
        said = " ".join(str(outcome).split())
        assert outcome.more_runs > 1000
        assert ("afresh" in said, "even 1,000 runs a side" in said) == (False, True)
    assert "`record` makes at most 1,000" in str(plan(noisy, metric="time"))
