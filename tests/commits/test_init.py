"""`init`'s choices. What it writes for a whole Rails app is tried by benchmarks/branches.py."""

import shutil
import subprocess
import tomllib

import pytest

from rrbstats import InputError
from rrbstats.commits import databases, init, paths
from rrbstats.commits.rails import Database
from tests.factories import cli, write


def test_a_log_gives_weighted_pages_without_queries(tmp_path):
    lines = ['Started GET "/issues/7?token=secret" for 127.0.0.1'] * 2 + ["method=GET path=/issues/8 format=html"]
    lines += [
        '{"method":"GET","path":"/"}',
        'Started POST "/login" for',
        'Started GET "/assets/a.css" for',
        'Started GET "/up" for',
    ]
    found = paths.from_log(write(tmp_path / "production.log", "\n".join(lines)))
    assert [(each.path, each.weight) for each in found] == [("/issues/7", 3), ("/", 1)]


def test_routes_give_lists_and_records_first():
    routes = [
        "/books/new",
        "/books/:id/edit",
        "/books/:id",
        "/books",
        "/a/:x/:y",
        "/files/*path",
        "/logout",
        "/up",
        "/",
    ]
    assert [each.path for each in paths.from_routes(routes)] == [
        "/",
        "/books/1",
        "/books",
        "/books/new",
        "/books/1/edit",
    ]


def test_every_sqlite_database_is_copied_and_no_original_is_touched(tmp_path):
    for name, content in {"dev db.sqlite3": "data", "dev db.sqlite3-wal": "latest"}.items():
        write(tmp_path / name, content)
    entries = [
        ("primary", "production", "absent"),
        ("cache", "production", "absent"),
        ("primary", "development", "dev db.sqlite3"),
    ]
    copies = databases.copies_of([Database(name, kind, "sqlite3", file) for name, kind, file in entries], tmp_path)
    assert sorted(copies.env) == ["CACHE_DATABASE_URL", "DATABASE_URL", "PRIMARY_DATABASE_URL"]
    subprocess.run(" && ".join(copies.prepare), shell=True, cwd=tmp_path, check=True)
    copy = copies.env["DATABASE_URL"].removeprefix("sqlite3:")
    assert [(tmp_path / name).read_text() for name in (copy, f"{copy}-wal", "dev db.sqlite3")] == [
        "data",
        "latest",
        "data",
    ]


def test_a_database_that_would_not_follow_its_variable_is_refused(tmp_path):
    real = [Database("primary", "production", "sqlite3", "real.sqlite3")]
    with pytest.raises(InputError, match="would use the real database"):
        databases.check_redirected(real, databases.copies_of(real, tmp_path), "init")


def test_a_postgresql_on_another_machine_is_never_asked(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(databases, "_exists", lambda database: asked.append(database.host) or True)
    entries = [
        Database("primary", "production", "postgresql", "shop", host="db.example.com"),
        Database("primary", "development", "postgresql", "shop_dev", host="localhost"),
    ]
    copies = databases.copies_of(entries, tmp_path)
    drop, create = copies.prepare
    assert asked == ["localhost"] and "host=localhost" in copies.env["DATABASE_URL"]
    assert drop.split()[-1] == create.split()[-1] and drop.split()[-1].startswith("rrbstats_")
    assert "--template=shop_dev" in create


def test_the_file_holds_text_as_it_was():
    keys = {
        "command": 'a "b" \\c',
        "prepare": "x &&\ny",
        "env": {"A": "é\x01"},
        "paths": [{"path": "/\n", "weight": 2}] * 9,
    }
    assert tomllib.loads(init._as_toml(keys)) == keys


def test_init_overwrites_nothing_and_needs_rails(repo):
    assert "exists" in cli("init").stderr
    (repo.folder / "rrbstats.toml").unlink()
    assert "no Rails app" in cli("init").stderr


def test_a_page_is_too_slow_only_beside_the_others():
    assert init._far_slower({"/a": 0.01, "/b": 0.02, "/c": 0.03, "/d": 0.9, "/e": 3}) == ["/e"]
    assert init._far_slower({"/a": 2, "/b": 3}) == []


APP_WITH_DATABASES = """
require "logger"; require "active_record"; require "json"; require "rake"
module Rails
  def self.env = "production"
  def self.application = self
  def self.load_tasks
    Rake::Task.define_task("db:load_config") { ActiveRecord::Base.configurations = JSON.load_file("databases.json") }
    Rake::Task.define_task("db:migrate") { File.write("migrated", "") }
  end
end
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ruby"), reason="needs Ruby and Active Record")
@pytest.mark.parametrize(
    ("cache", "is_a_copy"), [("tmp/rrbstats/cache.sqlite3", True), ("rrbstats_shop", True), ("db/cache.sqlite3", False)]
)
def test_a_commit_is_migrated_only_if_all_its_databases_are_copies(tmp_path, cache, is_a_copy):
    names = {"primary": "tmp/rrbstats/primary.sqlite3", "cache": cache}
    entries = {name: {"adapter": "sqlite3", "database": file} for name, file in names.items()}
    write(tmp_path / "databases.json", {"production": entries})
    write(tmp_path / "config/application.rb", APP_WITH_DATABASES)
    command = init._MIGRATE.removeprefix("bundle exec ")
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "migrated").exists() == is_a_copy, done.stderr
    assert ("is no copy" in done.stderr) != is_a_copy
