import csv
import io
import re

import pandas as pd
import pytest

from rrbstats import InputError, compare, load
from tests.factories import cli, codes, message, write
from tests.readers.examples import HEY, JMETER, K6, K6_JSON, TABLES


def respelled(text, separator, cell=str, **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, **options).writerows(
        map(cell, row) for row in csv.reader(io.StringIO(text))
    )
    return buffer.getvalue()


SPELLINGS = {
    "decimal commas": lambda text: respelled(text, ";", lambda cell: re.sub(r"(?<=\d)\.(?=\d)", ",", cell)),
    "quoted decimal commas": lambda text: respelled(text, ",", lambda cell: re.sub(r"(?<=\d)\.(?=\d)", ",", cell)),
    "tabs": lambda text: respelled(text, "\t"),
    "all quoted": lambda text: respelled(text, ",", quoting=csv.QUOTE_ALL),
    "upper case": str.upper,
    "title": lambda text: 'Load test, "Tuesday\n\nsep=,\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n \n", 2),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "padded": lambda text: respelled(text, ",", lambda cell: f" {cell} "),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", TABLES)
def test_spellings_give_the_clean_result(tmp_path, name, spelling):
    text, expected = TABLES[name]
    found = load(write(tmp_path / "table.csv", SPELLINGS[spelling](text))).summary().value
    assert dict(found[list(expected)]) == pytest.approx(expected)


OWN = {"latency": "Wait", "unit": "ms"}


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("wait;x\n1,234;a\n2,500;b\n", OWN, "row 2: '1,234' may have a decimal comma"),
        ("wait;x\n1,5;a\n2.5;b\n", OWN, "decimal comma"),
        ("wait,x\n1,5,a\n", OWN, "more cells"),
        ("wait,x\n1,a\n1,5,a\n", OWN, "line 3"),
        ("wait,x\n1,a\n,b\n", OWN, "row 3: an empty cell"),
        ("wait\n12 ms\n", OWN, "'12 ms' is not a measurement"),
        ("wait\n-1\n", OWN, "not a measurement"),
        ("wait,wait\n1,2\n", OWN, "two columns"),
        ("wait\n", OWN, "no rows"),
        ("wait\n1\n", {"latency": "wait"}, "never guessed"),
        ("wait\n1\n", OWN | {"thred": "t"}, "Did you mean 'thread'"),
        ("wait\n1\n", OWN | {"run": "boot"}, "no column 'boot'"),
        ("time\n1\n", OWN, "no header line has the column 'wait'"),
        ("wait;x\n915;a\n1.215;b\n", OWN, "row 3: '1.215' may have a decimal point or a thousands separator"),
        ("wait,code\n1,OK\n", OWN | {"status": "code"}, "not an HTTP code"),
        ("wait,at\n1,5\n", OWN | {"start": "at", "time_unit": "days"}, "give the time_unit"),
        ("task,elapsed,success\nbuild,12,yes\n", None, "name its columns"),
        (re.sub(r"17\d{8}", "1.70001E+09", K6), None, "lost its last digits"),
        ("wait\n1\n", None, "name its columns"),
        ("wait,ok\n1,200\n", OWN | {"success": "ok"}, "neither true nor false"),
        ("wait,at\n1,5\n", OWN | {"start": "at"}, "time_unit"),
        ("wait,at\n1,01/02/2024 10:00\n", OWN | {"start": "at"}, "does not begin with the year"),
        (JMETER.replace(",300,", ",1.234,"), None, "thousands separators"),
        (re.sub(r"17\d{11}", "1.7E+12", JMETER), None, "lost its last digits"),
        (JMETER.replace('"home, page"', "home")[:-12], None, "cut short"),
        (JMETER[:-12] + "\n", None, "row 5: an empty cell"),
        ("wait,code\n12,200\n1", OWN | {"status": "code"}, "cut short"),
        ("wait,code\n12,\n1,\n", OWN | {"status": "code"}, "a status is needed"),
        (HEY + HEY, None, "row 5: 'response-time'"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_named(tmp_path, text, columns, words):
    with pytest.raises(InputError, match=words):
        load(write(tmp_path / "table.csv", text), columns=columns)


@pytest.mark.parametrize(("cell", "decimal", "ms"), [("1,234", ",", 1.234), ("1,234", ".", 1234), ("1.234", ",", 1234)])
def test_the_user_settles_an_ambiguous_number(tmp_path, cell, decimal, ms):
    runs = load(write(tmp_path / "table.csv", f"wait;x\n{cell};a\n"), columns=OWN | {"decimal": decimal})
    assert runs.summary().value.request_mean == pytest.approx(ms / 1000)


@pytest.mark.slow
def test_a_large_table_is_read_as_strictly_as_a_small_one(tmp_path):
    """pandas infers a large table's types in stretches."""
    rows = ["wait,note", *["2," + "x" * 100] * 600_000]
    rows[400_000] = ""
    assert load(write(tmp_path / "big.csv", "\n".join(rows)), columns=OWN).runs[0].size("request") == 599_999
    for bad, words in (("2,5,x", "line 500001"), ("slow,x", "row 500001")):
        rows[500_000] = bad
        with pytest.raises(InputError, match=words):
            load(write(tmp_path / "big.csv", "\n".join(rows)), columns=OWN)


def test_a_data_frame_and_its_csv_split_into_runs(tmp_path):
    rows = [
        (side, boot, scale * (100 + boot + jitter))
        for side, scale in (("a", 2), ("b", 1))
        for boot in range(3)
        for jitter in (0, 2)
    ]
    frame = pd.DataFrame(rows, columns=["variant", "boot", "Wait"])
    before = frame.copy()
    result = compare(*load(frame, columns=OWN | {"run": ["variant", "boot"]}).split("variant").values())
    assert (result.deciding.name, result.deciding.baseline, result.deciding.baseline_runs) == (
        "request_mean",
        pytest.approx(0.204),
        3,
    )
    assert frame.equals(before)

    path = write(tmp_path / "own.csv", frame.to_csv(index=False))
    roles = [f"--column={role}" for role in ("latency=wait", "unit=ms", "run=variant", "run=boot")]
    assert cli("compare", path, "--by", "variant", *roles).stdout.startswith(result.sentence)


def test_throughput_comes_from_timestamps_not_from_latencies():
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta([1, 1], "s"),
            "at": pd.to_datetime(["2024-01-01 00:00:09", "2024-01-01 00:00:00"]),
            "t": 1,
        }
    )
    assert load(frame, columns=OWN | {"start": "at", "thread": "t"}).summary().value.throughput == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("wait\n1,5\n2,5\n", OWN, {"request_mean": 0.002}),
        ("wait\n1.500\n2.500\n", OWN | {"thread": None}, {"request_mean": 0.002}),
        ("wait;x\n1.500;a\n0.500;a\n", OWN, {"request_mean": 0.001}),
        ("Wait\n\nwait,boot\n2,1\n", OWN | {"run": "boot"}, {"request_mean": 0.002}),
        ("Durée,x\n2,a\n".encode("cp1252"), OWN | {"latency": "durée"}, {"request_mean": 0.002}),
        (
            "wait,code\n2,200 OK\n1,503 Service Unavailable\n,\n,0\n9,\n",
            OWN | {"status": "code"},
            {"request_mean": 0.002, "error_rate": 0.75},
        ),
        (
            'wait,at\n500,"2024-03-15 10:00:00,500"\n500,2024-03-15 10:00:02 UTC\n',
            OWN | {"start": "at"},
            {"throughput": 1},
        ),
        (re.sub(r"(17\d{8})(\d{3})", r"\1.\2", JMETER), None, {"throughput": 6}),
        (JMETER, {"latency": "Latency", "unit": "ms"}, {"request_mean": 0.007, "error_rate": 0.25}),
        (K6, {"latency": "metric_value", "unit": "ms"}, TABLES["k6"][1]),
        ("wait,x\n1.500,a\n \n2.500,a\n", OWN, {"request_mean": 0.002}),
        (K6, {"status": "status"}, {"request_mean": 1, "error_rate": 2 / 3}),
    ],
)
def test_ordinary_tables(tmp_path, text, columns, expected):
    found = load(write(tmp_path / "table.csv", text), columns=columns).summary().value
    assert dict(found[list(expected)]) == pytest.approx(expected, rel=1e-5)


