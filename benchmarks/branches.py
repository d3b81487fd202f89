"""`init`, `pr` and `bisect` on a git repository of Redmine's files: python -m benchmarks.branches [pr] [bisect]

It needs the subjects that data/replications/setup.sh puts in $LAB, two idle cores, and twenty minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.simulation import print_table

LAB = Path(os.environ.get("LAB", ""))
CONTROLLER = "app/controllers/application_controller.rb"
SLOWER = """
ApplicationController.around_action do |_, action|
  began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  action.call
  ended = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  nil while Process.clock_gettime(Process::CLOCK_MONOTONIC) < ended + 0.05 * (ended - began)
end
"""


def git(app, *arguments):
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=app, text=True).strip()


def commit(app, subject):
    git(app, "add", "--all")
    git(app, "commit", "--quiet", "--message", subject)
    return git(app, "rev-parse", "HEAD")


def append(app, name, text):
    with (app / name).open("a") as file:
        file.write(text)


def timed(app, what, *arguments):
    variables = os.environ | {
        "XDG_CACHE_HOME": str(app.parent / "cache"),
        "DATABASE_URL": f"sqlite3:{LAB}/seed.sqlite3",
    }
    begun = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "rrbstats", *arguments], cwd=app, env=variables, stdout=subprocess.PIPE, text=True
    )
    print(done.stdout, file=sys.stderr)
    return [what, done.returncode, f"{time.monotonic() - begun:.0f} s", done.stdout.partition("\n")[0]]


def pr(app):
    name = "app/views/issues/_list.html.erb"
    shutil.copy(LAB / "redmine-n_plus_one" / name, app / name)
    yield timed(app, "`pr`, an N+1", "pr")
    git(app, "checkout", "--quiet", name)
    append(app, CONTROLLER, "# Harmless.\n")
    yield timed(app, "`pr`, a new comment", "pr")
    git(app, "checkout", "--quiet", CONTROLLER)


def bisect(app):
    """The 16th commit does not boot, and the 21st adds 5% to every action."""
    good = git(app, "rev-parse", "HEAD")
    for number in range(1, 33):
        append(app, CONTROLLER, SLOWER if number == 21 else f"# Commit {number}.\n")
        (app / "config/initializers/broken.rb").write_text('raise "broken"' if number == 16 else "")
        commit(app, f"Commit {number}")
    yield timed(app, "`bisect`, 5% in commit 21 of 32", "bisect", good, "main")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        app = shutil.copytree(LAB / "redmine-main", Path(scratch, "redmine"), symlinks=True)
        git(app, "init", "--quiet", "--initial-branch=main")
        commit(app, "Redmine")
        rows = [timed(app, "`init`", "init")]
        print((app / "rrbstats.toml").read_text(), file=sys.stderr)
        commit(app, "Add rrbstats.toml")
        for job in (pr, bisect):
            rows += job(app) if job.__name__ in (sys.argv[1:] or ["pr", "bisect"]) else []
    print_table(["Command", "Exit status", "Time", "First line"], rows)
