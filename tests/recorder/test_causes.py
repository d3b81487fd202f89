"""Queries and methods, from a real Ruby with Active Record and stackprof."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import rrbstats
from tests.factories import ROOT, cli, write


def can_require(*libraries):
    command = ["ruby", "-rlogger", *(f"-r{each}" for each in libraries), "-e", ""]
    return bool(shutil.which("ruby")) and subprocess.run(command, capture_output=True).returncode == 0


pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not can_require("active_record", "sqlite3", "stackprof"), reason="it needs Ruby and three gems"),
]
FIND = 'SELECT "books".* FROM "books" WHERE "books"."id" = ? LIMIT ?'


def record(tmp_path, slower, runs=2, **keys):
    """Each side has its own checkout, and the branch's lines have moved."""
    for name, moved in (("main", ""), ("branch", "\n" * 10)):
        file = shutil.copytree(Path(__file__).with_name("shop"), tmp_path / name) / "app/books.rb"
        file.write_text(moved + file.read_text())
    usual = {"command": "exec ruby server.rb", "paths": ["/", "/books"], "requests": 20, "warmup": 10}
    usual |= {"load_threads": 1, "schedule": "turns", "boot": "together", "ruby_stats": True}
    lines = [f"{key} = {json.dumps(value)}" for key, value in (usual | keys).items()]
    lines += ['[variants.main]\ndirectory = "main"', f'[variants.branch]\ndirectory = "branch"\nenv = {{ {slower} }}']
    outcome = cli("record", write(tmp_path / "e.toml", "\n".join(lines)), "--runs", runs, "--out", tmp_path / "out")
    assert outcome.exit_code == 0, outcome.stderr
    cohorts = rrbstats.load(tmp_path / "out").split("variant")
    return rrbstats.compare(cohorts["main"], cohorts["branch"])


@pytest.mark.parametrize("keys", [{}, {"command": "WORKERS=2 exec ruby server.rb"}, {"load_threads": 2}])
def test_an_n_plus_one_is_named_with_its_line(tmp_path, keys):
    result = record(tmp_path, "EXTRA_QUERIES = 24", **keys)
    first = result.queries().to_frame().iloc[0]
    assert (first.name, first.source, first.verdict) == (FIND, "app/books.rb:19", "regressed")
    assert (first.baseline, first.candidate, first.share) == pytest.approx((0.5, 12.5, 1))
    assert (result["queries"].baseline, result["cached_queries"].baseline) == (1, 0.5)
    stored = "".join(path.read_text() for path in (tmp_path / "out").glob("*.json"))
    assert not re.search(rf"hunter2|\b31337,|{re.escape(str(tmp_path))}", stored)


def test_two_short_rounds_fail_a_gate_on_queries(tmp_path):
    record(tmp_path, "EXTRA_QUERIES = 24", requests=4)
    outcome = cli("gate", tmp_path / "out", "--metric", "queries", "--endpoints", "--explain", "--format", "text")
    assert outcome.exit_code == 1
    assert "25 times a request, up from 1, from app/books.rb:19." in outcome.stdout


