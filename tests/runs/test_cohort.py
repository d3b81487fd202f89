import pytest
from scipy import stats

from rrbstats import InputError, load
from tests.factories import rrb, write


@pytest.fixture
def runs(tmp_path):
    for index, (ruby, warmup) in enumerate([("2.10", 1000), ("2.9", 100), ("2.9", 1000), ("2.9", 20)]):
        environment = {"RUBY_VERSION": ruby, "env-LD_PRELOAD": None} | ({"rvm current": "mri"} if index else {})
        settings = {"warmup_iterations": warmup, "random_seed": 2**64 + 1 if index else None}
        write(tmp_path / f"{index}.json", rrb([[1, 2 + index]], settings=settings, environment=environment))
    return load(tmp_path)


def test_split_is_in_natural_order(runs):
    assert list(runs.split("RUBY_VERSION")) == ["2.9", "2.10"]
    assert list(runs.split("RUBY_VERSION", "warmup_iterations")) == ["2.9, 20", "2.9, 100", "2.9, 1000", "2.10, 1000"]
    assert {label: len(each) for label, each in runs.split("rvm current").items()} == {"(missing)": 1, "mri": 3}


def test_where(runs):
    assert len(runs.where(RUBY_VERSION="2.9", warmup_iterations=[100, "1000"])) == 2
    assert len(runs.where({"rvm current": "mri", "env-LD_PRELOAD": None})) == 3
    assert len(runs.where(random_seed=2**64 + 1)) == 3
    with pytest.raises(InputError, match=r"Its values are: 2\.9, 2\.10"):
        runs.where(RUBY_VERSION="3")
    with pytest.raises(InputError, match="Did you mean 'RUBY_VERSION'"):
        runs.split("RUBY_VERSON")


def test_commas_do_not_merge_cohorts(tmp_path):
    for index, (x, y) in enumerate([("a, b", "c"), ("a", "b, c")]):
        write(tmp_path / f"{index}.json", rrb(settings={"x": x, "y": y}))
    assert len(load(tmp_path).split(["x", "y"])) == 2


def test_views(runs):
    throughputs = [2 / 3, 2 / 4, 2 / 5, 2 / 6]
    assert list(runs.to_frame().throughput) == pytest.approx(throughputs)
    assert list(runs.to_frame().random_seed) == [None, *[2**64 + 1] * 3]
    assert runs.requests_frame().groupby("run").seconds.sum().tolist() == [3, 4, 5, 6]
    row = runs.summary().loc["throughput"]
    assert (row.low, row.high) == pytest.approx(stats.ttest_1samp(throughputs, 0).confidence_interval())
    assert row.unit == "req/s"


def test_narrowing_a_cohort_keeps_its_name_and_colour(runs):
    narrowed = runs.split("RUBY_VERSION")["2.10"].where(warmup_iterations=1000)
    assert (narrowed.label, narrowed.place) == ("2.10, 1000", 1)


def test_an_unset_variable_is_the_first_cohort(tmp_path):
    write(tmp_path / "a.json", rrb(environment={"env-RUBY_GC_HEAP_INIT_SLOTS": "500"}))
    write(tmp_path / "b.json", rrb())
    assert list(load(tmp_path).split("env-RUBY_GC_HEAP_INIT_SLOTS")) == ["(unset)", "500"]
