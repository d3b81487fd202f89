from pathlib import Path

import pytest

from rrbstats import studies
from rrbstats.plot import saving
from tests.factories import cli
from tests.text_layout import faults

RECORDINGS = sorted(runs.parent.name for runs in Path(__file__).parents[2].glob("data/replications/*/runs"))
OPTIONS = {
    "find-the-cause": ["--endpoints", "--explain"],
    "puma-grid": ["--within", "pss<600MiB"],
    "redmine-logs": ["--by", "folder"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "recording", [name if name in OPTIONS else pytest.param(name, marks=pytest.mark.exhaustive) for name in RECORDINGS]
)
def test_no_text_of_a_reports_plots_overlaps_or_is_clipped(tmp_path, monkeypatch, recording):
    options = OPTIONS.get(recording, [])
    render, found, widths = saving.render, [], set()

    def render_and_look(drawing, formats, *, narrow=False):
        drawn = []
        render(lambda ax: drawn.append(drawing(ax=ax)), [], narrow=narrow)
        figure = drawn[0].get_figure(root=True)
        widths.add(figure.get_figwidth())
        found.extend(f"{drawing.func.__name__}, {narrow=}: {fault}" for fault in faults(figure))
        return [b""]

    monkeypatch.setattr(saving, "render", render_and_look)
    assert cli("report", studies.recorded(recording), *options, "--out", tmp_path / "report.html").exit_code == 0
    assert len(widths) == 2
    assert not found, "\n".join(found)
