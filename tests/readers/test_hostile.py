"""Any bytes give runs or InputError. For a longer search: pytest tests/readers --hypothesis-profile thorough"""

import contextlib
import copy
import json
import re
import subprocess
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rrbstats import InputError, compare, load
from tests.factories import rrb, write
from tests.readers.examples import DOCUMENTS, EVERY_FORMAT, RSB_WRK, TABLES, TEXTS

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from([10**400, "\ud800"])
)
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)
cells = st.sampled_from(
    ["", "nan", "inf", "-1", "1e999", "1e-320", "0", "9" * 30, '"', "1,5", "2024-01-01 10:00", "true", "\n"]
) | st.text(max_size=4)


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "result"

    def attempt(content):
        with contextlib.suppress(InputError):
            runs = load(write(path, content))
            assert all(0 <= values.min() <= values.max() < 1e30 for run in runs for values in run.samples.values())
            assert str(compare(runs, runs, resamples=100)).encode()

    return attempt


@given(st.binary(max_size=200))
def test_any_bytes(survives, content):
    survives(content)


@given(st.sampled_from(sorted(EVERY_FORMAT)), st.data())
def test_damaged_files(survives, name, data):
    content = EVERY_FORMAT[name][0].encode()
    start = data.draw(st.integers(0, len(content)))
    survives(content[:start] + data.draw(st.binary(max_size=4)) + content[start + data.draw(st.integers(0, 40)) :])


@given(st.sampled_from(sorted(DOCUMENTS)), json_values, st.data())
@pytest.mark.slow
def test_any_value_in_any_field(survives, name, value, data):
    parent = document = copy.deepcopy(DOCUMENTS[name][0])
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key]) or data.draw(st.integers(0, 3)) == 3:
            break
        parent = parent[key]
    parent[key] = value
    survives(json.dumps(document))


@given(st.sampled_from(sorted(TABLES)), cells, st.integers(0, 7), st.sets(st.integers(0, 5), min_size=1))
def test_any_text_in_any_cells(survives, name, cell, column, lines):
    rows = [line.split(",") for line in TABLES[name][0].splitlines()]
    for row in (rows[line % len(rows)] for line in lines):
        row[column % len(row)] = cell
    survives("\n".join(map(",".join, rows)))


def gzip_bomb():
    compressor = zlib.compressobj(wbits=31)
    return (compressor.compress(b" " * 2**26) + compressor.flush()) * 64


def nested(depth):
    return json.dumps(rrb(settings={"x": "HERE"})).replace('"HERE"', "[" * depth + "]" * depth)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip_bomb, "decompresses to more than"),
        (lambda: nested(100_000), "nested too deeply"),
        (lambda: nested(40), "limit of 32 levels"),
        (lambda: '{"a": [' + "[]," * 20_000_000 + "[]]}", "more JSON lists"),
        (lambda: '{"a": [' + "1.5," * 21_000_000 + "1]}", "more JSON values"),
        (lambda: RSB_WRK | {"requests": {"benchmark": {"latencies": [1, 10**15]}}}, "latencies[1]"),
        (lambda: "timeStamp,elapsed,success" + ",x" * 990 + "\n" * 3_000_000, "lack more cells"),
    ],
)
@pytest.mark.slow
def test_limits_hold_under_a_memory_cap(tmp_path, content, words):
    script = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**29, 2**29)); from rrbstats.cli import main; main()"
    path = write(tmp_path / "huge.json", content())
    done = subprocess.run(
        [sys.executable, "-c", script, "check", path], capture_output=True, text=True, env={"OPENBLAS_NUM_THREADS": "1"}
    )
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@given(st.sampled_from(sorted(TEXTS)), cells, st.data())
def test_any_text_for_any_number(survives, name, text, data):
    content = TEXTS[name][0]
    number = data.draw(st.sampled_from(list(re.finditer(r"[\d.]+", content))))
    survives(content[: number.start()] + text + content[number.end() :])