def test_a_tools_table_splits_into_runs(tmp_path):
    runs = load(write(tmp_path / "both.jtl", JMETER), columns={"run": "threadName"})
    assert list(runs.to_frame().error_rate) == [0, 0.5]


@pytest.mark.parametrize("repeats", [1, 200_000])
def test_settings_stay_text(tmp_path, repeats):
    rows = ["1,3.1,0012,200\n", "2,3.10,0012,50\n", "3,3.9,0012,100\n"]
    text = "boot,version,build,wait\n" + "".join(row * repeats for row in rows)
    runs = load(write(tmp_path / "table.csv", text), columns=OWN | {"run": "boot"})
    assert list(runs.split("version")) == ["3.1", "3.9", "3.10"]
    assert list(runs.split("build")) == ["0012"]


def test_flags_are_the_same_setting_in_any_case(tmp_path):
    runs = load(
        write(tmp_path / "table.csv", "boot,jit,wait\n1,TRUE,1\n2,true,1\n3,False,1\n"), columns=OWN | {"run": "boot"}
    )
    assert sorted(map(len, runs.split("jit").values())) == [1, 2]


def test_the_index_of_a_data_frame_counts_as_columns():
    frame = pd.DataFrame({"boot": [1, 1, 2], "wait": [1, 3, 5]}).set_index("boot")
    assert list(load(frame, columns=OWN | {"run": "boot"}).to_frame().request_mean) == pytest.approx([0.002, 0.005])


