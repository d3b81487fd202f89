"""`rrbstats init`: writing an experiment for the Rails app in a folder. All that it runs, it runs in a checkout."""

import math
import re
import statistics
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from rrbstats.commits import paths
from rrbstats.commits.git import Repository
from rrbstats.commits.init_draft import draft, lacks_only_pages
from rrbstats.commits.rails import ask
from rrbstats.commits.record import FILE_NAME, made_ready
from rrbstats.commits.toml_writing import as_toml
from rrbstats.errors import InputError, listing
from rrbstats.recorder import fence
from rrbstats.recorder.experiment import Variant, read_experiment
from rrbstats.recorder.http_request import Outcome, describe
from rrbstats.recorder.progress import notice
from rrbstats.recorder.requests import Request
from rrbstats.recorder.trial import Trial
from rrbstats.report.document import Document, Paragraph, Table
from rrbstats.report.files import write_atomically
from rrbstats.runs.findings import codes
from rrbstats.runs.parts import Refusal
from rrbstats.runs.units import amount, count

MOST_PATHS = 16
FEWEST_REQUESTS, MOST_REQUESTS = 24, 200
# In a much shorter run, one garbage collection moves the result by more than the usual limit.
SECONDS_A_RUN = 8
# Left to itself, YJIT compiles a method at its 30th call, and in a large app at its 120th.
MOST_YJIT_CALLS, SPARE_CALLS = 29, 3
HEADER = "# For `rrbstats pr` and `rrbstats bisect`, which supply the variants.\n"
_NO_PATHS = re.compile(r"(?m)^paths *= *\[\s*\].*\n")


class Facts(msgspec.Struct, frozen=True):
    """What ruby/routes.rb tells."""

    routes: list[str]
    force_ssl: bool
    hosts: list[str]
    has_yjit: bool
    starts_yjit_itself: bool


class Survey(NamedTuple):
    """What a boot showed: each good page's time, what the others gave, and the connections that were refused."""

    seconds: dict[str, float]
    others: dict[Outcome, list[str]]
    refused: list[Refusal]
    can_profile: bool
    has_no_data: bool


def init(app: Path, log: Path | None) -> Document:
    """The file is written first, without its pages. So a user can mend it, and a second call tries that."""
    file = app / FILE_NAME
    if file.exists() and not lacks_only_pages(file):
        raise InputError(f"{file} exists. To have its pages found again, delete its `paths`")
    if not (app / "config/application.rb").is_file():
        raise InputError(f"{app}: it has no config/application.rb, so it is no Rails app. Run init in the app's folder")
    Repository(app)
    if log:
        paths.from_log(log)  # A log that cannot be read is refused before the boot.
    if not file.exists():
        write_atomically(file, HEADER + as_toml(draft(app)))
    try:
        return _find_pages(file, log)
    except InputError as error:
        error.add_note(f"{FILE_NAME} is written, but has no pages yet. Fill in what the app needs, and run init again:")
        error.add_note("variables in [env], addresses in `allow`, files in `copy`, or a `login`.")
        raise


def _find_pages(file: Path, log: Path | None) -> Document:
    own = {"ref": "", "paths": ["/"], "profile": True, "load_threads": 1}
    experiment = read_experiment(file, {"the app": own}, defaults={"allow": []})
    with made_ready(experiment, always_check_out=True) as ready:
        notice("Booting the app.")
        [variant] = ready.variants.values()
        Trial(variant, "the app").prepare()
        facts = ask("routes.rb", Facts, variant.with_placeholder("job", "1"), "booting the app")
        tried = paths.from_log(log, facts.routes) if log else paths.from_routes(facts.routes)
        survey = _survey(msgspec.structs.replace(variant, headers=_headers(facts) | variant.headers), tried)
    slow = [] if log else _far_slower(survey.seconds)
    good = [each for each in tried if each.path in survey.seconds and each.path not in slow][:MOST_PATHS]
    keys = _load_keys(good, statistics.mean(survey.seconds[each.path] for each in good), bool(log), facts, variant)
    if headers := _headers(facts):
        keys["headers"] = headers
    write_atomically(file, _with_keys(file.read_text(encoding="utf-8-sig"), keys | {"profile": survey.can_profile}))
    if not survey.can_profile:
        notice("To find slow methods too, run `gem install stackprof`, and set profile = true.")
    return Document(
        Paragraph(f"Wrote {FILE_NAME} with {count(len(good), 'page')}. Next: rrbstats pr", strong=True),
        Table(["page", "time"], [[each.path, amount(survey.seconds[each.path], "s")] for each in good]),
        Paragraph(f"Left out: {_in_words(survey.others)}.") if survey.others else None,
        Paragraph(f"Left out as so slow that they would hide the others: {listing(slow)}.") if slow else None,
        Paragraph(fence.in_words(survey.refused)) if survey.refused else None,
        Paragraph(f"The database has no rows. {codes()['no_data'].remedy}") if survey.has_no_data else None,
    )


