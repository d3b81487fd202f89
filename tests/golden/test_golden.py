"""The commands' whole output, against the files in expected/.

After a change that is meant, rewrite the files and read their diff:

    UPDATE_GOLDEN=1 pytest tests/golden

The runs in inputs/ are made up, except for those in inputs/sequential, which `record --until-decided` made.
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.factories import ROOT, cli
from tests.golden.matching import assert_holds, values_of

HERE = Path(__file__).parent
REPLICATIONS = ROOT / "data" / "replications"
EXPORTS = (".json", ".csv")

RUBIES = "rubies/old rubies/new"
ONE_RUN_EACH = "rubies/old/rails_ruby_bench_1700000000.json rubies/new/rails_ruby_bench_1700000060.json"
SUITES = "hyperfine/before.json hyperfine/after.json"
JMETER = "jmeter/healthy jmeter/failing"
PAIRED = "jit/*_plain.json.gz jit/*_yjit.json.gz"

# The expected file: the exit status, and the command.
CASES = {
    "compare-unpaired.txt": (0, f"compare {RUBIES}"),
    "compare-unpaired.md": (0, f"compare {RUBIES} --format markdown"),
    "compare-unpaired.json": (0, f"compare {RUBIES} --format json"),
    "compare-unpaired.csv": (0, f"compare {RUBIES} --format csv"),
    "compare-paired.txt": (0, f"compare {PAIRED}"),
    "compare-paired.json": (0, f"compare {PAIRED} --format json"),
    "compare-p99.txt": (0, f"compare {PAIRED} --metric request_p99"),
    "compare-bootstrap.json": (0, f"compare {RUBIES} --interval bootstrap --format json"),
    "compare-three.txt": (0, "compare jit"),
    "compare-three.md": (0, "compare jit --by variant --baseline yjit --format markdown"),
    "compare-three.json": (0, "compare jit --percentiles 50 --format json"),
    "compare-three.csv": (0, "compare jit --percentiles 50 --format csv"),
    "compare-sequential.txt": (0, "compare sequential"),
    "compare-sequential.json": (0, "compare sequential --format json"),
    "compare-suite.txt": (0, f"compare {SUITES}"),
    "compare-suite.json": (0, f"compare {SUITES} --format json"),
    "compare-suite.csv": (0, f"compare {SUITES} --format csv"),
    "compare-failures.txt": (0, f"compare {JMETER}"),
    "compare-failures.csv": (0, f"compare {JMETER} --format csv"),
    "compare-startup.txt": (0, "compare startup/eager startup/lazy"),
    "compare-one-run.txt": (0, f"compare {ONE_RUN_EACH}"),
    "compare-one-run.json": (0, f"compare {ONE_RUN_EACH} --format json"),
    "compare-caveats.txt": (0, "compare rubies/old untidy"),
    "gate-passed.md": (0, f"gate {RUBIES}"),
    "gate-failed.md": (1, "gate rubies/new rubies/old"),
    "gate-inconclusive.md": (3, "gate rubies/old untidy --metric startup --max-regression 0.5%"),
    "gate-unequal-work.md": (3, "gate rubies/old untidy"),
    "gate-errors-rose.md": (1, f"gate {JMETER}"),
    "gate-missing-benchmark.md": (1, f"gate {SUITES}"),
    "gate-sequential.md": (3, "gate sequential"),
    "gate-no-baseline.txt": (2, "gate rubies"),
    "plan-unpaired.txt": (0, "plan rubies"),
    "plan-paired.txt": (0, "plan jit --detect 5% --metric request_p99 --power 90%"),
    "check-recorded.txt": (0, "check jit"),
    "check-caveats.txt": (0, "check rubies/old untidy"),
    "ls-recorded.txt": (0, "ls jit"),
    "ls-mixed.txt": (0, "ls rubies startup untidy"),
    "process.txt": (0, "process -i rubies/*/*.json"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden") / "inputs"
    shutil.copytree(HERE / "inputs", folder)
    shutil.copytree(REPLICATIONS / "ruby-2-6-jit" / "runs", folder / "jit")
    return folder


def assert_golden(name, output):
    golden = HERE / "expected" / name
    if os.environ.get("UPDATE_GOLDEN") == "1":
        golden.write_text(output, encoding="utf-8")
    expected = golden.read_text(encoding="utf-8")
    if name.endswith(EXPORTS):
        values, expected_values = values_of(output, golden.suffix), values_of(expected, golden.suffix)
        assert list(values) == list(expected_values)
        assert_holds(values, expected_values)
    else:
        assert output == expected


@pytest.mark.parametrize("name", CASES)
def test_command_prints_its_golden_file(name, inputs, monkeypatch):
    status, command = CASES[name]
    monkeypatch.chdir(inputs)
    result = cli(*command.split())
    assert result.exit_code == status, result.output
    output = result.stdout
    if result.stderr and not name.endswith(EXPORTS):
        output += f"--- standard error ---\n{result.stderr}"
    assert_golden(name, output)


def test_process_writes_its_golden_file(tmp_path, monkeypatch):
    shutil.copytree(HERE / "inputs" / "rubies" / "old", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    assert cli("process").exit_code == 0
    assert_golden("process_output.json", Path("process_output.json").read_text(encoding="utf-8"))
