"""`init`'s choices. test_rails_app.py tries what it writes."""

import sqlite3
import tomllib

import pytest

from rrbstats import InputError
from rrbstats.commits import init
from rrbstats.commits.database_copies import Entry, sources_of
from rrbstats.commits.database_engines import Postgresql, Sqlite
from rrbstats.commits.init_draft import draft
from rrbstats.commits.toml_writing import as_toml
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.requests import Request
from tests.factories import cli, write


def sqlite(name, environment, file, **keys):
    return Entry(name, environment, {"adapter": "sqlite3", "database": file, **keys})


def test_a_replica_shares_its_writers_copy_and_rails_own_databases_start_empty(tmp_path):
    write(tmp_path / "dev.sqlite3", "data")
    entries = [
        sqlite("primary", "development", "dev.sqlite3"),
        sqlite("reading", "production", "elsewhere", replica="true"),
        sqlite("primary", "production", "absent"),
        sqlite("cache", "production", "absent too"),
        Entry("legacy", "production", {"adapter": "mysql2", "database": "old"}),
    ]
    sources, owners = sources_of(entries, "production", tmp_path, tmp_path / "copies")
    assert {name: source.name for name, source in sources.items()} == {"primary": "dev.sqlite3", "cache": ""}
    assert owners == {"primary": "primary", "cache": "cache", "reading": "primary"}


def test_a_copy_of_sqlite_holds_the_write_ahead_log_and_leaves_the_original_alone(tmp_path):
    live = sqlite3.connect(tmp_path / "dev db.sqlite3", isolation_level=None)
    live.executescript("PRAGMA journal_mode=WAL; CREATE TABLE schema_migrations AS SELECT '7' AS version")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    source = Sqlite(tmp_path / "dev db.sqlite3", tmp_path / "copies")
    source.copy_to("copy")
    assert source.versions_in("copy") == ["7"]
    assert {file: file.read_bytes() for file in before} == before
    live.close()


def test_only_developments_server_on_this_machine_is_asked(tmp_path, stand_in):
    keys = {"adapter": "postgresql", "database": "shop"}
    entries = [Entry("primary", "production", keys | {"host": "127.0.0.1", "port": str(stand_in.port)})]
    with pytest.raises(InputError, match="development's PostgreSQL does not answer"):
        sources_of(entries, "production", tmp_path, tmp_path)
    assert stand_in.connections == 0


def test_a_postgresql_on_another_machine_is_never_asked(monkeypatch):
    monkeypatch.setattr(Postgresql, "_run", lambda *_, **__: pytest.fail("it was asked"))
    assert not Postgresql({"host": "db.invalid", "database": "shop"}).answers()


def test_mysql_is_refused_with_the_way_round(tmp_path):
    entries = [Entry("primary", each, {"adapter": "trilogy"}) for each in ("development", "production")]
    with pytest.raises(InputError, match=r"not trilogy.*DATABASE_URL"):
        sources_of(entries, "production", tmp_path, tmp_path)


def test_no_file_that_is_productions_alone_is_copied(repo):
    names = [".env", ".env.production", ".env.production.local", ".env.staging", "config/credentials/production.key"]
    for name in names:
        write(repo.folder / name, "secret")
    write(repo.folder / ".gitignore", ".env*\n*.key\n")
    assert [file.name for pattern in draft(repo.folder)["copy"] for file in repo.folder.glob(pattern)] == [".env"]


def test_the_file_holds_text_as_it_was():
    keys = {
        "command": 'a "b" \\c',
        "prepare": "x &&\ny'''",
        "env": {"A": "é\x01"},
        "paths": [{"path": "/\n", "weight": 2}] * 9,
    }
    assert tomllib.loads(as_toml(keys)) == keys


def test_found_keys_join_the_users_own():
    text = 'paths = []\nwarmup = 3  # Mine.\n\n[env]\nA = "1"\n\n[login]\npath = "/in"\n'
    joined = init._with_keys(text, {"paths": ["/"], "warmup": 9, "env": {"A": "2", "B": "3"}})
    assert tomllib.loads(joined) == {"paths": ["/"], "warmup": 3, "env": {"A": "1", "B": "3"}, "login": {"path": "/in"}}
    assert "# Mine." in joined


@pytest.mark.parametrize("seconds", [0.002, 0.05, 0.9])
def test_the_warmup_outlasts_yjits_compiling(seconds):
    pages = [Request(path=f"/{number}") for number in range(8)]
    keys = init._load_keys(pages, seconds, False, init.Facts([], False, [], True, True), Variant(command="x"))
    threshold, late_start = keys["env"]["RUBYOPT"].split()
    assert keys["warmup"] / len(pages) > int(threshold.removeprefix("--yjit-call-threshold=")) + 1
    assert late_start == "--yjit-disable" and keys["warmup"] <= 400


def test_init_overwrites_nothing_and_needs_rails(repo):
    assert "exists" in cli("init").stderr
    (repo.folder / "rrbstats.toml").unlink()
    assert "no Rails app" in cli("init").stderr


def test_a_page_is_too_slow_only_beside_the_others():
    assert init._far_slower({"/a": 0.01, "/b": 0.02, "/c": 0.03, "/d": 0.9, "/e": 3}) == ["/e"]
    assert init._far_slower({"/a": 2, "/b": 3}) == []
