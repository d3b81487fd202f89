"""A mistake in an argument raises InputError, and what is reasonable to pass works."""

import pytest

from rrbstats import InputError, check, compare, compare_all, gate, load, plan, plot, speedups, studies, trend

RUNS = load(studies.recorded("ruby-2-6-jit"))
COHORTS = RUNS.split("variant")
A, B = COHORTS["plain"], COHORTS["yjit"]
RESULT = compare(A, B)
STUDY = studies.open("ruby-2-6-jit")
FINDING = STUDY.replication["jit"]

# A call, and words of its message.
MISTAKES = [
    (lambda: RUNS.split(0), "key 0"),
    (lambda: RUNS.where(3), "not a mapping"),
    (lambda: compare(A, B, metric="nope"), "nope"),
    (lambda: gate(A, B, metric="nope"), "nope"),
    (lambda: plan(A, metric="nope"), "nope"),
    (lambda: check(A, metric="nope"), "nope"),
    (lambda: RESULT.by_percentile([50], "nope"), "nope"),
    (lambda: compare_all(COHORTS, "plain")["nope"], "nope"),
    (lambda: plot.runs(COHORTS, "nope"), "nope"),
    (lambda: plot.run_order(COHORTS, ["throughput"]), "metric"),
    (lambda: plot.run_order({}), "empty"),
    (lambda: plot.percentile_bars(COHORTS, ["request"]), "metric"),
    (lambda: plot.percentile_bars(COHORTS, percentiles=[]), "percentiles"),
    (lambda: plot.throughput(COHORTS, confidence="95%"), "confidence"),
    (lambda: plot.throughput({"a": A, "b": RESULT}), "some of each"),
    (lambda: plot.by_setting(COHORTS, ["round"], "throughput"), "key"),
    (lambda: plot.by_setting(COHORTS, "variant", "throughput"), "not a number"),
    (lambda: plot.forest(COHORTS), "one comparison"),
    (lambda: speedups.more_throughput("0.25"), "'0.25'"),
    (lambda: speedups.less_time(None), "None"),
    (lambda: speedups.compose_time_cuts([0.1, 0.1]), "fraction"),
    (lambda: speedups.compose_throughput_gains("10%"), "fraction"),
    (lambda: speedups.progress(0.5, goal="3"), "goal"),
    (lambda: speedups.growth_exponent(1, 2), "sizes"),
    (lambda: speedups.growth_exponent([1, 2], ["1", "2"]), "times"),
    (lambda: studies.open(["allocators"]), "no study"),
    (lambda: studies.open("allocators", data=3), "data"),
    (lambda: studies.recorded(["allocators"]), "no experiment"),
    (lambda: studies.index(3), "folder"),
    (lambda: STUDY.figure(["overlay"]), "no figure"),
    (lambda: STUDY.figure("overlay", ax=3), "ax"),
    (lambda: STUDY.table(0), "no table"),
    (lambda: STUDY.write(None), "folder"),
    (lambda: STUDY.replication[0], "no analysis"),
    (lambda: FINDING.plot(["throughput"]), "no plot"),
    (lambda: FINDING.verdicts("nope"), "nope"),
    (lambda: FINDING.growth(), "no setting"),
]
SUBJECTS = {"trend": lambda: trend([1, 2]), "grid": lambda: load(studies.recorded("puma-grid"))}
MORE_ARGUMENTS = {"runs": ["throughput"], "by_setting": ["round", "throughput"]}


@pytest.mark.parametrize(("call", "words"), MISTAKES)
def test_mistakes(call, words):
    with pytest.raises(InputError, match=words):
        call()


@pytest.mark.parametrize("name", plot.__all__)
def test_plots_refuse_wrong_types(name):
    draw, more = getattr(plot, name), MORE_ARGUMENTS.get(name, [])
    with pytest.raises(InputError, match="ax: expected"):
        draw(SUBJECTS.get(name, lambda: RESULT)(), *more, ax=3)
    with pytest.raises(InputError):
        draw(None, *more)


def test_a_list_of_runs_is_a_side():
    assert compare(list(A), list(B)).deciding.change == RESULT.deciding.change
    assert gate(list(A), list(B)).status == gate(A, B).status
    assert plan(list(A)).runs == plan(A).runs
    assert len(check(list(A)).caveats) == len(check(A).caveats)


@pytest.mark.parametrize("runs", [list(A), {"plain": list(A)}])
def test_a_list_of_runs_is_a_cohort_to_plot(runs):
    dots = plot.throughput(runs).collections[0].get_offsets()
    assert dots.tolist() == plot.throughput(A).collections[0].get_offsets().tolist()


def test_paths_may_be_strings(tmp_path):
    written = studies.open("speedup-math", data=str(tmp_path)).write(str(tmp_path / "out"))
    assert sorted(written) == sorted((tmp_path / "out").iterdir()) != []