def _survey(variant: Variant, requests: list[Request]) -> Survey:
    seconds: dict[str, float] = {}
    others: defaultdict[Outcome, list[str]] = defaultdict(list)
    with Trial(variant, "the app", watched=[]) as trial:
        for request in requests:
            outcome, _ = trial.request(request)
            if outcome != 200:
                others[outcome].append(request.path)
            elif len(seconds) < 2 * MOST_PATHS:
                # The first request has loaded the page's code and templates.
                seconds[request.path] = min(trial.request(request)[1] for _ in range(2))
        refused = trial.refusals()
        if not seconds:
            seen = _in_words(others) or "the app has no routes"
            failure = InputError(f"no page answered with 200: {seen}. docs/reference/sessions.md says how to log in")
            failure.add_note(trial.log_tail())
            if refused:
                failure.add_note(fence.in_words(refused))
            raise failure
        return Survey(seconds, others, refused, trial.can_profile(), trial.has_no_data())


def _in_words(others: dict[Outcome, list[str]]) -> str:
    errors_first = sorted(others, key=str, reverse=True)
    return "; ".join(f"{listing(others[outcome], 6)} gave {describe(outcome)}" for outcome in errors_first)


def _far_slower(seconds: dict[str, float]) -> list[str]:
    """Return the pages that take over a second, and over ten times as long as the median page."""
    return [path for path, each in seconds.items() if each > max(1, 10 * statistics.median(seconds.values()))]


def _headers(facts: Facts) -> dict[str, str]:
    headers = {"X-Forwarded-Proto": "https"} if facts.force_ssl else {}
    return headers | ({"Host": facts.hosts[0].lstrip(".")} if facts.hosts else {})


def _load_keys(
    requests: list[Request], seconds: float, is_weighted: bool, facts: Facts, variant: Variant
) -> dict[str, Any]:
    """`seconds` is what a page takes on average."""
    # In this many requests even the rarest page gets one.
    enough = min(MOST_REQUESTS, round(sum(each.weight for each in requests) / min(each.weight for each in requests)))
    keys = {
        "paths": [{"path": each.path, "weight": each.weight} if is_weighted else each.path for each in requests],
        "requests": min(MOST_REQUESTS, enough * math.ceil(max(FEWEST_REQUESTS, SECONDS_A_RUN / seconds) / enough)),
        "warmup": max(FEWEST_REQUESTS // 2, enough),
        "schedule": "turns",
        "boot": "together",
        "load_threads": 1,
        "ruby_stats": True,
    }
    if not facts.has_yjit:
        return keys
    # YJIT is told to compile as soon as it must, for that to be over within a warmup of bearable length.
    affordable = min(2 * MOST_REQUESTS, int(SECONDS_A_RUN / seconds)) // enough
    calls = max(2, min(MOST_YJIT_CALLS, affordable - SPARE_CALLS))
    options = [str(variant.env.get("RUBYOPT", "")), f"--yjit-call-threshold={calls}"]
    if facts.starts_yjit_itself:  # Any of YJIT's options would turn it on from the start, and on both sides.
        options.append("--yjit-disable")
    return keys | {"warmup": enough * (calls + SPARE_CALLS), "env": {"RUBYOPT": " ".join(options).strip()}}


def _with_keys(text: str, keys: dict[str, Any]) -> str:
    """Add the keys that the file lacks, and leave all that the user wrote."""
    text = _NO_PATHS.sub("", text)
    given = tomllib.loads(text)
    variables = {name: value for name, value in keys.get("env", {}).items() if name not in given.get("env", {})}
    if variables:
        text = text.replace("\n[env]\n", "\n" + as_toml({"env": variables}).split("\n", 2)[2], 1)
    added = as_toml({key: value for key, value in keys.items() if key not in given and key != "env"})
    return f"{HEADER}{added}\n{text.removeprefix(HEADER)}"
