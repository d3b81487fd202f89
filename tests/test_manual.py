"""The manual's commands run, print what it shows, and its links lead somewhere."""

import re
import tomllib

import pytest

import rrbstats
from rrbstats import plot
from rrbstats.cli import main
from rrbstats.recorder.experiment import Variant
from tests import python_reference
from tests.factories import ROOT
from tests.manual import BLOCK, PAGES, lay_out, refreshed

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@every_page
@pytest.mark.slow
def test_commands_and_code_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    lay_out(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert refreshed(page) == page.read_text(), "run `make docs`"


@every_page
def test_experiments_have_only_known_keys(page):
    for block in BLOCK.finditer(page.read_text()):
        if block["language"] == "toml":
            assert tomllib.loads(block["text"]).keys() <= {*Variant.__struct_fields__, "variants", "grid", "limits"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "data/README.md", ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub(lambda block: block[0].replace(block["text"], ""), page.read_text())
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_pages_that_the_source_names_exist():
    sources = [*(ROOT / "rrbstats").rglob("*.py"), *(ROOT / "notebooks").glob("*.ipynb")]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_plot_is_in_the_gallery_and_every_command_in_the_reference():
    assert set(re.findall(r"plot\.(\w+)\(", (ROOT / "docs/gallery.md").read_text())) == set(plot.__all__)
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in main.list_commands(None) if f"`{name}" not in reference] == []


def test_the_python_reference_is_current_and_has_every_public_name():
    assert python_reference.PAGE.read_text() == python_reference.text(), "run `make docs`"
    names = [*rrbstats.__all__, *(f"plot.{name}" for name in plot.__all__), "Gate.require", "Comparison.to_frame"]
    assert {f"rrbstats{name.lower().replace('.', '')}" for name in names} <= anchors(python_reference.PAGE)


def test_the_first_pages_stay_short():
    guides = [ROOT / "docs/tutorial.md", *(ROOT / "docs/how-to").glob("*.md")]
    assert sum(len(page.read_text().split()) for page in guides) < 6000
    assert len((ROOT / "README.md").read_text().splitlines()) <= 85
