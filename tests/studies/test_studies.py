import csv
import re
import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from scipy import stats

from rrbstats import InputError, load, studies
from rrbstats.report.document import Table
from rrbstats.studies.catalogue import bundled, read_definition
from rrbstats.studies.formulas import agreement, agrees
from tests.factories import ROOT, SAMPLES, cli, needs_samples, rrb, write
from tests.studies.upstream import WITH_RAW_RUNS, lay_out


@pytest.mark.parametrize("name", studies.names())
def test_a_printed_number_agrees_or_is_explained(name):
    study = studies.open(name)
    assert study.definition.tables
    for key, table in study.definition.tables.items():
        [shown] = [block for block in study.table(key).blocks if isinstance(block, Table)]
        for claim, row in zip(table.claims, shown.rows, strict=False):
            assert row[-1] != "NO" or claim.note, row


@pytest.mark.parametrize(
    ("printed", "yes", "no"),
    [
        ("4.7%", 0.0474, 0.0476),
        ("-4%", -0.041, 0.04),
        ("10 to 15%", 0.146, 0.16),
        ("about 30%", 0.28, 0.25),
        ("at least 2", 9, 1),
        ("at most 1,000", 1, 1001),
    ],
)
def test_agreement(printed, yes, no):
    assert (agrees(printed, yes), agrees(printed, no)) == (True, False)


@pytest.mark.parametrize(
    ("printed", "value", "word"),
    [
        ("15", 14.6, "yes"),
        ("15", 14, "roughly"),
        ("about 5%", 0.0399, "roughly"),
        ("1.48%", 0.01488, "roughly"),
        ("17.950", 17.9543, "roughly"),
        ("3%", 0.0155, "NO"),
        ("23.3%", 0.223, "NO"),
        ("0.1%", -0.0001, "NO"),
        ("18,000", 1800, "NO"),
    ],
)
def test_a_rounding_difference_is_not_a_no(printed, value, word):
    assert agreement(printed, value) == word


def test_rounded_operands_can_explain_a_difference():
    assert agreement("3.70%", 0.0361, [0.035, 0.038]) == "roughly"
    assert agreement("3.70%", 0.0361, [0.036, 0.0362]) == "NO"


def test_a_cdf_marks_its_points_and_counts_them():
    study = studies.open("ruby-2-6-jit")
    ax = study.figure("request_cdf")
    shares, seconds = np.array(study.definition.cohorts["2.5.0"].request_cdf).T
    assert ax.lines[0].get_marker() == "o"
    assert ax.lines[0].get_xydata() == pytest.approx(np.column_stack([seconds, 100 * shares]))
    assert ax.get_legend().get_texts()[0].get_text() == "2.5.0 (63 points)"


@pytest.mark.parametrize(
    ("name", "analysis", "requests"), [("hash-tables", "requests", 3000), ("ruby-2-4", "post", 1500)]
)
def test_a_published_run_has_its_own_threads_and_throughput(name, analysis, requests):
    for cohort in studies.open(name).published[analysis].cohorts.values():
        for run in cohort:
            assert run.samples["thread"].max() == pytest.approx(requests / run.value("throughput"), abs=0.0005)


def test_the_startup_runs_give_the_published_means():
    cohorts = studies.open("startup").definition.cohorts.values()
    assert sum(len(cohort.per_run["startup"]) for cohort in cohorts) == 203
    for cohort in cohorts:
        assert np.mean(cohort.per_run["startup"]) == pytest.approx(cohort.published["startup"], abs=2e-5)


@needs_samples
def test_verify_checks_thread_times_and_which_run_they_belong_to(tmp_path):
    shutil.copytree(SAMPLES / "ruby-2-4", tmp_path / "posts/discourse_and_2_4").chmod(0o755)
    study = studies.open("ruby-2-4", tmp_path)
    assert "thread, worst of 330" in [each.number for each in study.verify().checked]
    assert study.verify().mismatches == []
    first, second, *_ = study.definition.cohorts["2.3.4, 100 warmups"].per_run["thread"]
    first[0], second[-1] = second[-1], first[0]
    try:
        assert [each.number for each in study.verify().mismatches] == ["thread by run, worst of 11"]
    finally:
        first[0], second[-1] = second[-1], first[0]


