"""Files that once gave a wrong answer. Those in cases/hyperfine-2-real are exports of hyperfine 2.0.0."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from rrbstats import InputError, compare, load
from tests.factories import codes, hyperfine, message, rrb, write
from tests.readers.examples import DOCUMENTS, HEY, JMETER, PROCESS_OUTPUT, PSRECORD, PYPERF, RSB_AB, RUBY_BENCH

CASES = Path(__file__).parent / "cases"
REAL = CASES / "hyperfine-2-real"
MIB = 2**20
HEADERLESS = JMETER.partition("\n")[2].replace('"home, page"', "home")


def skipped(cohort):
    return {path.name: reason for path, reason in cohort.skipped}


def means(cohort, key, metric):
    return {label: each.summary().value[metric] for label, each in cohort.split(key).items()}


def ruby_bench(**executables):
    return RUBY_BENCH | {"raw_data": executables}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "run1.csv", JMETER)
    write(tmp_path / "run2.csv", JMETER.replace("17000", "17001"))
    write(tmp_path / "boot1.json", rrb())
    write(tmp_path / "memory.log", PSRECORD)
    return tmp_path


def test_hyperfine_2():
    commands = load(CASES / "hyperfine-2").split("command")
    assert compare(commands["old"], commands["new"])["time"].change == pytest.approx(-0.2)


@pytest.mark.parametrize("name", ["memory.json", "scan.json"])
@pytest.mark.parametrize(("metric", "theirs"), [("time", "time_wall_clock"), ("memory", "memory_peak_resident")])
def test_hyperfine_2_agrees_with_its_own_summary(name, metric, theirs):
    results = json.loads((REAL / name).read_text())["results"]
    expected = {result["name"]: result["summary"][theirs]["mean"] for result in results}
    assert means(load(REAL / name), "command", metric) == pytest.approx(expected)


def test_hyperfine_2_has_each_commands_own_peak():
    runs = load(REAL / "memory.json")
    assert means(runs, "command", "memory") == pytest.approx({"big": 100 * MIB, "small": 20 * MIB}, abs=3 * MIB)
    assert {run.benchmark for run in runs if run.is_baseline} == {"big"}


def test_hyperfine_2_parameters_and_variables_are_keys():
    keys = load(REAL / "scan.json").runs[-1].keys
    assert (keys["s"], keys["env-PAUSE"], keys["command_line"]) == ("0.02", "0.02", "sleep 0.02")


def test_hyperfine_2_failures_have_no_time_or_memory():
    runs = load(REAL / "failures.json")
    assert [run.failures for run in runs] == [0, 1, 1, 1, 1, 1]
    assert [list(run.samples) for run in runs if run.failures] == [["error_rate"]] * 5


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"schema_version": 2', '"schema_version": 3', "schema_version: 3 is unknown"),
        ('"second"', '"millisecond"', r"measurements\[0\].time_wall_clock.unit"),
        ('"byte"', '"kibibyte"', "memory_peak_resident.unit"),
    ],
)
def test_hyperfine_of_another_schema_or_unit_is_refused(tmp_path, old, new, words):
    write(tmp_path / "out.json", (REAL / "memory.json").read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        load(tmp_path)


def test_a_later_hyperfine_is_refused_whatever_its_layout(tmp_path):
    write(tmp_path / "out.json", {"schema_version": 3, "metadata": {"hyperfine_version": "3.0.0"}})
    with pytest.raises(InputError, match="schema_version: 3 is unknown"):
        load(tmp_path)


def test_hyperfine_1_gives_no_memory():
    assert load(CASES / "hyperfine-memory").quantities == {"time", "error_rate"}


def test_a_run_is_numbered_within_its_benchmark(tmp_path):
    assert load(CASES / "tied-outlier").runs[-1].name == "result.json, run 10 of b"
    # `pyperf dump` calls the calibration run 1.
    benchmarks = [PYPERF["benchmarks"][0] | {"metadata": {"name": name}} for name in "xy"]
    assert (
        load(write(tmp_path / "two.json", PYPERF | {"benchmarks": benchmarks})).runs[2].name == "two.json, run 2 of y"
    )
    assert load(write(tmp_path / "one.json", PYPERF)).runs[0].name == "one.json, run 2"


@pytest.mark.parametrize(("benchmark", "change"), [("x (0 Ractors)", 1), ("x (8 Ractors)", -0.2)])
def test_each_count_of_ractors_is_a_benchmark(benchmark, change):
    runs = load(CASES / "ruby-bench-ractors")
    assert compare(*runs.split("executable").values()).is_suite
    result = compare(*runs.where(benchmark=benchmark).split("executable").values())
    assert result["time"].change == pytest.approx(change)
    assert "memory" not in runs.quantities


def test_ractor_counts_with_a_process_each_have_their_own_memory(tmp_path):
    record = {
        "bench": [2.0, 3.0],
        "bench_by_ractors": {"1": [2.0], "2": [3.0]},
        "results_by_ractors": {"1": {"rss": 10}, "2": {"rss": 30}},
    }
    runs = load(write(tmp_path / "out.json", ruby_bench(ruby={"x": record})))
    assert means(runs, "benchmark", "memory") == {"x (1 Ractor)": 10, "x (2 Ractors)": 30}


def test_apachebench_has_no_throughput_over_a_few_whole_seconds(tmp_path):
    document = RSB_AB | {"requests": RSB_AB["requests"] | {"max_starttime": 19}}
    assert load(write(tmp_path / "ab.json", document)).quantities == {"request"}
    assert [caveat.code for caveat in load(write(tmp_path / "ab.json", RSB_AB)).runs[0].caveats] == ["coarse_clock"]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (hyperfine(a=[1, 2], b=[]), "'b' has no run"),
        (PYPERF | {"benchmarks": [*PYPERF["benchmarks"], {"metadata": {"name": "b"}, "runs": [{}]}]}, "'b' has no run"),
        (ruby_bench(interp={"x": {"bench": [2.0]}}, yjit={}), "'yjit' has no run of 'x'"),
        (ruby_bench(interp={"x": {"bench": [2.0]}, "y": {"bench": [1.0]}}), "y.bench: [1.0] is a placeholder"),
        (PROCESS_OUTPUT | {"run_by_cohort": PROCESS_OUTPUT["run_by_cohort"] | {"2.6": []}}, "'2.6' has no run"),
    ],
)
def test_a_benchmark_without_a_run_is_reported(tmp_path, document, words):
    assert words in skipped(load(write(tmp_path / "out.json", document)))["out.json"]


@pytest.mark.parametrize(
    ("case", "sides", "names"),
    [("empty-csv", ("main", "branch"), ["run3.csv", "run4.csv"]), ("cut-json", "ab", ["run4.out"])],
)
def test_lost_runs_are_named_in_a_caveat(case, sides, names):
    text = message(compare(*(CASES / case / side for side in sides)), "skipped_files")
    assert [name for name in names if name in text] == names


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("run3.csv", "", "empty"),
        ("run3.csv", "Segmentation fault", "named like the results"),
        ("run3.csv", b"\0" * 512, "named like the results"),
        ("run3.csv.xz", b"\xfd7zXZ\0", "named like the results"),
        ("run3.csv.partial", "", "empty"),
        ("boot2.json", "null", "named like the results"),
        ("last.csv", "\n", "empty"),
        ("last.csv", JMETER[:12], "cut short"),
        ("last.csv", HEADERLESS, "no header"),
        ("last.csv", "sh: jmeter: command not found", "error message"),
        ("last.json", {"error": "timeout"}, "error message"),
    ],
)
@pytest.mark.parametrize("pattern", ["", "*"])
def test_a_likely_result_is_skipped(folder, name, content, words, pattern):
    write(folder / name, content)
    runs = load(folder / pattern)
    assert (len(runs), list(skipped(runs)), runs.ignored) == (4, [name], [])
    assert words in skipped(runs)[name]


@pytest.mark.parametrize("name", [name for name in DOCUMENTS if name not in ("rsb_ab", "process_output")])
def test_cut_json_is_known_by_its_beginning(folder, name):
    write(folder / "stdout", json.dumps(DOCUMENTS[name][0])[:-5])
    assert "cut short" in skipped(load(folder))["stdout"]


def test_what_people_keep_beside_results_is_not_skipped(folder):
    neighbours = {
        "README.md": "# Errors seen",
        "notes.txt": "",
        "run1.log": "error: retrying",
        "stderr.log": "",
        "server.log": '{"level": "info"}\n{"level": "error"}\n',
        "run1.png": b"\x89PNG\r\n\x1a\n\0\0",
        "run1.sh": "jmeter -n",
        "package.json": {"name": "plots", "version": "1.0.0"},
        "experiment.toml": "rounds = 5",
        "summary.csv": "Label,Average,Error %\nhome,100,0\n",
        "run1_failures.csv": "Method,Name,Error\n",
        "users.csv": "1,ann\n2,bob\n",
        "run1.csv.xz": b"\xfd7zXZ\0",
        "logs.zip": b"PK",
    }
    hidden = [".gitkeep", "._run3.csv", ".run3.csv", ".run3.csv.swp", ".run1.csv.partial", ".0123456789ab.partial"]
    for name, content in (neighbours | dict.fromkeys(hidden, "")).items():
        write(folder / name, content)
    (folder / "latest").symlink_to("nowhere")
    runs = load(folder)
    assert (runs.skipped, {path.name for path, _ in runs.ignored}) == ([], set(neighbours))


def test_a_folder_for_each_run(tmp_path):
    for number, content in enumerate([HEY, "Killed"]):
        (tmp_path / f"run{number}").mkdir()
        write(tmp_path / f"run{number}" / "out.txt", content)
    (tmp_path / "run2").symlink_to("nowhere")
    assert list(skipped(load(tmp_path))) == ["out.txt", "run2"]


def test_dangling_links_and_hidden_partial_files(folder):
    (folder / "run3.csv").symlink_to("nowhere")
    write(folder / ".run4.csv.Xy12Zq", JMETER[:80])
    assert skipped(load(folder)) == {
        "run3.csv": "it is named like the results beside it, but cannot be read",
        ".run4.csv.Xy12Zq": "it is named like the results beside it, but is not one",
    }


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_is_skipped_until_its_runs_are_unpacked(folder, tmp_path_factory, form):
    elsewhere = tmp_path_factory.mktemp("packed")
    write(elsewhere / "run3.csv", JMETER.replace("17000", "17002"))
    archive = shutil.make_archive(folder / "more", form, elsewhere)
    assert "holds 'run3.csv'" in skipped(load(folder))[Path(archive).name]
    shutil.copy(elsewhere / "run3.csv", folder)
    assert load(folder).skipped == []


def test_runs_that_merely_agree_are_not_copies(tmp_path):
    header = HEY.partition("\n")[0]
    for number in (1, 2):
        write(tmp_path / f"run{number}.csv", f"{header}\n0.{number},0,0,0,0,0,503,0.0\n")
    write(tmp_path / "copy.csv.gz", gzip.compress((tmp_path / "run1.csv").read_bytes()))
    write(tmp_path / "a.json", hyperfine(**{"seq 1 0": [1]}))
    write(tmp_path / "b.json", hyperfine(**{"seq 10": [1]}))
    runs = load(tmp_path)
    assert (len(runs), [copy.name for copy, _ in runs.duplicates]) == (4, ["run1.csv"])


def test_a_healthy_folder_has_no_caveat_about_files():
    assert "skipped_files" not in codes(compare(CASES / "cut-json" / "a", CASES / "cut-json" / "b" / "run[0-3].out"))
