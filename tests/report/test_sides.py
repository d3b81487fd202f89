"""Everywhere in the HTML report, each side's name stands with its own numbers."""

import html
import re

import pytest

from tests.factories import cli, hyperfine, rrb, write


def texts(markup, tag):
    elements = re.findall(rf"<({tag})\b[^>]*>(.*?)</\1>", markup, re.DOTALL)
    return [html.unescape(re.sub("<[^>]*>", "", inner)) for _, inner in elements]


def rows(markup):
    """Return the cells of every table row, by its first cell."""
    table = [texts(row, "t[hd]") for row in re.findall("<tr.*?</tr>", markup, re.DOTALL)]
    return {first: rest for first, *rest in table}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A report on boots that take 4 s on average in "main", and 3 s in "branch"."""
    folder = tmp_path_factory.mktemp("report")
    for side, ruby, boots in (("main", "3.3.0", [3.9, 4.0, 4.1]), ("branch", "3.4.0", [2.9, 3.0, 3.1])):
        for index, boot in enumerate(boots):
            write(folder / side / f"{index}.json", rrb([], startup=[boot], environment={"RUBY_VERSION": ruby}))
    cli("report", folder / "main", folder / "branch", "--out", folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_title_and_headings(page):
    assert texts(page, "title") == ["branch against main"]
    assert set(texts(page, "h3")) == {"branch against main"}


def test_answer(page):
    assert texts(page, "h1")[0].startswith("branch takes 25% less time to start than main")
    assert texts(page, "p")[0] == "improved"


def test_numbers(page):
    table = rows(page)
    assert table["metric"][:3] == ["main", "branch", "change"]
    assert table["startup"][:3] == ["4.000 s", "3.000 s", "-25.0%"]
    assert table["startup"][-1] == "improved"


def test_differences(page):
    table = rows(page)
    assert table["setting"] == ["baseline", "candidate"]
    assert table["RUBY_VERSION"] == ["3.3.0", "3.4.0"]


def test_each_candidate_has_its_own_heading_and_numbers(tmp_path):
    times = write(tmp_path / "times.json", hyperfine(main=[3.9, 4, 4.1], fast=[1.9, 2, 2.1], slow=[4.9, 5, 5.1]))
    cli("report", times, "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    sections = {texts(part, "summary")[0]: rows(part) for part in re.findall("<details.*?</details>", page, re.DOTALL)}
    assert texts(page, "title") == ["fast, slow against main"]
    assert sections["fast against main"]["time"][:3] == ["4.000 s", "2.000 s", "-50.0%"]
    assert sections["slow against main"]["time"][:3] == ["4.000 s", "5.000 s", "+25.0%"]
