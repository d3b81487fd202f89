"""Running the commands and the code of the manual. As a script (`make docs`), it stores their output and pictures."""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import click
import matplotlib
from matplotlib import pyplot

from rrbstats._git import git
from rrbstats.cli import main
from tests import findings_table, python_reference
from tests.factories import ROOT, cli, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^```(?P<language>\w+)\n(?P<text>.*?)^```\n(?:\n!\[.*?\]\((?P<picture>.*?)\))?", re.MULTILINE | re.DOTALL
)
# These need a Rails app or the network, and have tests of their own. Here only their options are checked.
ONLY_PARSED = re.compile(r"rrbstats (init|fetch|verify|bisect .*--endpoint|figures --out)")
COMMAND = 'command = "sh job.sh"\n'


def lay_out(folder):
    """Make the files that the manual's examples name, in a git repository whose last commit is slower."""
    replications = ROOT / "data/replications"
    write(folder / "rrbstats.toml", COMMAND)
    write(folder / "experiment.toml", COMMAND + "[variants.plain]\n[variants.other]\n")
    write(folder / ".gitignore", "*\n!job.sh\n!rrbstats.toml\n")
    git(folder, "init", "--quiet", "--initial-branch=main")
    for version, script in (("v2.1", "true"), ("v2.2", "sleep 0.02")):
        write(folder / "job.sh", script)
        git(folder, "add", "--all")
        git(folder, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--message", version)
        git(folder, "tag", version)
    write(folder / "job.sh", "sleep 0.04")

    (folder / "data").symlink_to(ROOT / "data")
    for name, experiment in {"results": "ruby-2-6-jit", "runs": "slower-page", "nightly": "history"}.items():
        (folder / name).symlink_to(replications / experiment / "runs")
    for name, variant in {"before": "main", "after": "branch"}.items():
        (folder / name).mkdir()
        for path in (folder / "runs").glob(f"*_{variant}.json.gz"):
            shutil.copy(path, folder / name)
    write(
        folder / "runs.csv",
        "variant,rps,p99,rss\n" + "".join(f"{'ab'[n % 2]},{90 + n},{n + 9},{n + 200}\n" for n in range(8)),
    )
    write(
        folder / "log.csv", "variant,boot,elapsed\n" + "".join(f"{'ab'[n % 2]},{n % 3},{n + 90}\n" for n in range(60))
    )
    write(folder / "history.csv", "commit,boot\n" + "".join(f"c{n},{100 + n % 3}\n" for n in range(30)))
    for day, name in enumerate(("monday.log", "tuesday.log")):
        moments = (datetime(2026, 1, 5 + day) + timedelta(minutes=minute) for minute in range(480))
        lines = (
            f"time={at.isoformat()} method=GET controller=A action=b status=200 duration={50 + at.hour}\n"
            for at in moments
        )
        write(folder / name, "".join(lines))


def output_of(command):
    """Run one command of the manual, and return what it printed."""
    words = shlex.split(command, comments=True)
    words = words[: words.index(">>")] if ">>" in words else words
    if ONLY_PARSED.match(command):
        main.get_command(click.Context(main), words[1]).make_context(words[1], words[2:])
        return ""
    result = cli(*words[1:])
    rules = words[1] in ("gate", "pr", "bisect") or "--max-regression" in words
    assert result.exit_code in ((0, 1, 3) if rules else (0,)), f"{command}\n{result.output}"
    return result.stdout


def refreshed(page, pictures=False):
    """Run a page's blocks in the current folder, and return its text with what its commands print today."""
    names = {}

    def run(block):
        language, text = block["language"], block["text"]
        if language == "console":
            command = text.splitlines()[0]
            return block[0].replace(text, f"{command}\n{output_of(command.removeprefix('$ '))}")
        if language == "sh":
            for command in re.findall(r"^rrbstats .*", text, re.MULTILINE):
                output_of(command)
        if language == "python":
            exec(text, names)
            if pictures and block["picture"]:
                pyplot.savefig(page.parent / block["picture"], dpi=80, metadata={"Software": None})
            pyplot.close("all")
        return block[0]

    return BLOCK.sub(run, page.read_text())


if __name__ == "__main__":
    matplotlib.use("agg")
    findings_table.PAGE.write_text(findings_table.with_tables(findings_table.PAGE.read_text()))
    python_reference.PAGE.write_text(python_reference.text())
    for page in PAGES:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["XDG_CACHE_HOME"] = str(Path(scratch, ".cache"))
            lay_out(Path(scratch))
            page.write_text(refreshed(page, pictures=True))
