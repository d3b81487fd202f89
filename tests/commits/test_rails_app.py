"""`init` and `pr` on a whole Rails app, with Sprockets. Counts decide, since they need few rounds."""

import json
import os
import re
import subprocess
import tomllib

import pytest

import rrbstats
from tests.factories import cli, write

pytestmark = pytest.mark.slow

N_PLUS_ONE = ("Book.includes(:author)", "Book.all")
SHORT = """command = "exec bundle exec puma -t 1:1 -b tcp://127.0.0.1:{port}"
setup = "bin/rails assets:precompile"
copy_databases = true
requests = 6
warmup = 2
ruby_stats = true
boot = "together"
env = { RAILS_ENV = "production", SECRET_KEY_BASE = "x" }
"""
INDEX = """class AddIndex < ActiveRecord::Migration[6.1]
  def %s = add_index(:books, :title)
end
"""


def shorten(shop):
    file = shop.folder / "rrbstats.toml"
    write(file, re.sub(r"(?m)^(requests|warmup) = .*", r"\1 = 6", file.read_text()).replace("profile = true", ""))


def pr(*options):
    outcome = cli("pr", "--runs", 3, "--jobs", 1, "--format", "json", *options)
    assert outcome.stdout, outcome.stderr
    return json.loads(outcome.stdout)


def reasons(ruling):
    return {each["code"]: each["message"] for each in ruling["reasons"]}


def test_production_is_never_reached_and_an_n_plus_one_is_named(shop, stand_in, postgresql, tmp_path):
    server = f"adapter: postgresql, host: 127.0.0.1, port: {postgresql}, user: shop, password: development-password"
    production = f"postgres://admin:production-password@127.0.0.1:{stand_in.port}/shop?sslmode=require"
    database_yml = f"development: {{ {server}, database: shop }}\nproduction: {{ url: '{production}' }}\n"
    outside = f"""def reach_out
      old = Class.new(ActiveRecord::Base) {{ def self.name = "Old" }}
      [-> {{ Redis.new(port: {stand_in.port}, driver: :ruby).flushall }},
       -> {{ Net::HTTP.get("127.0.0.1", "/", {stand_in.port}) }},
       -> {{ old.establish_connection("{production}").connection }},
       -> {{ OrderMailer.catalogue([]).deliver_now }}].each {{ |way| way.call rescue nil }}
    end
    require "redis"; require "net/http"
    Rails.application.config.action_mailer.smtp_settings = {{ address: "127.0.0.1", port: {stand_in.port} }}
    Rails.application.config.after_initialize {{ reach_out if Rails.env.production? }}
    ENV.fetch("SHOP_NAME") if Rails.env.production?
    """
    shop.commit("Outside", **{"config/database.yml": database_yml, "config/initializers/outside.rb": outside})
    write(shop.folder / ".env.production", "SHOP_NAME=real\n")
    shop.rails("db:setup")

    failed = cli("init")
    assert (
        failed.exit_code == 2 and "SHOP_NAME" in failed.stderr and "config/initializers/outside.rb:11" in failed.stderr
    )
    with (shop.folder / "rrbstats.toml").open("a") as file:
        file.write('SHOP_NAME = "test"\n')
    assert "/orders gave HTTP 302" in cli("init").stdout
    text = (shop.folder / "rrbstats.toml").read_text()
    assert tomllib.loads(text)["paths"] == ["/books", "/books/1", "/login"] and str(postgresql) not in text

    shorten(shop)
    shop.edit("app/controllers/books_controller.rb", *N_PLUS_ONE)
    ruling = pr()
    assert ruling["status"] == "failed" and ruling["reach"]["ran"] == ["app/controllers/books_controller.rb"]
    assert "app/views/books/index.html.erb:3" in ruling["comparison"]["explanation"]["sentence"]
    refused = [each["message"] for each in ruling["comparison"]["findings"] if each["code"] == "refused"]
    assert any(f"localhost:{stand_in.port}/shop (from config/initializers/outside.rb:5)" in each for each in refused)
    assert stand_in.connections == 0 and not list((tmp_path / "cache").rglob(".env.production"))
    psql = ["psql", f"postgres://shop@127.0.0.1:{postgresql}/shop", "-XAtc", "SELECT datname FROM pg_database"]
    assert "rrbstats" not in subprocess.check_output(
        psql, env=os.environ | {"PGPASSWORD": "development-password"}, text=True
    )


