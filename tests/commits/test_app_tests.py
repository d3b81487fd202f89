"""`pr` and `hotspots` with no set-up, on the shop's own tests."""

import json
import shutil

import pytest

import rrbstats
from rrbstats.commits.app_tests import gems
from tests.factories import cli, write

pytestmark = pytest.mark.slow

N_PLUS_ONE = ("Book.includes(:author)", "Book.all")
NEW_PAGE = {
    "app/controllers/authors_controller.rb": """class AuthorsController < ApplicationController
  def index
    render plain: Author.all.map { |author| author.books.count }.sum
  end
end
""",
    "test/integration/authors_test.rb": """require "test_helper"
class AuthorsTest < ActionDispatch::IntegrationTest
  test("counts") { get authors_path; assert_response :ok }
end
""",
}


def pr(*options):
    outcome = cli("pr", "--format", "json", *options)
    assert outcome.stdout, outcome.stderr
    return json.loads(outcome.stdout), outcome


def faults(ruling):
    return {each["scope"].removeprefix("endpoint:"): each["source"] for each in ruling["reasons"] if each["fails_gate"]}


def test_minitest_names_n_plus_ones_behind_a_login_in_a_job_in_a_model_and_in_a_new_page(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    shop.edit("app/controllers/orders_controller.rb", *N_PLUS_ONE)
    shop.edit("app/jobs/catalogue_job.rb", *N_PLUS_ONE)
    shop.edit("app/models/book.rb", "includes(:author)", "all")
    shop.edit("config/routes.rb", "  resources :books", "  resources :authors\n  resources :books")
    for name, text in NEW_PAGE.items():
        write(shop.folder / name, text)
    before = shop.every_byte()
    ruling, outcome = pr("--out", tmp_path / "out")
    assert outcome.exit_code == 1 and shop.every_byte() == before
    assert faults(ruling) == {
        "OrdersController#index": "app/views/orders/index.html.erb:3",
        "CatalogueJob": "app/jobs/catalogue_job.rb:3",
        "Book.credits": "app/models/book.rb:6",
        "AuthorsController#index": "app/controllers/authors_controller.rb:3",
    }
    assert "::error file=app/jobs/catalogue_job.rb,line=3," in outcome.stderr
    assert "SessionsController#create" not in ruling["comparison"]["endpoints"], "the login is set-up"

    # They are runs like any others.
    assert rrbstats.gate(tmp_path / "out").status == "failed"
    assert "FROM authors WHERE id = ?" in cli("compare", tmp_path / "out", "--explain", "--plots", tmp_path).stdout
    assert cli("report", tmp_path / "out", "--endpoints", "--explain", "--out", tmp_path / "a.html").exit_code == 0
    assert "app/jobs/catalogue_job.rb:3" in cli("hotspots", tmp_path / "out").stdout


def test_rspec_with_factories_on_postgresql(shop, postgresql):
    shutil.rmtree(shop.folder / "test")
    server = f"adapter: postgresql, host: 127.0.0.1, port: {postgresql}, user: shop, password: development-password"
    shop.commit("RSpec", **{"config/database.yml": f"test: {{ {server}, database: shop_test }}\n"})
    shop.edit("app/controllers/orders_controller.rb", *N_PLUS_ONE)
    shop.edit("app/jobs/catalogue_job.rb", *N_PLUS_ONE)
    assert faults(pr()[0]) == {
        "OrdersController#index": "app/views/orders/index.html.erb:3",
        "CatalogueJob": "app/jobs/catalogue_job.rb:3",
    }


def test_one_more_query_and_more_fixtures_pass_beside_an_old_n_plus_one(shop):
    shop.edit("app/controllers/books_controller.rb", *N_PLUS_ONE)
    shop.commit("An old N+1")
    found = json.loads(cli("hotspots", "--format", "json").stdout)["hotspots"]
    assert [(each["endpoint"], each["count"], each["source"]) for each in found] == [
        ("BooksController#index", 2, "app/views/books/index.html.erb:3")
    ]

    shop.edit("app/views/books/index.html.erb", "<h1>Books", "<h1><%= Author.count %> authors' books")
    for number in range(5):
        shop.edit("test/fixtures/authors.yml", "one:", f"a{number}: {{ name: Ada }}\none:")
        shop.edit("test/fixtures/books.yml", "one:", f"b{number}: {{ author: a{number} }}\none:")
    ruling, _ = pr()
    queries = [each for each in ruling["comparison"]["changes"] if each["quantity"] == "queries"]
    assert ruling["status"] == "passed"
    assert [(each["shape"], each["candidate"]) for each in queries] == [('SELECT COUNT(*) FROM "authors"', 1)]


def test_a_test_that_fails_is_no_evidence(shop):
    shop.edit("app/jobs/catalogue_job.rb", " by ", " from ")
    outcome = cli("pr")
    assert outcome.exit_code == 3 and "app/jobs/catalogue_job.rb" in outcome.stdout.partition("\n")[0]
    assert "CatalogueJobTest#test_mails_the_catalogue" in outcome.stdout


def test_an_n_plus_one_does_not_hide_behind_an_updated_test_a_warm_cache_or_a_lazy_scope(shop):
    shopping = "test/integration/shopping_test.rb"
    shop.edit(
        shopping, "  test ", '  test("is empty") { Book.delete_all; get books_path; assert_response :ok }\n  test '
    )
    shop.edit(shopping, "setup { ", "setup { Author.connection.enable_query_cache!; Author.find(authors(:one).id); ")
    shop.edit(
        "test/models/book_test.rb", 'Book.credits.split(", ")', "Book.with_authors.map { |book| book.author.name }"
    )
    shop.commit("More tests")
    shop.edit("app/views/books/index.html.erb", "</p>", " (<%= book.author.books.count %>)</p>")
    shop.edit(shopping, "First by Ada", "First by Ada (1)")
    shop.edit("app/models/book.rb", "includes(:author)", "all")
    shop.edit("app/controllers/orders_controller.rb", *N_PLUS_ONE)
    ruling, _ = pr()
    assert sorted(faults(ruling).values()) == [
        "app/models/book.rb:3",
        "app/views/books/index.html.erb:3",
        "app/views/orders/index.html.erb:3",
    ]
    assert "failing_test" in [each["code"] for each in ruling["reasons"]]


def test_neither_a_rename_nor_two_queries_on_a_line_is_a_new_n_plus_one(shop):
    shop.edit("app/controllers/books_controller.rb", *N_PLUS_ONE)
    shop.commit("An old N+1")
    shop.git("mv", "app/views/books/index.html.erb", "app/views/books/list.html.erb")
    shop.edit("app/controllers/books_controller.rb", "def index", "def list")
    shop.edit("config/routes.rb", "  resources :books", '  get "books" => "books#list"\n  resources :books')
    shop.edit("app/models/book.rb", "    with_a", '    where(title: "a").count + where(title: "b").count\n    with_a')
    assert not faults(pr()[0])


def test_a_changed_gem_is_named(tmp_path):
    for side, version in (("a", "2.2.6"), ("b", "3.0.1-x86_64-linux")):
        write(
            tmp_path / side / "Gemfile.lock",
            f"GEM\n  specs:\n    rack ({version})\n    rake (13.0)\n      rack (>= 1)\n",
        )
    assert gems.in_words(tmp_path / "a", tmp_path / "b") == ["The branch changes rack from 2.2.6 to 3.0.1."]
    assert gems.affects_everything(["Gemfile.lock"]) and not gems.affects_everything(["README.md", "test/a_test.rb"])