@pytest.mark.parametrize(("median", "matches"), [(0.505, True), (0.51, True), (0.52, False), (0.49, False)])
def test_verify_checks_a_cdf(tmp_path, median, matches):
    definition = studies.open("ruby-2-6-jit").definition
    cohort = replace(definition.cohorts["2.5.0"], request_cdf=[(0, 0.01), (0.5, median), (1, 1.0)])
    run = rrb([[each / 100 for each in range(1, 101)]], settings=cohort.select.where)
    write(tmp_path / "posts/mjit/data/rails_ruby_bench_1.json", run)
    study = studies.Study("jit", replace(definition, cohorts=definition.cohorts | {"2.5.0": cohort}), tmp_path)
    assert [each.matches for each in study.verify().checked if "CDF" in each.number] == [matches]


@pytest.mark.slow
def test_findings_draw_on_given_axes_and_return_them():
    evidence = studies.open("hash-tables").published
    finding, (one, two) = evidence["requests"], Figure().subplots(2)
    assert finding.plot("throughput", ax=one) is one
    assert one.get_title().startswith(finding.analysis.title)
    assert finding.plot("throughput", "full_run_overlay", ax=[one, two]) == [one, two]
    places = Figure().subplots(len(finding.drawings()) + len(evidence["boots"].drawings()))
    assert evidence.plot(ax=places) == list(places)
    with pytest.raises(InputError, match="1 given for 2 plots"):
        finding.plot("throughput", "full_run_overlay", ax=one)


def test_a_study_links_its_post():
    study = studies.open("startup")
    assert f'<a href="{study.definition.url}">{study.definition.title}</a>' in study._repr_html_()


def test_without_raw_runs_one_sentence_says_what_fetch_adds(tmp_path):
    original = studies.open("startup", tmp_path).original
    assert original.plot() == []
    assert original.absence == (
        "`rrbstats fetch startup` would add 3 comparisons and 6 plots here, made from the author's raw runs."
    )


def test_figures_show_the_published_numbers():
    study = studies.open("ruby-2-6-jit")
    assert [bar.get_height() for bar in study.figure("thread_times").containers[2]] == pytest.approx(
        [32.21, 36.34, 38.34, 39.58, 40.79], abs=0.005
    )
    assert list(study.figure("overlay").lines[0].get_ydata()) == study.definition.cohorts["2.5.0"].thread_times


def test_published_per_run_values_get_the_real_test():
    study = studies.open("hash-tables")
    for name, suffix, quantity in (("requests", "", "throughput"), ("boots", ", startup", "startup")):
        sides = [
            np.mean(study.definition.cohorts[side + suffix].per_run[quantity], axis=1) for side in ("closed", "open")
        ]
        row = study.published[name].comparisons["open"].deciding
        assert (row.baseline_runs, row.p_value) == (20, pytest.approx(stats.ttest_ind(*sides, equal_var=False).pvalue))


@pytest.mark.parametrize("root", [0, -1])
@pytest.mark.parametrize("name", WITH_RAW_RUNS)
def test_selectors_find_their_runs_in_either_layout(tmp_path, name, root):
    labels = lay_out(name, tmp_path, root)
    study = studies.open(name, tmp_path)
    assert {label: len(runs) for label, runs in study.original_runs.items()} == dict.fromkeys(labels, 3)
    assert study.original.findings.keys() == study.definition.analyses.keys()


def test_subfolders_and_second_copies_are_left_out(tmp_path):
    lay_out("hash-tables", tmp_path)
    lay_out("hash-tables", tmp_path, root=-1)
    older = rrb(settings={"out_dir": "oldhash/", "warmup_iterations": 1000})
    write(tmp_path / "posts/hash_table_patch_2_4/oldhash/olddata/rails_ruby_bench_1.json", older)
    assert len(studies.open("hash-tables", tmp_path).original_runs["closed"]) == 3


