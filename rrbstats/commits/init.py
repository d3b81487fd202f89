"""`rrbstats init`: writing an experiment for the Rails app in a folder. All that it runs, it runs in a checkout."""

import json
import math
import re
import shutil
import statistics
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from rrbstats.commits import paths
from rrbstats.commits.checkouts import in_checkout, set_up
from rrbstats.commits.databases import Copies, check_redirected, copies_of
from rrbstats.commits.git import Repository
from rrbstats.commits.rails import Facts, facts_of
from rrbstats.commits.recording import FILE_NAME
from rrbstats.errors import InputError, listing
from rrbstats.git_command import git
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.http_request import describe
from rrbstats.recorder.progress import notice
from rrbstats.recorder.requests import Request
from rrbstats.recorder.server import Server
from rrbstats.report.document import Document, Paragraph, Table
from rrbstats.report.files import write_atomically
from rrbstats.runs.units import amount, count

MOST_PATHS = 16
FEWEST_REQUESTS, MOST_REQUESTS = 24, 200
# In a much shorter run, one garbage collection moves the result by more than the usual limit.
SECONDS_A_RUN = 8
_SLUG = "init"
_SECRETS = (
    "config/master.key",
    "config/credentials/production.key",
    "config/database.yml",
    ".env",
    ".env.*",
    ".bundle/config",
)
_USUAL_ENV = {
    "RAILS_ENV": "production",
    "SECRET_KEY_BASE_DUMMY": "1",
    "SECRET_KEY_BASE": "only-for-benchmarks",  # Before Rails 7.1 there is no dummy.
    "WEB_CONCURRENCY": "0",
}
# Any commit may have another database.yml, so each is asked before it is migrated.
_MIGRATE = """bundle exec ruby -e "
  require './config/application'; Rails.application.load_tasks; Rake::Task['db:load_config'].invoke
  databases = ActiveRecord::Base.configurations.configs_for(env_name: Rails.env).map(&:database)
  abort 'database.yml names a database that is no copy' unless databases.all?(%r{(^|/)rrbstats[_/]})
  Rake::Task['db:migrate'].invoke\""""
_COMMENTS = {
    "setup": "Once for each commit, in its own checkout.",
    "copy": "Files that git ignores, and that a checkout needs.",
    "prepare": "Before each run: fresh copies of the databases, with that commit's migrations.",
    "paths": "The pages that answered. For those behind a login, add `login`.",
    "schedule": "Both sides are up together and get each request in turn, so the machine's noise cancels.",
    "ruby_stats": "Count queries and allocations, and with `profile` find the method that got slower.",
    "headers": "What force_ssl and config.hosts ask for.",
    "env": "Each variant and job has its own databases. Do the same for any Redis or other store.",
}


def init(app: Path, log: Path | None) -> Document:
    if (app / FILE_NAME).exists():
        raise InputError(f"{app / FILE_NAME} exists. To start afresh, move it away")
    if not (app / "config/application.rb").is_file():
        raise InputError(f"{app}: it has no config/application.rb, so it is no Rails app. Run init in the app's folder")
    Repository(app)
    logged = paths.from_log(log) if log else []
    keys: dict[str, Any] = {
        "command": "true",
        "setup": "bundle check || bundle install",
        "copy": _ignored(app),
        "env": _USUAL_ENV,
    }
    facts = facts_of(_ready(keys, app))
    copies = copies_of(facts.databases, app)
    keys |= _server_keys(keys, facts, copies)
    # No command that could write to a database runs until Rails has said that it would use the copies.
    check_redirected(facts_of(_ready(keys | {"setup": ""}, app)).databases, copies, _SLUG)

    notice("Booting the app.")
    variant = _ready(keys, app)
    if variant.prepare:
        run_untimed(variant.prepare, "prepare", variant, Path(variant.directory))
    facts = facts_of(variant, boot=True)
    keys["headers"] = _headers(facts)
    tried = logged or paths.from_routes(facts.routes)
    answers, log_tail = _answers(msgspec.structs.replace(variant, headers=keys["headers"]), tried)
    good = [request for request in tried if answers[request.path][0] == 200]
    slow = [] if logged else _far_slower({request.path: answers[request.path][1] for request in good})
    good = [request for request in good if request.path not in slow][:MOST_PATHS]
    others = Counter(describe(outcome) for outcome, _ in answers.values() if outcome != 200)
    left_out = listing(f"{number} gave {outcome}" for outcome, number in others.most_common())
    if not good:
        seen = left_out or "the app has no routes"
        failure = InputError(f"no page answered with 200 ({seen}). docs/reference/sessions.md says how to log in")
        failure.add_note(log_tail)
        raise failure
    remarks = list(copies.remarks)
    if others:
        remarks.append(f"Of the paths left out, {left_out}.")
    if slow:
        remarks.append(f"Left out as so slow that they would hide the others: {listing(slow)}.")
    seconds = statistics.mean(answers[each.path][1] for each in good)
    write_atomically(app / FILE_NAME, _as_toml(keys | _load_keys(good, seconds, bool(log), variant)))
    return Document(
        Paragraph(f"Wrote {FILE_NAME} with {count(len(good), 'page')}. Next: rrbstats pr", strong=True),
        Table(["page", "time"], [[each.path, amount(answers[each.path][1], "s")] for each in good]),
        Paragraph(" ".join(remarks)),
    )


