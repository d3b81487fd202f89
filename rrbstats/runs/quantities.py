"""Everything that can be measured. The rest of the package acts on what an entry says, not on its name.

Code that is about one quantity by its nature, such as the CDF of requests, imports that entry.
"""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

from rrbstats.errors import InputError, suggest

REQUEST_PERCENTILES = (50, 90, 95, 99)


class Phrase(NamedTuple):
    """The words of "b *handles* 14% *more* (or *fewer*) *requests a second* than a"."""

    verb: str
    up: str
    down: str
    what: str
    # Whether to add the reciprocal: "4.0 times the speed".
    with_speed: bool = False


@dataclass(frozen=True)
class Quantity:
    """Something of which a run holds one sample or many.

    Attributes
    ----------
    name, noun
        What it is called in code, and in a sentence.
    unit
        That of the stored values: "s", "B", "req/s", "i/s", "fraction" or "".
    higher_is_better
        Its direction.
    phrase
        The words for a change in its mean, in place of "has higher ...".
    statistics
        Its rows in a result: percentiles, and None for the mean.
    plots
        Its standard plots, by their names in `rrbstats.plot.gallery`.
    bars
        The percentiles that `percentile_bars` draws, if it can draw this quantity.
    is_speed
        It is one of the ways to say how fast the work went, which move together.
    is_cpu_time
        It counts only computing, and so does not see waiting.
    is_distribution
        A run has many samples, so that one number cannot stand for it, and its mean is called "<name>_mean".
    per_request
        There is a sample for each request, and the `percentiles` option chooses its rows. Unless it
        `is_distribution`, a run may hold their mean alone, and then has no percentiles.
    per_boot
        Each sample is a fresh start of the server, taken before any load.
    needs_equal_work
        It is a total, comparable only between threads that made as many requests.
    counts_failures
        It is the share of work that failed, so that a constant zero is the best result.
    may_be_constant
        Runs that all have the same value are no sign of a fault.
    is_counted
        It is counted, not timed, so runs that agree show its exact value.
    is_printed
        It is a statistic of request times that a tool worked out for each run.
    is_detail
        Few readers need it, so only the full output has it.
    replaces
        The name of a rougher measure of the same thing, which summaries leave out where they have this one.
    """

    name: str
    unit: str
    noun: str
    higher_is_better: bool = False
    _: KW_ONLY
    phrase: Phrase | None = None
    statistics: tuple[float | None, ...] = (None,)
    plots: tuple[str, ...] = ()
    bars: tuple[float, ...] = ()
    is_speed: bool = False
    is_cpu_time: bool = False
    is_distribution: bool = False
    per_request: bool = False
    per_boot: bool = False
    needs_equal_work: bool = False
    counts_failures: bool = False
    may_be_constant: bool = False
    is_counted: bool = False
    is_printed: bool = False
    is_detail: bool = False
    replaces: str = ""


