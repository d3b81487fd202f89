import shutil

import pytest
from playwright.sync_api import sync_playwright

from rrbstats import studies
from tests.factories import cli, write_runs

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HOSTILE = '</title><script>document.title="x"</script><img src=x onerror=alert(1)> $a$'


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.slow
def test_the_report_in_a_browser(tmp_path, width):
    write_runs(tmp_path, environment={"build": HOSTILE})
    write_runs(tmp_path, scale=0.7, first=9000, environment={"build": "new"})
    report = tmp_path / "report.html"
    sentence = cli("report", tmp_path, "--by", "build", "--out", report).stdout.strip()

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        page, requests = browser.new_page(viewport={"width": width, "height": 700}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert page.inner_text("h1") == sentence
        assert HOSTILE in sentence
        assert page.title() == f"new against {HOSTILE}"
        assert page.locator("script, img[onerror]").count() == 0
        assert page.locator("h2").all_inner_texts() == [
            "Numbers",
            "Plots",
            "Findings",
            "What differs between the sides",
            "Method",
        ]
        assert "run_order" in page.inner_text("ul")
        assert page.evaluate("document.images.length > 5 && [...document.images].every(each => each.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


# Return the text of each cell that leaves the screen, is narrower than its text, or lies over another of its row.
MISPLACED = """[...document.querySelectorAll("td")].filter(cell => {
    const box = cell.getBoundingClientRect();
    const covers = other => other !== cell && (({left, right, top, bottom}) =>
        left + 1 < box.right && box.left + 1 < right && top + 1 < box.bottom && box.top + 1 < bottom
    )(other.getBoundingClientRect());
    return box.right > innerWidth || cell.scrollWidth > box.width + 1 || [...cell.parentNode.children].some(covers);
}).map(cell => cell.textContent)"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.slow
def test_the_slow_page_and_every_verdict_are_on_the_screen(tmp_path):
    report = tmp_path / "report.html"
    cli("report", studies.recorded("slower-page"), "--endpoints", "--explain", "--out", report)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        for width in (360, 430, 1200):
            page = browser.new_page(viewport={"width": width, "height": 700}, offline=True)
            page.goto(report.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert "/projects/p0/issues is 53.6% slower" in page.inner_text(".answer")
            assert page.evaluate(MISPLACED) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            cells = [page.locator(f"td:text-is('{word}')").first for word in ("regressed", "inconclusive")]
            assert len({cell.evaluate("cell => getComputedStyle(cell).color") for cell in cells}) == 2


def test_the_report_never_replaces_an_input(two_rubies):
    victim = min(two_rubies.iterdir())
    before = victim.read_bytes()
    assert cli("report", two_rubies, "--out", victim).exit_code == 2
    assert victim.read_bytes() == before