def test_a_slower_method_is_the_first_row(tmp_path):
    result = record(tmp_path, "SPIN = 600_000", runs=3, profile=True, ruby_stats=False)
    first = result.methods().to_frame().iloc[0]
    assert (first.name, first.verdict) == ("Book.spin (app/books.rb)", "regressed")
    assert re.fullmatch(r"app/books\.rb:2[34]", first.source)
    assert result.methods()["Book.home (app/books.rb)"].baseline > 0
    assert "queries" not in result
    _, candidate = result.explain().write_stacks(tmp_path)
    assert re.search(r"^.*Book\.list \(app/books\.rb\);Book\.spin .* \d+$", candidate.read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("sql", "is_mysql", "shape"),
    [
        (
            """SELECT "t1"."a" FROM t1 WHERE a = 'it''s' AND b > -1.5e3""",
            False,
            'SELECT "t1"."a" FROM t1 WHERE a = ? AND b > ?',
        ),
        (r"a LIKE '%x%' ESCAPE '\' AND b = 'secret'", False, "a LIKE ? ESCAPE ? AND b = ?"),
        (r"""`a` = 'x\'secret' AND b = "secret" # secret""", True, "`a` = ? AND b = ?"),
        (
            r"a = E'x\'secret' AND b = $x$it's $secret$x$ AND c = $$s$$ AND d = $12",
            False,
            "a = ? AND b = ? AND c = ? AND d = ?",
        ),
        (
            "id IN (1, 2,3) AND x IN ($1) AND y = TRUE /*user:'secret'*/ -- secret",
            False,
            "id IN (?) AND x IN (?) AND y = ?",
        ),
        ("INSERT INTO t (a, b) VALUES (1, x'ff'), (0x1F, NULL)", False, "INSERT INTO t (a, b) VALUES (?, ?)"),
        ('a = "secret" AND "t"."b" = "u"."c" AND d IN ("s", "e")', False, 'a = ? AND "t"."b" = "u"."c" AND d IN (?)'),
        (
            "a = 1_000 AND b = 0b1011 AND c = ANY(ARRAY[1, 2]) /* a /* b */ secret */",
            False,
            "a = ? AND b = ? AND c = ANY(ARRAY[?])",
        ),
        (r"a = 'C:\' AND b = 'secret'", True, "a = ?"),
        ("VALUES (1, STRFTIME('%Y')), (2, STRFTIME('%Y'))", False, "VALUES (?, STRFTIME(?))"),
        ("a = 'never\nclosed secret", False, "a = ?"),
        ("/* for /files/*path */ SELECT a FROM b WHERE c = 4 /* d */", False, "SELECT a FROM b WHERE c = ?"),
        ("/* for /admin/* */ SELECT count(*) FROM b", True, "SELECT count(*) FROM b"),
        ("a /* b /* c /* d */ secret */ secret */ e", False, "a e"),
        ("/* /a/* */ SELECT '*/ secret -- '", False, "SELECT ?"),
        ("a IN (1, 2) ORDER BY FIELD(`b`.`a`, 1, 2, 3)", True, "a IN (?) ORDER BY FIELD(`b`.`a`, ?)"),
        ("a IN (UUID_TO_BIN('a0'), UUID_TO_BIN('a1'))", True, "a IN (UUID_TO_BIN(?))"),
        ("(a, b) IN ((1, 'x'::uuid), (2, 'y'::uuid))", False, "(a, b) IN ((?, ?::uuid))"),
        ("VALUES (1, f(g(2))), (3, f(g(4)))", False, "VALUES (?, f(g(?)))"),
        ("CASE WHEN a = 5 THEN 1 WHEN a = 6 THEN 2 END", False, "CASE WHEN a = ? THEN ? END"),
    ],
)
def test_a_shape_has_no_value(sql, is_mysql, shape):
    assert shape_of(sql, is_mysql) == shape


def test_long_queries_differ_by_their_text_and_not_their_values():
    columns = ", ".join(f"column_{number}" for number in range(500))
    parts = [("a", "b = 1"), ("a", "b = 2"), ("a", "c = 1"), ("z", "b = 1")]
    shapes = [shape_of(f"SELECT {columns}, {middle}, {columns} WHERE {end}") for middle, end in parts]
    assert shapes[0] == shapes[1]
    assert len(set(shapes)) == 3
    assert shapes[2].endswith("WHERE c = ?")
    assert max(map(len, shapes)) <= 4000


def shape_of(sql, is_mysql=False):
    script = f"print RrbstatsProbe::QueryShape.of(STDIN.read, {str(is_mysql).lower()})"
    command = ["ruby", "-r", ROOT / "rrbstats/recorder/ruby/query_shape.rb", "-e", script]
    return subprocess.run(command, input=sql, capture_output=True, text=True, check=True).stdout
