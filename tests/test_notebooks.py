import re
import shutil

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from rrbstats import studies
from tests.factories import SAMPLES, needs_samples, write, write_runs
from tests.notebook_runner import NOTEBOOKS, execute, texts
from tests.readers.examples import AB
from tests.studies.upstream import WITH_RAW_RUNS, lay_out

pytestmark = pytest.mark.slow


def stored(path):
    return nbformat.read(path, as_version=4)


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_outputs_are_current(path):
    assert texts(execute(path)) == texts(stored(path)), "run `make notebooks`"


@pytest.mark.parametrize("name", studies.names())
def test_a_notebook_shows_all_of_its_study_and_defines_nothing(name):
    study = studies.open(name)
    code = "\n".join(cell.source for cell in stored(NOTEBOOKS / study.notebook).cells if cell.cell_type == "code")
    assert set(re.findall(r'\.figure\("(\w+)"', code)) == study.definition.figures.keys()
    assert set(re.findall(r'\.table\("(\w+)"', code)) == study.definition.tables.keys()
    assert ("study.replication" in code or "studies.recorded(" in code) == bool(study.definition.replications)
    assert not re.search(r"\b(def|lambda|class|scipy|matplotlib)\b", code)


def cells(name, kind):
    return [cell for cell in stored(NOTEBOOKS / studies.open(name).notebook).cells if cell.cell_type == kind]


@pytest.mark.parametrize("name", studies.names())
def test_a_notebook_opens_with_its_question_its_answer_and_its_post(name):
    study = studies.open(name)
    title, answer, *rest = stored(NOTEBOOKS / study.notebook).cells[0].source.split("\n\n")
    assert re.fullmatch(r"# .*\?", title)
    assert answer.startswith("**")
    opening = "".join([answer, *rest])
    if study.definition.url or study.definition.upstream:
        assert f"]({study.definition.url or 'http'}" in opening
    else:
        assert "Its address is not known." in opening


@pytest.mark.parametrize("name", studies.names())
def test_only_imports_show_nothing(name):
    for cell in cells(name, "code"):
        assert cell.outputs or re.match(r"(import|from) ", cell.source), cell.source


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_links_lead_to_the_web_or_to_a_sibling_notebook(path):
    """JupyterLab serves only the notebooks' folder, and a copy of it has nothing beside it."""
    siblings = {path.name for path in NOTEBOOKS.glob("*.ipynb")}
    for cell in (cell for cell in stored(path).cells if cell.cell_type == "markdown"):
        for target in re.findall(r"\]\(([^)#]+)", cell.source):
            assert target.startswith(("http://", "https://")) or target in siblings, target


@pytest.mark.parametrize("name", studies.names())
def test_runs_are_compared_as_a_reader_would_and_bookkeeping_comes_last(name):
    study = studies.open(name)
    sources = [cell.source for cell in cells(name, "code")]
    if study.published or study.definition.replications:
        assert re.search(r"rrbstats\.compare(_all)?\(", "\n".join(sources))
    if study.definition.upstream:
        assert sources.count("study.original.plot()\nstudy.original") == 1
    if study.definition.notes:
        assert "study.notes()" in sources[-2:]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.exhaustive] * (place > 2)) for place, name in enumerate(WITH_RAW_RUNS)],
)
def test_the_same_notebook_uses_raw_runs(tmp_path, name):
    lay_out(name, tmp_path)
    study = studies.open(name, tmp_path)
    path = NOTEBOOKS / study.notebook
    shown, plots = texts(execute(path, tmp_path)), sum(len(each.plots) for each in study.definition.analyses.values())
    assert str(study.original) in shown
    assert shown.count("a picture") == texts(stored(path)).count("a picture") + plots


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("start-here", 'rrbstats.studies.recorded("ruby-2-6-jit")', "yjit-duet"),
        ("from-logs", 'rrbstats.studies.recorded("redmine-logs")', "redmine-logs"),
    ],
)
def test_a_notebook_takes_the_readers_own_folder(tmp_path, name, ours, theirs):
    notebook = stored(NOTEBOOKS / f"{name}.ipynb")
    assert ours in notebook.cells[1].source
    notebook.cells[1].source = notebook.cells[1].source.replace(ours, repr(str(studies.recorded(theirs))))
    nbformat.write(notebook, tmp_path / "own.ipynb")
    assert "a picture" in texts(execute(tmp_path / "own.ipynb"))


def with_other_runs(name, tmp_path, ours):
    """Run a notebook on the runs in `tmp_path`/runs."""
    notebook = stored(NOTEBOOKS / f"{name}.ipynb")
    for cell in notebook.cells:
        cell.source = cell.source.replace(f'rrbstats.studies.recorded("{ours}")', repr(str(tmp_path / "runs")))
        cell.source = cell.source.replace("where(variant=", "where(folder=")
    nbformat.write(notebook, tmp_path / "own.ipynb")
    return execute(tmp_path / "own.ipynb")


def test_start_here_takes_results_that_hold_no_requests(tmp_path):
    for number in range(6):
        printed = re.sub(r"Non-2xx.*\n", "", AB).replace("100.00", f"10{number}.00")
        write(tmp_path / "runs" / ("plain", "yjit")[number % 2] / f"{number}.txt", printed)
    assert texts(with_other_runs("start-here", tmp_path, "ruby-2-6-jit")).count("a picture") == 2


def test_gc_settings_shows_its_commands_error(tmp_path):
    write_runs(tmp_path / "runs")
    with pytest.raises(CellExecutionError, match=r"(?s)ruby_stats.*CalledProcessError"):
        with_other_runs("gc-settings", tmp_path, "slower-page")


@needs_samples
def test_the_ruby_2_4_notebook_on_the_real_runs(tmp_path):
    shutil.copytree(SAMPLES / "ruby-2-4", tmp_path / "posts/discourse_and_2_4").chmod(0o755)
    shown = texts(execute(NOTEBOOKS / studies.open("ruby-2-4").notebook, tmp_path))
    [original] = [text for text in shown if "100 warmups (original runs)" in text]
    assert "14.6% more requests a second" in original
    assert "run_order" in original
