"""`pr` by an app's tests, on real commits: python -m benchmarks.real_commits APP LIST [COMMIT ...]

APP is a git repository with the app's history, whose tests pass at HEAD. LIST has a heading, and then on each line a
commit and its kind, with a tab between them. A kind that starts with "fix" is undone; any other is applied. Only its
changes to app, lib and config count. Each commit is judged with nothing remembered, and every fifth once more.
"""

import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.branches import commit, git
from benchmarks.simulation import print_table


def apply(app, change, *options):
    patch = subprocess.check_output(["git", "diff", "--binary", f"{change}^", change, "app", "lib", "config"], cwd=app)
    subprocess.run(["git", "apply", "--3way", "--quiet", *options], input=patch, cwd=app, check=True)


def set_out(app, start, change, kind):
    """Leave the baseline at HEAD, and the candidate in the working tree."""
    git(app, "reset", "--quiet", "--hard", start)
    is_there = subprocess.run(["git", "merge-base", "--is-ancestor", change, start], cwd=app).returncode == 0
    if not is_there:
        apply(app, change)
    if kind.startswith("fix"):
        if not is_there:
            commit(app, "The fix")
        apply(app, change, "--reverse")


def judged(app, cache):
    begun, command = time.monotonic(), [sys.executable, "-m", "rrbstats", "pr", "HEAD", "--format", "json"]
    variables = os.environ | {"XDG_CACHE_HOME": str(cache), "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(command, cwd=app, env=variables, capture_output=True, text=True)
    ruling = json.loads(done.stdout or '{"status": "error"}')
    changes = (ruling.get("comparison") or {}).get("changes", [])
    reason = ruling["reasons"][0]["message"] if ruling.get("reasons") else done.stderr.strip().split("\n")[-2]
    return (
        ruling["status"],
        any(each["quantity"] != "allocations" for each in changes),
        time.monotonic() - begun,
        reason,
    )


def main(original, listed, *chosen):
    with open(listed) as file:
        commits = [row[:2] for row in list(csv.reader(file, delimiter="\t"))[1:] if not chosen or row[0] in chosen]
    results, again = [], []
    with tempfile.TemporaryDirectory() as scratch:
        app, cache = shutil.copytree(original, Path(scratch, "app"), symlinks=True), Path(scratch, "cache")
        start = git(app, "rev-parse", "HEAD")
        print("commit\tkind\tstatus\tshows a change\tseconds\tseconds again\treason")
        for place, (change, kind) in enumerate(commits):
            set_out(app, start, change, kind)
            for memory in cache.glob("rrbstats/repositories/*/tests"):
                shutil.rmtree(memory)
            status, shows, seconds, reason = judged(app, cache)
            results.append((kind.startswith("fix"), status, shows, seconds))
            is_repeated = place % 5 == 4
            again += [judged(app, cache)[2]] if is_repeated else []
            repeated = f"{again[-1]:.0f}" if is_repeated else ""
            print(
                change,
                kind,
                status,
                shows,
                f"{seconds:.0f}",
                repeated,
                reason if status != "passed" else "",
                sep="\t",
                flush=True,
            )
    fixes, others = ([each for each in results if each[0] == is_fix] for is_fix in (True, False))
    print_table(
        ["On these commits", "Measured"],
        [
            [f"Of {len(fixes)} fixes undone, fail", sum(each[1] == "failed" for each in fixes)],
            ["Of those, show changed queries or rows", sum(each[2] for each in fixes)],
            [f"Of {len(others)} other commits, fail", sum(each[1] == "failed" for each in others)],
            ["Of those, neither pass nor fail", sum(each[1] not in ("passed", "failed") for each in others)],
            ["Median seconds, the first time", f"{statistics.median(each[3] for each in results):.0f}"],
            ["Median seconds, again", f"{statistics.median(again):.0f}" if again else ""],
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
