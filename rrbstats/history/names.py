"""What the name of a column, a setting or a unit says about a history."""

import re
from collections.abc import Iterable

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
SPREAD = re.compile(r"(\w+ )?(std ?dev|stdev|std|sd|stderr|variance|cv)|iterations|samples|runs|rounds")
HASH = re.compile(r"(?<![0-9A-Za-z])(?=\d*[a-f])[0-9a-f]{7,64}(?![0-9A-Za-z])")

_HIGHER = re.compile(
    r"\b(throughput|rps|ips|qps|tps|fps|hz|\w+ per ([mnuμ]?s|sec|second|min|minute)"
    r"|(ops?|reqs?|requests|i|iters?|iterations|items|calls|jobs|msgs|rows|[kmg]i?b) (s|sec))\b"
)
_LOWER = re.compile(
    r"\b(time|duration|latency|elapsed|runtime|seconds|secs?|millis(econds)?|[mnuμ]?s|p\d+|rss|bytes|[kmg]i?b|errors?|"
    rf"{'|'.join(name.replace('_', ' ') for name, each in QUANTITIES.items() if each.unit == 's' or each.is_counted)}|"
    r"memory|pss|allocs|b op)\b"
)
_UNITS = {name: ("s", size) for name, size in SECONDS_PER.items()} | {"μs": ("s", 1e-6), "seconds": ("s", 1.0)}
_UNITS |= {name.casefold(): ("B", size) for name, size in BYTES_PER.items()}


def words(name: object) -> str:
    """Spell "Commit_SHA" and "commitSha" as "commit sha", and "req/s" as "req per s"."""
    spaced = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", str(name)).casefold()
    spaced = re.sub(r"/(?=([mnuμ]?s|sec|second|min)\b)", " per ", spaced)
    return " ".join(re.findall(r"[^\W_]+", spaced))


def first_named(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next((name for name in names if pattern.fullmatch(words(name))), None)


def described(name: str, hint: str) -> tuple[Benchmark, float]:
    """Return a benchmark with what `hint` says of its unit and direction, and the factor to its stored unit."""
    said = words(hint)
    if _HIGHER.search(said):
        return Benchmark(name, higher_is_better=True), 1
    unit, size = next((_UNITS[word] for word in said.split() if word in _UNITS and word not in ("b", "s")), ("", 1.0))
    if said.split()[:1] == ["s"] or said.endswith(" s"):
        unit, size = "s", 1.0
    return Benchmark(name, unit, higher_is_better=False if _LOWER.search(said) else None), size
