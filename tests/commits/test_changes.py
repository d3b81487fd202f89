"""What has to run before a change can pass."""

import shutil
from pathlib import Path

import pytest

from rrbstats.commits.changes import changes_between
from rrbstats.commits.reach import reach_of
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.trial import Note
from tests.commits.conftest import Repo
from tests.factories import write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ruby"), reason="needs Ruby")]

MODEL = """class Book
  has_many :reviews
  scope :recent, -> { order(:id) }
  def title = "a"
  def self.shelf
    all
  end
end
"""
EDITS = {
    "app/comment.rb": (MODEL, MODEL.replace("  def self", "\n  # Why.\n  def  self"), None),
    "app/method.rb": (MODEL, MODEL.replace("all\n", "all.to_a\n"), ["Book.shelf"]),
    "app/scope.rb": (MODEL, MODEL.replace(":id", ":title"), ["scope :recent"]),
    "app/body.rb": (MODEL, MODEL.replace("reviews", "reviews, touch: true"), []),
    "app/removed.rb": (MODEL, MODEL.replace('  def title = "a"\n', ""), []),
    "app/hash.rb": ("def a = 'x # 1'", "def a = 'x # 2'", ["#a"]),
    "app/broken.rb": (MODEL, "class", []),
    "app/a.html.erb": ("<p>a</p>\n", "<%# Why. %>\n<p>a</p><!-- so -->\n", None),
    "app/b.html.erb": ("<p>a</p>\n", "<p>a</p><!-- <%= slow %> -->\n", []),
    "app/c.json.jbuilder": ("json.a { 1 }", "json.a { 2 }", []),
    "config/routes.rb": ("draw { get 'a' }", "draw { get 'b' }", None),
    "config/initializers/patch.rb": ("def a = 1", "def a = 2", ["#a"]),
    "lib/tasks/a.rake": ("task(:a) { 1 }", "task(:a) { 2 }", None),
    "app/models/lab_test.rb": ("def a = 1", "def a = 2", ["#a"]),
    "app/views/config/a.erb": ("a", "b", []),
    "app/concern.rb": ("included do\n scope :a, -> { 1 }\nend", "included do\n scope :a, -> { 2 }\nend", ["scope :a"]),
    "test/book_test.rb": ("def a = 1", "def a = 2", None),
    "app/models/test/result.rb": ("def a = 1", "def a = 2", ["#a"]),
    "README.md": ("a", "b", None),
}


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    sides = [Repo(tmp_path_factory.mktemp("side")) for _ in range(2)]
    for place, side in enumerate(sides):
        side.commit("Files", **{name: texts[place] for name, texts in EDITS.items()})
    write(sides[1].folder / "app/new.rb", "def b = 1")
    sides[1].commit("A new file")
    base, branch = (Variant(command="x", directory=str(side.folder), ignore=["lib/tasks/*"]) for side in sides)
    return {change.file: change for change in changes_between(base, branch)}


def test_only_changed_code_needs_to_run(changes):
    expected = {name: parts for name, (_, _, parts) in EDITS.items() if parts is not None} | {"app/new.rb": ["#b"]}
    assert {name: [part.name for part in change.parts] for name, change in changes.items()} == expected


@pytest.mark.parametrize(
    ("file", "kind", "line", "is_reached"),
    [
        ("app/method.rb", "ran", 5, True),
        ("app/method.rb", "ran", 4, False),
        ("app/method.rb", "used", 0, False),
        ("app/body.rb", "used", 0, True),
        ("app/body.rb", "loaded", 0, False),
        ("app/b.html.erb", "ran", 1, True),
    ],
)
def test_a_file_is_reached_by_its_changed_code_alone(changes, file, kind, line, is_reached):
    note = Note(kind, f"/shop/{file}", line)
    reach = reach_of([changes[file]], Path("/shop"), {note})
    assert (reach.ran, reach.not_run) == (([file], []) if is_reached else ([], [file]))
    assert [each.code for each in reach.findings()] == ([] if is_reached else ["not_reached"])
    assert reach_of([changes[file]], Path("/shop"), set(), of_new_pages=[note]).not_run == [file]


def test_a_new_file_need_not_run(changes):
    assert reach_of([changes["app/new.rb"]], Path("/shop"), set()).not_run == []
