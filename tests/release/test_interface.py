"""Programs that follow the user docs of the last release keep working. Later releases may add to all of this."""

import dataclasses
from pathlib import Path
from pkgutil import resolve_name

import pytest

import rrbstats
from tests.release.checks import assert_keeps_parameters, flags_of
from tests.release.interface import ATTRIBUTES, FLAGS, ROW_COLUMNS, SIGNATURES

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    assert set(FLAGS[command].split()) <= flags_of(command)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_keeps_its_parameters(name):
    assert_keeps_parameters(resolve_name(name), eval(f"lambda {SIGNATURES[name]}: ..."))


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_type_keeps_its_attributes(name):
    kind = resolve_name(name)
    present = set(dir(kind))
    if dataclasses.is_dataclass(kind):
        present |= {field.name for field in dataclasses.fields(kind)}
    assert set(ATTRIBUTES[name].split()) <= present


def test_errors_verdicts_and_statuses_stay():
    assert issubclass(rrbstats.InputError, ValueError)
    assert {"improved", "regressed", "equivalent", "inconclusive"} <= set(rrbstats.Verdict)
    slow, fast, noisy = [9.1, 9.3, 9.2], [8.4, 8.6, 8.5], [5.0, 13.0, 9.5]
    gates = [rrbstats.gate(a, b, metric="time") for a, b in [(slow, fast), (fast, slow), (slow, noisy)]]
    assert [(each.status, bool(each)) for each in gates] == [
        ("passed", True),
        ("failed", False),
        ("inconclusive", False),
    ]


def test_frames_keep_their_columns():
    runs = rrbstats.load(STORED / "967c0cd/ruby")
    result = rrbstats.compare(*runs.split("variant").values())
    for frame, columns in [
        (result.to_frame(), ROW_COLUMNS),
        (result.endpoints().to_frame(), f"{ROW_COLUMNS} share baseline_requests candidate_requests"),
        (runs.summary(), "value low high unit runs"),
        (runs.to_frame(), "file variant round throughput request_p50 cpu allocations gc_count gc_time memory"),
        (runs.requests_frame(), "run thread seconds count endpoint cpu allocations gc_count gc_time variant round"),
    ]:
        assert set(columns.split()) <= set(frame.columns)
