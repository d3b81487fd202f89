"""What the name of a column, a setting or a unit says about a history."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rrbstats.errors import InputError, listing, suggest
from rrbstats.history.series import Benchmark
from rrbstats.readers.tables.measures import BYTES_PER, SECONDS_PER
from rrbstats.runs.quantities import QUANTITIES

COMMIT = re.compile(r"(git |head |source |parameter )?(commit( id| hash| sha1?)?|sha1?|hash|rev(ision)?)")
DATE = re.compile(r"(commit(ter)? |run |start )?(date( ?time)?|timestamp|day|night|when)|\w+ed at|commit time|datum")
VERSION = re.compile(r"(\w+ )?version|release|tag|build( id| number| no)?|pr|number")
MACHINE = re.compile(r"machine|host ?(name)?|processor|cpu (model|name)|runner|(ec2 )?instance( type)?|hardware")
BENCHMARK = re.compile(r"(bench(mark)?|test|case|metric|suite)( name)?|name|variant|endpoint|unit")
COUNTER = re.compile(
    r"|unnamed \d+|(run|round|job|row)( id| number| no)?|id|index|i|n|no|attempt|iteration|trial|repeat|seed"
)
SIZE = re.compile(r"iterations|samples|runs|rounds")
SPREAD = re.compile(r"(\w+ )?(std ?dev|stdev|std|sd|stderr|variance|cv)")
HASH = re.compile(r"(?<![0-9A-Za-z])(?=\d*[a-f])[0-9a-f]{7,64}(?![0-9A-Za-z])")

BRANCH = re.compile(r"(git |head |source )?(branch|ref)( name)?")
BUILD = re.compile(r"(ci )?(build|run|pipeline|job)( id| number| no| nr| num)?|number|nr|no|id|version|release|tag")
STATUS = re.compile(r"(\w+ )?(status|state|result|outcome|conclusion|success|succeeded|passed|ok)( code)?")
FAILURE = re.compile(r"(exit|return) ?(code|status)?|rc|(is |has )?(failed|failure|crashed|error)")

_PERIODS = SECONDS_PER | {
    "μs": 1e-6,
    "sec": 1.0,
    "second": 1.0,
    "min": 60.0,
    "minute": 60.0,
    "h": 3600.0,
    "hour": 3600.0,
}
_PERIOD = "|".join(_PERIODS)
_WORK = r"ops?|operations|reqs?|requests|i|it|iters?|iterations|items|calls|jobs|msgs|messages|rows|runs|transactions"
_HIGHER = re.compile(rf"\b(throughput|rps|ips|qps|tps|fps|hz|({_WORK}|bytes|[kmg]i?b) (per ({_PERIOD})|s|sec))\b")
_RATE = re.compile(rf"\b(?P<what>\w+) per (?P<period>{_PERIOD})\b")
_TIME = r"time|duration|latency|elapsed|runtime|seconds|secs?|millis(econds)?|[mnuμ]?s|p\d+"
_COUNTED = (name.replace("_", " ") for name, each in QUANTITIES.items() if each.unit == "s" or each.is_counted)
_AFTERWORD = r"( (mean|avg|average|median|min|max|total|count|taken|used|usage|(per )?(op|iter|call|req|request)))*$"
# Only the last word says what is measured: "memory_store" and "parse 10 MB" may be rates.
_COSTS = rf"{_TIME}|rss|pss|memory|bytes|b(?= op)|[kmg]i?b|errors?|allocs|{'|'.join(_COUNTED)}"
_LOWER = re.compile(rf"\b({_COSTS}){_AFTERWORD}")
_IS_TIME = re.compile(rf"\b({_TIME}){_AFTERWORD}")
# These words may turn the direction around.
_UNWANTED = re.compile(r"\b(err|fail|drop|slow|retr|reject|lost|miss|timeout|alloc|gc|leak|loss|[45]xx)")
_WANTED = re.compile(r"\b(free|available|saved|idle|remaining|left|headroom|between|until|speedup|score|up|uptime)\b")
_UNITS = {name: ("s", size) for name, size in SECONDS_PER.items()} | {
    "μs": ("s", 1e-6),
    "seconds": ("s", 1.0),
    "sec": ("s", 1.0),
}
_UNITS |= {name.casefold(): ("B", size) for name, size in BYTES_PER.items()}


def words(name: object) -> str:
    """Spell "Commit_SHA" and "commitSha" as "commit sha", and "req/s" as "req per s"."""
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", str(name)).casefold()
    spaced = re.sub(rf"/ ?(?=({_PERIOD})\b)", " per ", spaced)
    return " ".join(re.findall(r"[^\W_]+", spaced))


def first_named(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next((name for name in names if pattern.fullmatch(words(name))), None)


def described(name: str, hint: str) -> tuple[Benchmark, float]:
    """Return a benchmark with what `hint` says of its unit and direction, and the factor to its stored unit."""
    said = words(hint)
    if _HIGHER.search(said) or _RATE.search(said):
        rest = _HIGHER.sub("", said).strip()
        is_work = rest != said and not _UNWANTED.search(rest) and not re.search(r"\b(latency|time|ms)$", rest)
        return Benchmark(name, higher_is_better=True if is_work else None), 1
    unit, size = next((_UNITS[word] for word in said.split() if word in _UNITS and word not in ("b", "s")), ("", 1.0))
    if said.split()[:1] == ["s"] or said.endswith(" s"):
        unit, size = "s", 1.0
    is_cost = _LOWER.search(re.sub(r" \d+ ([kmg]i?b|bytes)$", "", said)) and not _WANTED.search(said)
    return Benchmark(name, unit, higher_is_better=False if is_cost else None), size


@lru_cache(maxsize=4096)
def in_unit(name: str, unit: str) -> tuple[Benchmark, float]:
    """As `described`, for a unit that may change along the way, as from ops/s to ops/ms."""
    benchmark, size = described(name, unit)
    if rate := _RATE.fullmatch(words(unit)):
        unit, size = f"{rate['what']}/s", 1 / _PERIODS[rate["period"]]
    return benchmark._replace(unit=benchmark.unit or unit), size


def is_time(benchmark: Benchmark) -> bool:
    """Scripts write a time of zero for a crash, so that is a gap."""
    is_named_so = any(_IS_TIME.search(words(each)) for each in (benchmark.name, benchmark.column))
    return benchmark.unit == "s" or (is_named_so and benchmark.higher_is_better is False)


def chosen_branches(branches: Iterable[str], wanted: str | None) -> set[str]:
    """Return the spellings of the branch that counts. A point that names none is taken to be on the main one."""
    short = {each: re.sub(r"^(refs/(heads|remotes)/)?(origin/)?", "", each) for each in branches}
    known = [each for each in short if each]
    if wanted is not None:
        if chosen := {each for each in known if wanted in (each, short[each])}:
            return chosen
        advice = suggest(str(wanted), known) if known else "The history names no branches."
        raise InputError(f"branch: no point is on {wanted!r}. {advice}")
    if main := {each for each in known if short[each].casefold() in ("main", "master", "trunk")}:
        return main | {""}
    if len({short[each] for each in known}) > 1:
        raise InputError(f"it has the branches {listing(known, 4)}, and no main one. Choose one with --branch")
    return set(short)