def test_a_change_passes_only_where_it_ran(shop):
    shop.rails("db:setup")
    shop.commit("Measure", **{"rrbstats.toml": SHORT + 'paths = ["/about", "/books", "/books/1"]'})
    shop.edit("app/views/books/index.html.erb", "<h1>Books", "<h1>Our books")
    shop.edit("app/models/author.rb", "has_many :books", "has_many :books\n  SIZES = %w[a].index_with { 1 }")
    write(shop.folder / "db/migrate/20260202000000_add_index.rb", INDEX % "change")
    shop.rails("db:migrate")
    shop.edit("app/jobs/catalogue_job.rb", "  def", "  # Only a comment.\n  def")
    shop.edit("config/routes.rb", "  resources :books", '  get "about" => "sessions#new"\n  resources :books')
    ruling = pr("--metric", "queries")
    assert (ruling["status"], ruling["reach"]["not_run"]) == ("passed", [])
    assert ruling["reach"]["ran"] == ["app/models/author.rb", "app/views/books/index.html.erb"]
    assert sorted(ruling["comparison"]["endpoints"]) == ["/books", "/books/1"]

    shop.edit("app/controllers/orders_controller.rb", *N_PLUS_ONE)
    shop.edit("app/controllers/sessions_controller.rb", '"Log in"', '"Sign in"')
    shop.rails("runner", "[Book, Author].each(&:delete_all)")
    ruling = pr("--metric", "queries")
    # The tests find the N+1 behind the login, and nothing runs the form.
    assert ruling["status"] == "failed" and "app/views/orders/index.html.erb:3" in reasons(ruling)["n_plus_one"]
    assert "app/controllers/sessions_controller.rb" in ruling["reach"]["not_run"] and ruling["tests"]["changes"]
    assert "no_data" in reasons(ruling)
    assert "SessionsController#new" in reasons(ruling)["not_reached"] and "/books/1" in reasons(ruling)["broken_pages"]


def test_each_side_has_its_own_commits_schema(shop, tmp_path):
    shop.rails("db:setup")
    seen = "ActiveRecord::Base.connection.indexes(:books).size"
    command = f"""command = '''bin/rails runner 'File.write("{tmp_path}/{{variant}}", {seen})' '''"""
    keys = 'copy_databases = true\nenv = { RAILS_ENV = "production", SECRET_KEY_BASE = "x" }\n'
    file = write(
        tmp_path / "my app/rrbstats.toml", f'{command}\n{keys}[variants.base]\nref = "main"\n[variants.branch]'
    )
    migration = write(shop.folder / "db/migrate/20260202000000_add_index.rb", INDEX % "change")
    shop.rails("db:migrate")
    rrbstats.record(file, runs=1, out=tmp_path / "out")
    assert [(tmp_path / name).read_text() for name in ("base", "branch")] == ["0", "1"]

    write(migration, INDEX % "up")
    assert "20260202000000_add_index.rb" in cli("record", "--out", tmp_path / "again").stderr


def test_a_database_of_the_users_own_that_has_the_branchs_migration_is_refused(shop):
    shop.rails("db:setup")
    keys = SHORT.replace("copy_databases = true", 'copy = ["db/development.sqlite3"]').replace(
        "env = {", 'env = { DATABASE_URL = "sqlite3:db/{job}.sqlite3",'
    )
    keys += 'prepare = "cp db/development.sqlite3 db/{job}.sqlite3"\npaths = ["/books"]'
    shop.commit("Measure", **{"rrbstats.toml": keys})
    write(shop.folder / "db/migrate/20260202000000_add_index.rb", INDEX % "change")
    shop.rails("db:migrate")
    assert "has had the branch's migration db/migrate/20260202000000_add_index.rb" in cli("pr").stderr


def test_a_credential_is_masked_and_productions_are_not_needed(shop, tmp_path):
    write(shop.folder / "config/credentials/development.key", "0" * 32)
    stem = "config/credentials/development"
    encrypted = f'Rails.application.encrypted("{stem}.yml.enc", key_path: "{stem}.key")'
    shop.rails("runner", f'{encrypted}.write("api: {{ key: Unguessable99 }}")')
    write(shop.folder / "config/credentials/production.yml.enc", "unreadable")
    write(shop.folder / "config/initializers/api.rb", "Integer(Rails.application.credentials.dig(:api, :key))")
    keys = """command = 'bin/rails runner 1'\nallow = []\nenv = { RAILS_ENV = "production", SECRET_KEY_BASE = "x" }"""
    failed = cli("record", write(shop.folder / "a.toml", keys), "--out", tmp_path / "out")
    assert 'Integer(): "[secret]"' in failed.stderr


def test_a_jobs_queries_count_for_the_request_that_enqueued_it(shop, tmp_path):
    shop.rails("db:setup")
    shop.edit("app/jobs/catalogue_job.rb", "    lines =", "    sleep 0.03\n    lines =")
    paths = (
        'paths = ["/books/1", { path = "/orders", method = "POST" }]\nlogin = { path = "/login", body = "user=a" }\n'
    )
    keys = SHORT.replace('boot = "together"', "load_threads = 1\nprofile = true").replace("-t 1:1", "-t 1:1 -C puma.rb")
    write(shop.folder / "puma.rb", "workers 2\nfork_worker\n")
    [run] = rrbstats.record(write(shop.folder / "rrbstats.toml", keys + paths), runs=1, out=tmp_path / "out")["default"]
    counts = run.requests.endpoints.split(run.samples["queries"])
    assert {name: set(each) for name, each in counts.items()} == {"/books/1": {1}, "/orders": {2}}
