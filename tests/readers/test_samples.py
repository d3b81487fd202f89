"""Real files, against the numbers that their authors and tools published."""

import json
import shutil

import pandas as pd
import pyperf
import pytest
from scipy import stats

from rrbstats import check, compare, load, plan
from tests.factories import SAMPLES, cli, codes, message, needs_samples, write

pytestmark = needs_samples
RUBY_2_4, ODD, OTHER = SAMPLES / "ruby-2-4", SAMPLES / "odd", SAMPLES / "other-tools"


def values(source, **options):
    return load(source).summary(**options).value


def test_the_published_comparison():
    result = json.loads(cli("compare", RUBY_2_4, "--by", "RUBY_VERSION", "--format", "json").stdout)
    throughput, p99 = result["metrics"]["throughput"], result["metrics"]["request_p99"]
    found = [row[side] for row in (throughput, p99) for side in ("baseline", "candidate")]
    assert found == pytest.approx([147.0090589155226, 168.51019670784527, 0.61459815524, 0.55441224767], abs=1e-9)
    assert [throughput[key] for key in ("t", "df", "p_value")] == pytest.approx(
        [17.0862, 15.4562, 1.88187e-11], rel=1e-5
    )
    assert result["sentence"] == (
        "2.5.0 handles 14.6% more requests a second than 2.3.4 (95% interval 12.8% to 16.5%; 11 runs each)."
    )
    assert result["verdict"] == "improved"


def test_diagnostics_and_plan():
    found = check(RUBY_2_4)
    assert "106 minutes apart" in message(found, "run_order")
    assert "not_warmed_up" not in codes(found)
    assert plan(found.cohorts["2.3.4"], 0.01).runs == pytest.approx(30, abs=1)
    assert plan(RUBY_2_4, 0.01).runs == pytest.approx(54, abs=1)


def test_single_thread_run():
    found = values(ODD / "rails_ruby_bench_1494602991.json")[
        ["request_p50", "request_p90", "request_p99", "thread_p50", "throughput"]
    ]
    assert list(found) == pytest.approx(
        [0.027947817, 0.0419039165, 0.05145470474, 33.415190782, 44.8897631555052], rel=1e-12
    )


def test_startup_only_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("process", "-i", ODD / "rails_ruby_bench_14967*.json")
    [summary] = json.loads((tmp_path / "process_output.json").read_text())["processed"]["cohort"].values()
    found = [summary[f"startup_{name}"] for name in ("mean", "median", "variance")]
    assert found == pytest.approx([6.746180648850002, 6.796880505, 0.2781063577774698], rel=1e-12)


def test_rsb():
    [run] = runs = load(ODD / "rsb_rack_1557481846.json")
    assert (run.size("request"), len(run.samples["request"]) < 5000) == (3_132_443, True)
    found = runs.summary().value[["request_p50", "request_mean", "throughput"]]
    assert list(found) == pytest.approx([7.3e-05, 7.436578159893386e-05, 13051.845833333333], rel=1e-9)


@pytest.mark.parametrize("path", sorted(OTHER.glob("pyperf_*")), ids=lambda path: path.name)
def test_pyperf(path):
    cohorts = load(path).split("benchmark")
    for benchmark in pyperf.BenchmarkSuite.load(str(path)):
        cohort = cohorts.pop(benchmark.get_name())
        assert list(cohort.summary().value) == pytest.approx([benchmark.mean()], rel=1e-12)
        assert len(cohort) == sum(bool(run.values) for run in benchmark.get_runs())
    assert not cohorts


@pytest.mark.parametrize("path", sorted(OTHER.glob("hyperfine_*")), ids=lambda path: path.name)
def test_hyperfine(path):
    means = {label: cohort.summary().value["time"] for label, cohort in load(path).split("command").items()}
    assert means == pytest.approx({each["command"]: each["mean"] for each in json.loads(path.read_text())["results"]})


@pytest.mark.parametrize("path", sorted(OTHER.glob("hey_*")), ids=lambda path: path.name)
def test_hey(path):
    table, found = pd.read_csv(path), values(path)
    assert found.request_mean == pytest.approx(table["response-time"].mean())
    assert found.throughput == pytest.approx(len(table) / (table.offset + table["response-time"]).max(), rel=1e-3)


def test_jmeter_and_k6():
    jmeter, k6 = values(OTHER / "jmeter_report.csv"), values(OTHER / "k6_kpi.csv")
    assert jmeter.error_rate == pytest.approx(3 / 255)
    assert jmeter.request_mean == pytest.approx(
        pd.read_csv(OTHER / "jmeter_report.csv").query("success").elapsed.mean() / 1000
    )
    assert (k6.error_rate, k6.request_mean) == pytest.approx((0.5, (0.245591442 + 0.238032448) / 2))


def test_pyperf_suites():
    paths = [OTHER / f"pyperf_mult_list_py{version}.json" for version in (36, 37)]
    old, new = ([each.mean() for each in pyperf.BenchmarkSuite.load(str(path))] for path in paths)
    assert compare(*paths).deciding.change == pytest.approx(stats.gmean(new) / stats.gmean(old) - 1)


def test_verify_on_the_real_runs(tmp_path):
    folder = shutil.copytree(RUBY_2_4, tmp_path / "posts/2017/discourse_and_2_4", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    outcome = cli("verify", "ruby-2-4", "--data", tmp_path)
    assert outcome.exit_code == 0
    assert "42 of 42 published numbers match" in outcome.stdout

    path = min(folder.iterdir())
    run = json.loads(path.read_text())
    run["requests"]["times"] = [[1.001 * seconds for seconds in thread] for thread in run["requests"]["times"]]
    write(path, run)
    assert cli("verify", "ruby-2-4", "--data", tmp_path).exit_code == 1