THROUGHPUT = Quantity(
    "throughput",
    "req/s",
    "throughput",
    higher_is_better=True,
    phrase=Phrase("handles", "more", "fewer", "requests a second"),
    plots=("runs",),
    is_speed=True,
)
# The throughput of a benchmark that makes no requests.
ITERATIONS = replace(THROUGHPUT, unit="i/s", phrase=Phrase("runs", "more", "fewer", "iterations a second"))
TIME = Quantity(
    "time", "s", "time", phrase=Phrase("takes", "more", "less", "time", with_speed=True), plots=("runs",), is_speed=True
)
REQUEST = Quantity(
    "request",
    "s",
    "request time",
    statistics=(None, *REQUEST_PERCENTILES),
    plots=("percentile_bars", "request_cdf", "request_tail"),
    bars=REQUEST_PERCENTILES,
    is_speed=True,
    is_distribution=True,
    per_request=True,
)
THREAD = Quantity(
    "thread",
    "s",
    "thread time",
    statistics=(50, 90),
    plots=("full_run_overlay",),
    bars=(0, 10, 50, 90, 100),
    is_speed=True,
    is_distribution=True,
    needs_equal_work=True,
    is_detail=True,
)
CPU = Quantity(
    "cpu",
    "s",
    "CPU time",
    phrase=Phrase("uses", "more", "less", "CPU time"),
    statistics=(None, *REQUEST_PERCENTILES),
    plots=("runs", "percentile_bars", "request_cdf", "request_tail"),
    bars=REQUEST_PERCENTILES,
    is_speed=True,
    is_cpu_time=True,
    per_request=True,
)
DB_TIME = Quantity(
    "db_time",
    "s",
    "database time",
    phrase=Phrase("spends", "more", "less", "time in the database"),
    per_request=True,
    may_be_constant=True,
)
VIEW_TIME = Quantity(
    "view_time",
    "s",
    "view time",
    phrase=Phrase("spends", "more", "less", "time in views"),
    per_request=True,
    may_be_constant=True,
)
QUERIES = Quantity(
    "queries",
    "",
    "queries",
    phrase=Phrase("makes", "more", "fewer", "queries a request"),
    per_request=True,
    may_be_constant=True,
    is_counted=True,
)
ROWS = replace(QUERIES, name="rows", noun="rows", phrase=Phrase("loads", "more", "fewer", "rows a request"))
CACHED_QUERIES = replace(QUERIES, name="cached_queries", noun="hits of the query cache", phrase=None, is_detail=True)
SCHEMA_QUERIES = replace(QUERIES, name="schema_queries", noun="schema queries", phrase=None, is_detail=True)
ALLOCATIONS = Quantity(
    "allocations",
    "",
    "allocations",
    phrase=Phrase("allocates", "more", "fewer", "objects a request"),
    plots=("runs",),
    per_request=True,
    may_be_constant=True,
    is_counted=True,
)
GC_COUNT = Quantity(
    "gc_count",
    "",
    "garbage collections",
    phrase=Phrase("makes", "more", "fewer", "garbage collections"),
    per_request=True,
    may_be_constant=True,
    is_detail=True,
)
GC_TIME = Quantity(
    "gc_time",
    "s",
    "garbage collection time",
    phrase=Phrase("spends", "more", "less", "time collecting garbage"),
    per_request=True,
    may_be_constant=True,
)
SLOT_FRAGMENTATION = Quantity(
    "slot_fragmentation", "fraction", "slot fragmentation", may_be_constant=True, is_detail=True
)
STARTUP = Quantity(
    "startup",
    "s",
    "startup time",
    phrase=Phrase("takes", "more", "less", "time to start"),
    plots=("runs",),
    per_boot=True,
)
MEMORY = Quantity("memory", "B", "memory", phrase=Phrase("uses", "more", "less", "memory"), plots=("runs",))
PSS = Quantity(
    "pss", "B", "proportional memory", phrase=Phrase("uses", "more", "less", "memory (PSS)"), replaces=MEMORY.name
)
COUNT = Quantity("count", "", "count", plots=("runs",))
MASTER_MEMORY = Quantity("master_memory", "B", "memory in Puma's master process", may_be_constant=True)
ERROR_RATE = Quantity("error_rate", "fraction", "error rate", counts_failures=True, may_be_constant=True)

# In the order of a result's rows. The first that the runs have decides by default.
QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        *(THROUGHPUT, TIME, REQUEST, THREAD, CPU, DB_TIME, VIEW_TIME, QUERIES, CACHED_QUERIES, SCHEMA_QUERIES),
        *(ROWS, ALLOCATIONS, GC_COUNT, GC_TIME),
        *(STARTUP, MEMORY, PSS, SLOT_FRAGMENTATION, COUNT, MASTER_MEMORY, ERROR_RATE),
    )
}


def printed_time(percent: float | None) -> Quantity:
    """Return a percentile of request time, or with None its mean, of which each run has only the one figure."""
    statistic = "mean" if percent is None else f"p{percent:.10g}"
    plots = ("runs",) if percent is None else ()
    name, noun = f"request_{statistic}", f"{statistic} request time"
    return Quantity(name, "s", noun, plots=plots, is_speed=True, may_be_constant=True, is_printed=True)


def known_quantities(own: Collection[Quantity] = ()) -> dict[str, Quantity]:
    """Return the quantities above, and those that runs bring with them, by name. Failures stay the last row."""
    printed = {quantity.name: quantity for quantity in own if quantity.is_printed}
    speeds = {name: quantity for name, quantity in QUANTITIES.items() if quantity.is_speed}
    known = speeds | printed | QUANTITIES | {quantity.name: quantity for quantity in own}
    known[ERROR_RATE.name] = known.pop(ERROR_RATE.name)
    return known


def quantity_named(name: str, own: Collection[Quantity] = ()) -> Quantity:
    known = known_quantities(own)
    if str(name) not in known:
        raise InputError(f"quantity: {name!r} is unknown. {suggest(str(name), known)}")
    return known[name]