def _far_slower(seconds: dict[str, float]) -> list[str]:
    """Return the pages that take over a second, and over ten times as long as the median page."""
    return [path for path, each in seconds.items() if each > max(1, 10 * statistics.median(seconds.values()))]


def _ready(keys: dict[str, Any], app: Path) -> Variant:
    """Return a variant of the working tree, checked out and set up."""
    variant = Variant(**keys).with_placeholder("variant", _SLUG).with_placeholder("job", "1")
    variant = in_checkout(variant, app, Counter())
    set_up(Experiment({"the app": variant}, app))
    return variant


def _ignored(app: Path) -> list[str]:
    """Return patterns, so that a machine without one of these files, such as CI's, can use the experiment too."""
    names = git(app, "ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", *_SECRETS, "Gemfile.lock")
    return [f"{name}*" for name in names.split("\0") if name]


def _server_keys(keys: dict[str, Any], facts: Facts, copies: Copies) -> dict[str, Any]:
    if not facts.has_puma and not shutil.which("puma"):
        raise InputError("Puma is neither in the Gemfile nor on the PATH. Install it, or write rrbstats.toml by hand")
    migrate = [_MIGRATE] if copies.prepare else []
    return {
        "command": f"mkdir -p tmp/pids && exec {'bundle exec ' * facts.has_puma}puma -b tcp://127.0.0.1:{{port}}",
        "setup": f"({keys['setup']}) && bundle exec ruby bin/rails assets:precompile"
        if facts.has_assets
        else keys["setup"],
        "copy": keys["copy"] + copies.copy,
        "prepare": " &&\n".join(copies.prepare + migrate),
        "env": keys["env"] | copies.env,
    }


def _headers(facts: Facts) -> dict[str, str]:
    headers = {"X-Forwarded-Proto": "https"} if facts.force_ssl else {}
    return headers | ({"Host": facts.hosts[0].lstrip(".")} if facts.hosts else {})


def _answers(variant: Variant, requests: list[Request]) -> tuple[dict[str, tuple[int | str, float]], str]:
    """Return each path's outcome and time, and the server's last output."""
    # Any answer to a path that cannot exist shows that the server is up.
    probing = msgspec.structs.replace(variant, paths=[Request(path="/rrbstats-is-it-up", name="up")], load_threads=1)
    with Server(probing, Path(variant.directory), "the app") as server:
        return {request.path: server.request(request) for request in requests}, server.log_tail()


def _load_keys(requests: list[Request], seconds: float, is_weighted: bool, variant: Variant) -> dict[str, Any]:
    """`seconds` is what a page takes on average."""
    # In this many requests even the rarest page gets one.
    enough = round(sum(each.weight for each in requests) / min(each.weight for each in requests))
    total = enough * math.ceil(max(FEWEST_REQUESTS, SECONDS_A_RUN / seconds) / enough)
    has_stackprof = (
        subprocess.run(["ruby", "-rstackprof", "-e", ""], cwd=variant.directory, capture_output=True).returncode == 0
    )
    if not has_stackprof:
        notice("To find slow methods too, run `gem install stackprof`, and set profile = true.")
    return {
        "paths": [{"path": each.path, "weight": each.weight} if is_weighted else each.path for each in requests],
        "requests": min(MOST_REQUESTS, total),
        "warmup": min(MOST_REQUESTS, max(FEWEST_REQUESTS // 2, enough)),
        "schedule": "turns",
        "boot": "together",
        "load_threads": 1,
        "ruby_stats": True,
        "profile": has_stackprof,
    }


def _as_toml(keys: dict[str, Any]) -> str:
    lines = ["# For `rrbstats pr` and `rrbstats bisect`, which supply the variants."]
    # A table's heading takes in all the keys after it.
    for key, value in sorted(keys.items(), key=lambda item: isinstance(item[1], dict)):
        if value in ("", [], {}):
            continue
        if key in _COMMENTS:
            lines += ["", f"# {_COMMENTS[key]}"]
        if isinstance(value, dict):
            lines += [f"[{key}]", *(f"{name} = {_literal(each)}" for name, each in value.items())]
        else:
            lines.append(f"{key} = {_literal(value)}")
    return "\n".join(lines) + "\n"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{name} = {_literal(each)}' for name, each in value.items())} }}"
    if isinstance(value, list):
        items = list(map(_literal, value))
        return (
            f"[{', '.join(items)}]"
            if len("".join(items)) < 90
            else "[\n" + "".join(f"  {each},\n" for each in items) + "]"
        )
    if isinstance(value, str) and "\n" in value and not re.search(r"''|'\Z|[^\n -~]", value):
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False)
