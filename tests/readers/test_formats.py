import gzip
import json
import shutil
import subprocess
import sys

import pyperf
import pytest

import rrbstats
from rrbstats import InputError, compare, gate, load
from tests.factories import cli, codes, hyperfine, message, rrb, write
from tests.readers.examples import DERAILED, EVERY_FORMAT, PROCESS_OUTPUT, PYPERF, RSB_WRK, RUBY_BENCH

SAVED_AS = {
    "clean": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_every_format_however_saved_and_named(tmp_path, name, saved):
    text, expected = EVERY_FORMAT[name]
    path = write(tmp_path / "RESULT.dat", SAVED_AS[saved](text))
    found = load(path if name == "process_output" else tmp_path).summary().value
    assert dict(found[list(expected)]) == pytest.approx(expected)


def test_cumulative_rrb(tmp_path):
    document = rrb([[0.1, 0.3, 0.6], [], [0.5]])
    del document["version"]
    [run] = load(write(tmp_path / "old.json", document))
    assert run.samples["request"] == pytest.approx([0.1, 0.2, 0.3, 0.5])
    assert run.samples["thread"] == pytest.approx([0.6, 0.5])


def test_only_derailed_has_its_rounds_inferred(tmp_path):
    assert load(write(tmp_path / "derailed.txt", DERAILED)).runs[0].recording.round_is_inferred
    assert not load(rrbstats.studies.recorded("slower-page")).runs[0].recording.round_is_inferred


def test_flat_rrb(tmp_path):
    document = {"settings": {"worker_iterations": 10}, "startup": {"times": [3]}, "requests": {"times": [4.0, 5.0]}}
    found = load(write(tmp_path / "oldest.json", document)).summary().value
    assert dict(found) == pytest.approx({"throughput": 4, "thread_p50": 4.5, "thread_p90": 4.9, "startup": 3})


@pytest.mark.parametrize("memory", [{"final_rss": "2048.0"}, {"master_puma_process": {"final_rss": 2048}}])
def test_rrb_memory_is_only_the_masters(tmp_path, memory):
    found = load(write(tmp_path / "run.json", rrb(memory=memory))).summary().value
    assert (found.master_memory, "memory" in found) == (2048, False)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (rrb(version=4), "version: 4"),
        (rrb(version="2"), "version"),
        (rrb(version=None, threads=[[2, 1]]), "decrease"),
        (rrb(requests={"times": [1.0]}), r"requests.times\[0\]"),
        (rrb(requests={}), "requests: .*times"),
        (rrb([]), "measures nothing"),
        (rrb(recorder={"format": 3}), "recorder.format"),
        (rrb(memory={"final_rss": "much"}), "final_rss"),
        (RSB_WRK | {"requests": {"benchmark": {"latencies": [1]}}}, "odd"),
        (RSB_WRK | {"settings": {}}, "benchmark_seconds"),
        (PYPERF | {"metadata": {"unit": "furlong"}}, "furlong"),
        (PROCESS_OUTPUT | {"throughput_by_cohort": {}}, "0 values for 2 runs"),
        ({"name": "something else"}, "not a result"),
        ("", "empty"),
        ('<?xml version="1.0"?>\n<testResults>', "XML"),
        (gzip.compress(b"{}" * 999, mtime=0)[:-9], "gzip"),
    ],
)
def test_broken_files_are_named_with_their_field(tmp_path, content, words):
    name = "run.jtl" if "XML" in words else "run.json"
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        load(write(tmp_path / name, content))


def test_files_folders_globs_and_lists(two_rubies):
    files = sorted(two_rubies.iterdir())
    assert [
        len(load(each))
        for each in (files[0], two_rubies, f"{two_rubies}/*0[06]0.json", files[:3], [two_rubies, files[0]])
    ] == [1, 10, 2, 3, 10]
    with pytest.raises(InputError, match="nowhere: no such file"):
        load([two_rubies, two_rubies / "nowhere"])


