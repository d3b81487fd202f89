"""Make 40 commits to Redmine's files in $LAB, and record two rounds of them in turns: python record.py OUT

Three commits change its speed, and the others add a comment. With 80 servers up at once, it needs 16 GiB.
"""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import rrbstats

LAB = Path(os.environ["LAB"])
APP = LAB / "redmine-history"
HELPER = "app/helpers/application_helper.rb"
LAYOUT = "app/views/layouts/base.html.erb"
CHECKSUM = "(1..60_000).sum { |number| number * number % 7 }"
# By commit: its subject, and in which files to replace what.
PLANTED = {
    12: (
        "Put a checksum on every page",
        [
            (HELPER, "  def page_header_title", f"  def page_checksum = {CHECKSUM}\n\n  def page_header_title"),
            (LAYOUT, "<%= page_header_title %>", "<%= page_header_title %><% page_checksum %>"),
        ],
    ),
    26: ("Work the checksum out once", [(HELPER, f"= {CHECKSUM}", f"= (@@checksum ||= {CHECKSUM})")]),
    37: (
        "Count each issue's notes",
        [
            (
                "app/views/issues/_list.html.erb",
                '<tr id="issue-',
                '<% Journal.where(journalized_id: issue.id).count %><tr id="issue-',
            )
        ],
    ),
}
EXPERIMENT = """
schedule = "turns"
boot = "together"
startup_timeout = 600
prepare = 'cp "$LAB/seed.sqlite3" "$LAB/{variant}-{job}.sqlite3"'
command = 'DATABASE_URL="sqlite3:$LAB/{variant}-{job}.sqlite3" puma -e production -b tcp://127.0.0.1:{port} -t 1:1'
paths = ["/", "/projects", "/projects/p0/issues", "/issues/1"]
requests = 32
warmup = 8
load_threads = 1
ruby_stats = true
"""


def git(*arguments, **variables):
    author = ["-c", "user.name=rrbstats", "-c", "user.email=rrbstats@example.com"]
    subprocess.run(["git", *author, *arguments], cwd=APP, env=os.environ | variables, check=True)


def commit(number):
    subject, edits = PLANTED.get(number, (f"Add comment {number}", [(HELPER, "\n", f"\n# Comment {number}\n")]))
    for name, old, new in edits:
        text = (APP / name).read_text()
        assert old in text, name
        (APP / name).write_text(text.replace(old, new, 1))
    date = (datetime(2026, 11, 1, 12, tzinfo=UTC) + timedelta(days=number - 1)).isoformat()
    git("add", "--all")
    git("commit", "--quiet", "--message", subject, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
    git("tag", f"commit-{number}")


if __name__ == "__main__":
    shutil.rmtree(APP, ignore_errors=True)
    shutil.copytree("/usr/share/redmine", APP, symlinks=True)
    git("init", "--quiet")
    for number in range(1, 41):
        commit(number)
    variants = "".join(f'[variants.commit-{number}]\nref = "commit-{number}"\n' for number in range(1, 41))
    (APP / "rrbstats.toml").write_text(EXPERIMENT + variants)
    rrbstats.record(APP / "rrbstats.toml", runs=2, out=sys.argv[1], jobs=2, gzip=True)
