"""Rails Ruby Bench files of every age, and those that `rrbstats record` writes."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from rrbstats.errors import InputError, listing
from rrbstats.readers.fields import flat_keys, measurement_lists, measurements, present, shaped, unix_seconds
from rrbstats.readers.file import File
from rrbstats.readers.formats.rrb_keys import causes_of, time_in_name
from rrbstats.runs import Caveat, EndpointColumn, Requests, Run, Value
from rrbstats.runs.parts import Configuration, Goal, Load, Origin, Recording, Refusal, Round, Schedule
from rrbstats.runs.profiles import Frame, Profile, Query, Stack
from rrbstats.runs.statuses import redirected, succeeded
from rrbstats.stats import Floats
from rrbstats.stats.sequential import FIRST_LOOK, MOST_ROUNDS, SequentialDesign

NEWEST_RECORDER_FORMAT = 2
# Python runs one thread at a time, so a client this busy keeps its own requests waiting.
BUSY_CLIENT_SHARE = 0.6
BUSY_CLIENT = Caveat(
    "busy_client",
    f"The load client used over {BUSY_CLIENT_SHARE:.0%} of a core, so request times include its own queue and "
    "understate a change in the server.",
)
NOT_PINNED = Caveat("not_pinned", "This system could not keep the variants to one core, so less noise cancelled.")
_RUBY_COUNTS = (
    "allocations",
    "gc_count",
    "gc_time",
    "queries",
    "cached_queries",
    "schema_queries",
    "db_time",
    "view_time",
)
_Count = Annotated[int, Meta(ge=0, le=10**12)]


class _Phase(Struct):
    times: list[list[float] | float]
    failed: list[list[float]] | None = None
    outcomes: dict[str, _Count] = {}
    client_cpu_share: float = 0
    turn_seconds: Annotated[float, Meta(gt=0, le=1e9)] | None = None


class _Cpu(Struct):
    seconds: list[float] = []
    waiting: Annotated[float, Meta(ge=0, le=1)] = 0
    background: Annotated[float, Meta(ge=0, le=1)] = 0


class _Endpoints(Struct):
    names: list[str]
    indices: list[Annotated[int, Meta(ge=0, le=10**9)]]
    failures: dict[str, _Count] = {}
    redirects: dict[str, _Count] | None = None
    never_requested: list[str] = []


class _RubyStats(Struct):
    allocations: list[float] = []
    gc_count: list[float] = []
    gc_time: list[float] = []
    queries: list[float] = []
    cached_queries: list[float] = []
    schema_queries: list[float] = []
    db_time: list[float] = []
    view_time: list[float] = []
    slot_fragmentation: Annotated[float, Meta(ge=0, le=1)] | None = None
    workers: list[dict[str, Annotated[int, Meta(ge=0)]]] = []
    full_collections: _Count | None = None


class _Queries(Struct):
    shapes: list[str]
    rows: list[tuple[_Count, str, str, _Count, Annotated[float, Meta(ge=0, le=1e9)]]]


class _Profile(Struct):
    frames: list[Frame] = []
    stacks: list[tuple[Annotated[int, Meta(ge=1, le=10**12)], list[_Count]]] = []


class _Startup(Struct):
    times: list[float] = []


class _Design(Struct):
    max_rounds: Annotated[int, Meta(ge=FIRST_LOOK, le=MOST_ROUNDS)]
    exponent: Annotated[float, Meta(ge=0.5, le=3)]
    metric: str | None = None
    margin: float = 0.01
    max_regression: float | None = None


class _Recorder(Struct):
    format: Annotated[int, Meta(le=NEWEST_RECORDER_FORMAT)]
    subject: str = "server"
    schedule: Schedule = Schedule.ROUNDS
    pinned: bool | None = None
    recording: str = ""
    baseline: str | None = None
    seconds: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    sequential: _Design | None = None
    shared_databases: list[str] = []
    refused: tuple[Refusal, ...] = ()


class _Memory(Struct):
    process_tree: list[tuple[float, float]] = []
    master_puma_process: dict[str, float | str | None] = {}
    final_rss: float | str | None = None
    pss: Annotated[float, Meta(ge=0, le=1e18)] | None = None


class _File(Struct):
    settings: dict[str, Any]
    requests: _Phase
    version: int | None = None
    environment: dict[str, Any] = {}
    startup: _Startup = field(default_factory=_Startup)
    warmup: _Phase | None = None
    memory: _Memory | None = None
    cpu: _Cpu = field(default_factory=_Cpu)
    endpoints: _Endpoints | None = None
    ruby_stats: _RubyStats = field(default_factory=_RubyStats)
    queries: _Queries | None = None
    profile: _Profile = field(default_factory=_Profile)
    recorder: _Recorder | None = None


def never_requested(endpoints: list[str]) -> Caveat:
    return Caveat("never_requested", f"No timed request went to {listing(endpoints, 8)}.")


def shared_databases(names: list[str]) -> Caveat:
    return Caveat("shared_database", f"Several servers had a database open in common: {listing(names)}.")


def recognises(file: File) -> bool:
    requests = file.fields.get("requests")
    if isinstance(requests, dict) and "times" in requests:
        return True
    return "settings" in file.fields and ("startup" in file.fields or "warmup" in file.fields)


def read(file: File) -> list[Run]:
    content = shaped(file.fields, _File)
    if content.version not in (None, 2, 3):
        raise InputError(f"version: {content.version} is unknown; RRB wrote none, 2 or 3")
    settings, environment = flat_keys(content.settings), flat_keys(content.environment)
    recorder = content.recorder or _Recorder(format=0)
    cumulative = content.version is None

    threads = _threads(content.requests, "requests", cumulative)
    failed = measurement_lists(content.requests.failed or [], "requests.failed")
    thread_times, successes = _thread_times(content, threads)
    failures = sum(map(len, failed))
    is_duet = recorder.schedule == Schedule.DUET
    if is_duet:  # A duet stores no request times, only counts by status.
        successes = _answers(content.requests, succeeded)
        failures = sum(content.requests.outcomes.values()) - successes
    attempts = successes + failures
    longest = content.requests.turn_seconds or _longest(thread_times, failed)
    warmup = _threads(content.warmup, "warmup", cumulative) if content.warmup else []
    startups = measurements(content.startup.times, "startup.times")
    trace, master_memory = _memory(content.memory or _Memory())
    boot_quantity = "time" if recorder.subject == "command" else "startup"
    times = np.concatenate([[], *threads])
    requests = Requests(
        times, thread_sizes=tuple(map(len, threads)), endpoints=_endpoints(content.endpoints, successes)
    )
    samples = present(
        throughput=successes / longest if longest and attempts else None,
        request=requests.times,
        thread=thread_times,
        memory=None if trace is None else trace[:, 1].max(),
        pss=content.memory.pss if content.memory else None,
        master_memory=master_memory,
        error_rate=failures / attempts if (failed or is_duet) and attempts else None,
        cpu=measurements(content.cpu.seconds, "cpu.seconds"),
        slot_fragmentation=content.ruby_stats.slot_fragmentation,
        **{name: measurements(getattr(content.ruby_stats, name), f"ruby_stats.{name}") for name in _RUBY_COUNTS},
        **{boot_quantity: startups},
    )
    if not samples:
        raise InputError("requests.times and startup.times are both empty, so it measures nothing")

    if recorder.schedule != Schedule.ROUNDS:
        settings.setdefault("schedule", recorder.schedule.value)
    causes = causes_of([*settings, *environment])
    if content.recorder:  # RRB's seed does nothing; the recorder's chooses the requests.
        causes["random_seed"] = ("seed",)
    is_baseline = recorder.baseline is not None and recorder.baseline == settings.get("variant")
    number, design = settings.get("round"), recorder.sequential
    recording = Recording(
        started=unix_seconds(settings.get("started_at")) or time_in_name(file.path),
        seconds=recorder.seconds or longest + max(map(np.sum, warmup), default=0) + startups.sum(),
        round=Round(recorder.recording, number) if isinstance(number, int) else None,
        design=SequentialDesign(design.max_rounds, design.exponent) if design else None,
        goal=Goal(design.metric, design.margin, design.max_regression) if design else Goal(),
        schedule=recorder.schedule,
        waiting=content.cpu.waiting,
        background=content.cpu.background,
        full_collections=content.ruby_stats.full_collections,
        refused=recorder.refused,
    )
    run = Run(
        samples=samples,
        warmup=warmup,
        memory_trace=trace,
        gc_stats=content.ruby_stats.workers,
        requests=requests,
        load=Load(failures=failures, redirects=_redirects(content)),
        origin=Origin(caveats=tuple(_caveats(content, recorder))),
        configuration=Configuration(settings=settings, environment=environment, causes=causes, is_baseline=is_baseline),
        recording=recording,
        profile=_profile(content.queries if requests.endpoints else None, content.profile),
    )
    return [run]


def _endpoints(stored: _Endpoints | None, successes: int) -> EndpointColumn | None:
    if stored is None or not stored.indices:
        return None
    names_are_sound = max(stored.indices) < len(stored.names) == len(set(stored.names))
    if len(stored.indices) != successes or not names_are_sound:
        raise InputError("endpoints: expected distinct `names`, and an index into them for each request that succeeded")
    return EndpointColumn(stored.names, np.array(stored.indices), stored.failures, stored.redirects or {})


def _profile(queries: _Queries | None, profile: _Profile) -> Profile:
    try:
        stacks = [
            Stack(tuple(profile.frames[place] for place in places), samples) for samples, places in profile.stacks
        ]
        return Profile([Query(queries.shapes[row[0]], *row[1:]) for row in queries.rows] if queries else None, stacks)
    except IndexError:
        raise InputError("queries or profile: an index lies beyond the list of shapes or frames") from None


def _redirects(content: _File) -> int:
    """The recorder knows which redirects a request expected; its earlier files have only the statuses."""
    if content.endpoints and content.endpoints.redirects is not None:
        return sum(content.endpoints.redirects.values())
    return _answers(content.requests, redirected)


def _answers(phase: _Phase, is_wanted: Callable[[int], bool]) -> int:
    """Count the answers with a wanted status. Outcomes that are no status name an error."""
    return sum(count for key, count in phase.outcomes.items() if re.fullmatch(r"\d\d\d", key) and is_wanted(int(key)))


def _caveats(content: _File, recorder: _Recorder) -> Iterator[Caveat]:
    if content.requests.client_cpu_share > BUSY_CLIENT_SHARE:
        yield BUSY_CLIENT
    if recorder.shared_databases:
        yield shared_databases(recorder.shared_databases)
    if recorder.pinned is False:
        yield NOT_PINNED
    if content.endpoints and content.endpoints.never_requested:
        yield never_requested(content.endpoints.never_requested)


def _threads(phase: _Phase, name: str, cumulative: bool) -> list[Floats]:
    """Return the request times of each thread that has any."""
    lists = [times for times in phase.times if isinstance(times, list)]
    only_totals = cumulative and bool(phase.times) and not isinstance(phase.times[0], list)
    for index, times in enumerate(phase.times):
        if isinstance(times, list) == only_totals:
            raise InputError(f"{name}.times[{index}]: expected one list of times for each thread")
    threads = measurement_lists(lists, f"{name}.times")
    if cumulative:
        threads = [np.diff(thread, prepend=0) for thread in threads]
        for index, thread in enumerate(threads):
            if (thread < 0).any():
                raise InputError(f"{name}.times[{index}]: without a `version` they are cumulative, but these decrease")
    return [thread for thread in threads if len(thread)]


def _thread_times(content: _File, threads: list[Floats]) -> tuple[Floats, int]:
    """Return each thread's total, and the number of requests that succeeded."""
    totals = [times for times in content.requests.times if not isinstance(times, list)]
    if not totals:
        # Adding from left to right gives RRB's totals to the last digit.
        return np.array([thread.cumsum()[-1] for thread in threads]), sum(map(len, threads))
    # The earliest form kept only totals, and its worker_iterations was per thread.
    each: Value = content.settings.get("worker_iterations")
    per_thread = each if isinstance(each, int) and 0 < each < 1e12 else 0
    return measurements(totals, "requests.times"), per_thread * len(totals)


def _longest(thread_times: Floats, failed: list[Floats]) -> float:
    """Return the longest that a thread was busy. Time spent on failures counts, or they would raise throughput."""
    busy = np.zeros(max(len(thread_times), len(failed)))
    busy[: len(thread_times)] += thread_times
    busy[: len(failed)] += [times.sum() for times in failed]
    return float(busy.max(initial=0))


def _memory(memory: _Memory) -> tuple[Floats | None, float | None]:
    """Return the recorder's (seconds, bytes) samples, and RRB's reading of Puma's master, which serves no request."""
    trace = measurements(np.ravel(memory.process_tree).tolist(), "memory.process_tree").reshape(-1, 2)
    final = memory.master_puma_process.get("final_rss", memory.final_rss)
    try:
        master = None if final is None else float(final)
    except ValueError as error:
        raise InputError(f"memory: final_rss: {final!r} is not a number") from error
    return (trace if len(trace) else None), master
