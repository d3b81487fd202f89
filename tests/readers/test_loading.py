import subprocess
import sys

import pandas as pd
import pytest

from rrbstats import InputError, load
from tests.factories import rrb, write
from tests.readers.examples import HEY, JMETER, PSRECORD


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"columns": ["ms"]}, "columns: give roles"),
        ({"columns": {"latency": ["ms"], "unit": "ms"}}, "latency must be a name"),
        ({"columns": {"latency": "ms", "unit": "ms", "run": {"boot"}}}, "run must be a name"),
        ({"columns": {"latency": "ms", "unit": 1000}}, "give the unit"),
        ({"progress": 3}, "progress: 3"),
        ({"source": None}, "cannot load None"),
        ({"source": b"runs"}, "cannot load b'runs'"),
    ],
)
def test_mistaken_arguments_are_named(arguments, words):
    with pytest.raises(InputError, match=words):
        load(**{"source": pd.DataFrame({"ms": [1]})} | arguments)


def test_json_needs_no_pandas(tmp_path):
    write(tmp_path / "run.json", rrb())
    write(tmp_path / "notes.txt", "Tuesday's runs")
    script = "import sys, rrbstats; print(len(rrbstats.load(sys.argv[1])), 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["1", "False"]


@pytest.mark.parametrize(
    "content",
    [
        JMETER.encode("utf-32"),
        JMETER.encode("utf-16-le"),
        ("\ufeff" + JMETER).encode("utf-8-sig"),
        ("\ufeff" + JMETER).encode("utf-16"),
        JMETER.encode().replace(b"home,", b"ho\x81me,"),
        JMETER.encode("utf-8-sig").replace(b"home,", b"ho\xffme,"),
    ],
)
def test_marks_and_stray_bytes(tmp_path, content):
    assert load(write(tmp_path / "run.jtl", content)).summary().value.throughput == pytest.approx(6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_a_head_that_ends_within_a_character(tmp_path, encoding, shift):
    text = f"durée,x\n2,{'a' * shift}\n" + "2,😀\n" * 20_000
    write(tmp_path / "table.csv", text.encode(encoding))
    assert load(tmp_path, columns={"latency": "durée", "unit": "ms"}).runs[0].size("request") == 20_001


def test_utf16_cut_within_a_character_is_broken_not_ignored(tmp_path):
    write(tmp_path / "a.csv", HEY)
    write(tmp_path / "b.csv", HEY.encode("utf-16")[:-21])
    assert [path.name for path, _ in load(tmp_path, on_error="skip").skipped] == ["b.csv"]


def test_psrecords_plain_log_names_a_damaged_line(tmp_path):
    with pytest.raises(InputError, match="column 'mem_real', row 4: an empty cell"):
        load(write(tmp_path / "memory.log", PSRECORD + "  2.000  10.0"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("rows", [1, 2, 3, 500])
def test_labels_survive_every_encoding(tmp_path, encoding, rows):
    labels = ["é", "Ruby™", "ÀÉ", "±1", "€5", "µs"] + ["a→b", "✓ ok", "日本語"] * (encoding != "cp1252")
    for label in labels:
        path = write(tmp_path / "table.csv", ("cohort,ms\n" + f"{label},10\n" * rows).encode(encoding))
        assert list(load(path, columns={"latency": "ms", "unit": "ms", "run": "cohort"}).split("cohort")) == [label]


CHARDET_IS_STRICT = pytest.mark.xfail(
    reason="chardet rules out UTF-8 for one bad byte in the first 200 kB", strict=True
)


@pytest.mark.parametrize("rows", [pytest.param(20, marks=CHARDET_IS_STRICT), 30_000])
def test_one_bad_byte_garbles_nothing_else(tmp_path, rows):
    path = write(tmp_path / "table.csv", ("path,ms\n" + "/café,10\n" * rows).encode() + b"/\xff,10\n")
    runs = load(path, columns={"latency": "ms", "unit": "ms", "endpoint": "path"})
    assert "/café" in set(runs.requests_frame().endpoint)