@pytest.mark.parametrize(
    ("folder", "throughput", "status", "word"),
    [("data", 161.83, 0, "yes"), ("data", 161.9, 1, "NO"), ("patched_data", 150, 0, "erratum")],
)
def test_verify(tmp_path, monkeypatch, folder, throughput, status, word):
    monkeypatch.setenv("RRBSTATS_DATA", str(tmp_path))
    assert cli("verify", "meltdown").exit_code == 2
    run = rrb([[1 / throughput]], environment={"RUBY_VERSION": "2.3.4"})
    write(tmp_path / "posts/2018/meltdown" / folder / "rails_ruby_bench_1.json", run)
    outcome = cli("verify", "meltdown")
    assert (outcome.exit_code, outcome.stdout.splitlines()[1].split()[-1]) == (status, word)
    assert "2.4.1 partial" in outcome.stdout.partition("absent:")[2]


@pytest.mark.slow
def test_figures_are_the_same_bytes_each_time(tmp_path):
    lay_out("ruby-2-5-preview", tmp_path / "checkout")
    outputs = []
    for out in (tmp_path / "one", tmp_path / "two"):
        cli("figures", "ruby-2-5-preview", "require-scaling", "--out", out, "--data", tmp_path / "checkout")
        outputs.append({path.relative_to(out).as_posix(): path.read_bytes() for path in out.glob("*/*")})
    assert outputs[0] == outputs[1]
    assert {
        *("ruby-2-5-preview/published_request_times.svg", "ruby-2-5-preview/published_speedups.csv"),
        *("ruby-2-5-preview/original_preview_request_cdf.png", "require-scaling/replication_files_growth.md"),
    } <= outputs[0].keys()


def test_copying_notebooks_keeps_the_users_changes(tmp_path):
    mine = write(tmp_path / "00-index.ipynb", "mine")
    assert "Kept your own 00-index.ipynb" in cli("notebooks", tmp_path).stderr
    assert mine.read_text() == "mine"
    assert all((tmp_path / studies.open(name).notebook).is_file() for name in studies.names())


@pytest.mark.parametrize(
    ("old", "new"), [('"author"', '"autor"'), ('["glibc"]', '["libc"]'), ('"less_time"', '"faster"')]
)
def test_a_bad_definition_is_refused(tmp_path, old, new):
    text = (bundled("data") / "studies/allocators.json").read_text()
    with pytest.raises(InputError, match=r"bad\.json"):
        read_definition(write(tmp_path / "bad.json", text.replace(old, new, 1)))


def test_the_readme_counts_the_studies():
    assert f"rebuilds {len(studies.names())} published comparisons" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(
    "folder", sorted(bundled("data").glob("replications/*/runs")), ids=lambda path: path.parent.name
)
@pytest.mark.slow
def test_recorded_runs_are_whole_rounds_without_failures(folder):
    runs = load(folder)
    assert not any(run.failures for run in runs)
    if runs.runs[0].is_traffic:
        assert [len(cohort) for cohort in runs.split("folder").values()] == [6, 6]
        return
    # The table of the experiments with ten rounds has no column for them.
    stated = re.search(
        rf"^\| `{folder.parent.name}` \|[^|]*\| (\d*)", (ROOT / "data/README.md").read_text(), re.MULTILINE
    )
    rounds = {len({run.round.number for run in cohort}) for cohort in runs.split("variant").values()}
    assert rounds == {int(stated[1] or 10)}
    assert len({len(cohort) for cohort in runs.split("variant").values()}) == 1


def test_verify_checks_what_the_post_only_states(tmp_path):
    lay_out("without-gc", tmp_path)
    study = studies.open("without-gc", tmp_path)
    table = [row[-1] != "NO" for row in study.table("claims").blocks[1].rows if row[-1] and "(original" in row[-2]]
    assert [each.matches for each in study.verify().checked if each.cohort == "(the text)"] == table != []


def test_missing_original_runs_are_pointed_out(tmp_path):
    lay_out("ruby-2-4", tmp_path)
    assert "has 3, not 11" in " ".join(str(studies.open("ruby-2-4", tmp_path).original).split())


def test_errata_stay_marked_in_csv(tmp_path):
    studies.open("meltdown").write(tmp_path)
    rows = csv.DictReader((tmp_path / "published_values.csv").read_text().splitlines())
    assert [row["cohort"] for row in rows if row["note"]] == ["2.3.4 patched", "2.4.1 patched"]