def test_two_tests_in_one_file_get_a_caveat(tmp_path):
    an_hour_later = JMETER.partition("\n")[2].replace("1700000000", "1700003600")
    one, two = write(tmp_path / "one.jtl", JMETER), write(tmp_path / "two.jtl", JMETER + an_hour_later)
    assert message(compare(one, two), "idle_gap").startswith("In two.jtl: ")
    paced = load(pd.DataFrame({"wait": 5, "at": range(0, 600, 30)}), columns=OWN | {"start": "at", "time_unit": "s"})
    assert "idle_gap" not in codes(compare(paced, paced))


def test_a_folder_tells_broken_tables_from_copies_and_archives(tmp_path):
    for name, content in {
        "a.jtl": JMETER,
        "copy.jtl": JMETER.replace("\n", "\r\n"),
        "empty.jtl": "",
        "logs.tar.gz": b"\x1f\x8b\x08",
    }.items():
        write(tmp_path / name, content)
    runs = load(tmp_path, on_error="skip")
    names = [path.name for path, _ in runs.duplicates + runs.skipped + runs.ignored]
    assert (len(runs), names) == (1, ["copy.jtl", "empty.jtl", "logs.tar.gz"])


def test_the_order_of_rows_does_not_matter():
    rows = [(boot, f"v{boot}", at % 3, at, 10 * boot + at, at % 7 > 0) for boot in range(3) for at in range(20)]
    frame = pd.DataFrame(rows, columns=["boot", "variant", "thread", "at", "wait", "ok"])
    roles = OWN | {"run": "boot", "thread": "thread", "start": "at", "time_unit": "s", "success": "ok"}
    tidy, shuffled = (
        load(each, columns=roles).to_frame().set_index("variant").sort_index()
        for each in (frame, frame.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(tidy, shuffled)
    assert tidy.throughput["v0"] == pytest.approx(17 / 19.019)


def test_versions_stay_apart_when_text_follows_numbers_in_a_large_table(tmp_path):
    text = "ruby,wait\n" + "".join(f"{ruby},1\n" * 300_000 for ruby in ("3.1", "3.10", "head"))
    runs = load(write(tmp_path / "table.csv", text), columns=OWN | {"run": "ruby"})
    assert [run.size("request") for run in runs] == [300_000] * 3


def test_your_own_table_does_not_inherit_jmeters_clock():
    frame = pd.DataFrame({"timestamp": [0, 1], "elapsed": [0.5, 0.5], "success": True})
    assert "throughput" not in load(frame, columns={"latency": "elapsed", "unit": "s"}).quantities


def test_k6s_json_splits_by_a_tag(tmp_path):
    text = "".join(K6_JSON.replace('"status"', f'"scenario": "{name}", "status"') for name in "ab")
    assert list(load(write(tmp_path / "k6.json", text), columns={"run": "scenario"}).split("scenario")) == ["a", "b"]
