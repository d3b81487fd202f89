"""Exit status 1 means a regression and nothing else, and no mishap loses a file."""

import os
import subprocess
import sys

import pytest

from tests.factories import cli, rrb, write


def run(arguments, **streams):
    return subprocess.run([sys.executable, "-m", "rrbstats", *map(str, arguments)], text=True, **streams)


@pytest.mark.parametrize("arguments", [["compare", "{}"], ["--help"]])
@pytest.mark.slow
def test_a_closed_pipe(two_rubies, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as closed:
        done = run([each.format(two_rubies) for each in arguments], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, "Error" in done.stderr) == (141, False)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has a device that is always full")
@pytest.mark.slow
def test_a_full_disk(two_rubies):
    arguments = ["gate", two_rubies, "--baseline", "2.9.0"]
    with open("/dev/full", "w") as full:
        done = run(arguments, stdout=full, stderr=subprocess.PIPE)
        assert run(arguments, stdout=full, stderr=full).returncode == 2
    assert done.returncode == 2
    assert done.stderr.endswith("Error: cannot write the output: No space left on device\n")


@pytest.mark.parametrize(
    "command", ["report . --out", "record experiment.toml --out", "figures --out", "compare . --plots", "notebooks"]
)
def test_an_empty_path_is_not_the_current_folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*command.split(), "")
    assert (outcome.exit_code, "the path is empty" in outcome.stderr, os.listdir()) == (2, True, [])


def test_a_bug_does_not_pass_for_a_regression(two_rubies, monkeypatch):
    monkeypatch.setattr("rrbstats.api.gate.rule", lambda *_: 1 / 0)
    outcome = cli("gate", two_rubies, "--baseline", "2.9.0")
    assert (outcome.exit_code, "ZeroDivisionError" in outcome.stderr) == (70, True)


def test_a_glob_that_matches_nothing_keeps_the_earlier_digest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "rails_ruby_bench_1.json", rrb())
    cli("process")
    earlier = (tmp_path / "process_output.json").read_bytes()
    assert cli("process", "-i", "typo*.json").exit_code == 2
    assert (tmp_path / "process_output.json").read_bytes() == earlier


def test_the_report_does_not_replace_a_skipped_input(two_rubies):
    killed = write(two_rubies / "killed.json", "{")
    assert cli("report", two_rubies, "--skip-broken", "--out", killed).exit_code == 2
    assert killed.read_text() == "{"