def test_a_digest_gives_intervals_only_where_runs_survive(two_rubies, monkeypatch):
    monkeypatch.chdir(two_rubies)
    cli("process", "-c", "RUBY_VERSION")
    raw, digest = (compare(*load(path).split("RUBY_VERSION").values()) for path in (".", "process_output.json"))
    assert list(digest.to_frame().change) == pytest.approx(list(raw.to_frame().change))
    assert list(digest.to_frame().dropna().index) == ["throughput", "thread_p50", "thread_p90"]
    assert digest["thread_p50"].p_value == pytest.approx(raw["thread_p50"].p_value)
    assert codes(digest) == ["pooled_samples"]
    assert len(load(sorted(two_rubies.iterdir()))) == 10


def test_wrk_says_that_samples_are_synthetic(tmp_path):
    path = write(tmp_path / "rsb.json", RSB_WRK)
    assert "synthetic_samples" in codes(compare(path, path))


def test_a_ruby_bench_process_is_one_run_however_many_iterations(tmp_path):
    records = {name: {"bench": [1.0, 1.1] * 50} for name in ("railsbench", "liquid")}
    faster = {name: {"bench": [0.5, 0.6] * 50} for name in records}
    path = write(tmp_path / "output_001.json", RUBY_BENCH | {"raw_data": {"interp": records, "yjit": faster}})
    result = compare(*load(path).split("executable").values())
    assert (result.is_suite, result.verdict, codes(result)) == (True, "inconclusive", ["too_few_runs"])


def test_hyperfine_commands_split_with_the_first_as_baseline(tmp_path):
    path = write(tmp_path / "out.json", hyperfine(old=[2, 2.1, 1.9], new=[1, 1.1, 0.9]))
    assert cli("compare", path).stdout.startswith("new takes 50% less time than old")


def test_a_benchmark_that_now_always_fails_does_not_pass_the_gate(tmp_path):
    paths = []
    for name, scale, code in (("old", 2, 0), ("new", 1, 1)):
        document = hyperfine(**{command: [scale * time for time in (1, 1.01, 0.99)] for command in "xyz"})
        for result in document["results"]:
            result["exit_codes"] = [code * (result["command"] == "z")] * 3
        paths.append(write(tmp_path / f"{name}.json", document))
    outcome = gate(*paths)
    assert (outcome.status, outcome.comparison.verdict) == ("failed", "inconclusive")
    assert message(outcome.comparison, "errors").startswith("In z: There were failures: 0% in old.json, 100% in new")


def test_two_different_benchmarks_get_a_caveat_but_two_commands_do_not(tmp_path):
    x, y = (write(tmp_path / f"{name}.json", PYPERF | {"metadata": {"name": name}}) for name in "xy")
    assert "x and y" in message(compare(x, y), "unmatched_benchmarks")
    commands = load(write(tmp_path / "out.json", hyperfine(old=[2, 2.1, 1.9], new=[1, 1.1, 0.9]))).split("command")
    assert "unmatched_benchmarks" not in codes(compare(*commands.values()))


def test_an_indented_copy_counts_once(tmp_path):
    write(tmp_path / "a.json", rrb())
    write(tmp_path / "b.json", json.dumps(rrb(), indent=2))
    assert (len(load(tmp_path)), len(load(tmp_path).duplicates)) == (1, 1)


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="hyperfine is not installed")
def test_fresh_hyperfine(tmp_path):
    path = tmp_path / "out.json"
    subprocess.run(
        ["hyperfine", "-N", "-r", "4", "-L", "s", "0.01,0.02", "sleep {s}", "--export-json", path], check=True
    )
    means = [cohort.summary().value["time"] for cohort in load(path).split("s").values()]
    assert means == pytest.approx([result["mean"] for result in json.loads(path.read_text())["results"]])


def test_fresh_pyperf(tmp_path):
    path = tmp_path / "out.json"
    subprocess.run(
        [sys.executable, "-m", "pyperf", "timeit", "-p", "3", "--min-time", "0.001", "-o", path, "1"], check=True
    )
    assert len(load(path)) == 3
    assert load(path).summary().value["time"] == pytest.approx(pyperf.Benchmark.load(str(path)).mean(), rel=1e-12)
