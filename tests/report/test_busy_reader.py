"""What is printed first, and what is left for --full."""

import numpy as np
import pytest
from scipy import stats

from rrbstats import Cohort, Run, compare, compare_all, load, studies
from rrbstats.analysis.ranking import rank
from tests.factories import cli
from tests.stats.references import NOISE, OTHER_NOISE, runs


def ranked(cohorts, **options):
    places = rank(compare_all(cohorts, **options).comparisons).places
    return [place.cohort.label + "*" * place.tied_for_best for place in places]


@pytest.mark.parametrize(
    ("metric", "expected"), [("time", ["c*", "b*", "a", "d"]), ("throughput", ["d*", "a", "b", "c"])]
)
def test_the_best_comes_first_with_those_tied(metric, expected):
    sides = {"a": 100 + NOISE, "b": 81 + OTHER_NOISE, "c": 80 + NOISE, "d": 120 + NOISE}
    assert ranked(sides, metric=metric) == expected


@pytest.mark.parametrize(("factor", "mark"), [(0.99, "*"), (1.01, "")])
def test_a_rival_is_tested_against_the_best_at_its_share_of_alpha(factor, mark):
    gap = factor * stats.t.isf(0.05 / 2 / 2, 8) * np.sqrt(2)
    sides = {"base": 200 + NOISE, "best": 100 + NOISE, "rival": 100 + gap + OTHER_NOISE}
    assert ranked(sides, metric="time") == ["best*", f"rival{mark}", "base"]


def test_failing_is_no_way_to_the_top():
    sides = {
        name: runs(time=time + NOISE, error_rate=[errors] * 5)
        for name, time, errors in (("a", 100, 0), ("b", 90, 0), ("broken", 10, 0.5))
    }
    assert ranked(sides) == ["b*", "a", "broken"]
    assert str(compare_all(sides)).startswith("Best in time: b. Not ranked: broken. b takes 10% less time than a")


def test_eight_rubies_fit_a_screen_and_use_their_own_baseline():
    folder = studies.recorded("ruby-versions")
    short, full = (cli("compare", folder, "--resamples", 200, *more) for more in ([], ["--full"]))
    assert len(short.stdout.splitlines()) <= 40 < len(full.stdout.splitlines())
    assert "Taking" not in short.stderr
    assert [line.split()[0] for line in short.stdout.splitlines() if line.endswith("baseline")] == ["2.5.7"]


def test_each_kind_of_caveat_stands_once():
    said = str(compare_all({name: [time, time + 1] for time, name in enumerate("abcd", 1)}, metric="time"))
    assert (said.count("too_few_runs"), "Likewise for c, d." in " ".join(said.split())) == (1, True)


def test_a_guessed_baseline_is_announced(two_rubies):
    assert "Taking 2.9.0 as the baseline" in cli("compare", two_rubies).stderr
    assert "Taking" not in cli("compare", two_rubies, "--baseline", "2.9.0").stderr


def test_rows_do_not_seem_to_contradict_themselves():
    cohorts = load(studies.recorded("ruby-2-6-jit")).split("variant")
    result = compare(cohorts["plain"], cohorts["yjit"])
    answer, _, *lines = str(result).splitlines()
    verdicts = {line.split()[0]: line.split("  ")[-1].strip() for line in lines if line}
    assert result["request_p90"].change_high < 0
    assert verdicts["request_p90"] == "inconclusive: could be chance among many tests"
    assert (verdicts["request_p99"], verdicts["error_rate"]) == ("inconclusive", "no failures")
    assert answer == f"{result.sentence} It also takes 35.4% more time to start and uses 195.5% more memory."


@pytest.mark.parametrize(("memory", "said"), [(105, False), (112, False), (130, True)])
def test_only_a_large_and_certain_change_gets_a_second_sentence(memory, said):
    result = compare(runs(time=10 + NOISE, memory=100 + NOISE), runs(time=10 + NOISE, memory=memory + NOISE))
    assert ("It also uses" in str(result)) == said


@pytest.mark.parametrize(
    ("key", "labels"),
    [
        ("growth", ["-1", "1e-3", "0.25", "0.5", "1.25", "1.5", "10"]),
        ("variant", ["3.1", "3.9", "3.10"]),
        ("conversion_rate", ["0.10", "0.25", "0.5"]),
        ("python_version", ["3.9", "3.11"]),
        ("variant", ["2.4.10", "2.5.0-preview1", "2.5.0-rc1", "2.5.0", "2.5.0-jemalloc", "2.5.1", "2.10.0"]),
        ("commit", ["f00ba47", "1234567", "9c0ffee-dirty", "0abcdef"]),
    ],
)
def test_labels_sort_as_what_they_are(key, labels):
    made = [Run(samples={}, settings={key: label}, started=1e9 + index) for index, label in enumerate(labels)]
    assert list(Cohort(tuple(made[::-1])).split(key)) == labels


def test_a_listed_value_that_matches_nothing_is_a_warning(two_rubies):
    with pytest.warns(UserWarning, match=r"RUBY_VERSION = 2\.11\. Its values are: 2\.9\.0, 2\.10\.0"):
        assert load(two_rubies).where(RUBY_VERSION=["2.9.0", "2.11"]).label == "2.9.0"
