"""The parts of a `Run`. Each refuses values that cannot be true."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from rrbstats.errors import InputError
from rrbstats.runs.findings import Caveat
from rrbstats.stats.sequential import SequentialDesign

Value = str | int | float | bool | None

# The cause of a key that names a configuration, and so explains any other difference.
ANY_CAUSE = "*"


class Round(NamedTuple):
    """Runs of one round were recorded back to back, in shuffled order."""

    recording: str
    number: int


class Goal(NamedTuple):
    """What a recording that stops early waits for: a gate's ruling if there is a limit, otherwise a verdict."""

    metric: str | None = None
    margin: float = 0.01
    max_regression: float | None = None


class Totals(NamedTuple):
    """What a summary says of its requests: how many succeeded, and a rate to which their number is in proportion."""

    answers: int
    pace: float | None = None


class LeftOut(NamedTuple):
    """Lines that looked like results and gave no request. `reason` names them: "requests that never completed".

    The `code` is that of the finding that they can lead to. "missing_requests" may have been the slowest ones,
    "unrouted_requests" never reached the app's own code, and "left_out" are no part of the measurement.
    """

    reason: str
    lines: int
    code: Literal["missing_requests", "unrouted_requests", "left_out"] = "missing_requests"


class Refusal(NamedTuple):
    """Connections that an app was refused: where to, from which line or gem, and how many."""

    address: str
    source: str
    times: int

    def __str__(self) -> str:
        return f"{self.address} (from {self.source})" if self.source else self.address


class Schedule(StrEnum):
    """How the runs of a round used the machine."""

    ROUNDS = "rounds"
    TURNS = "turns"
    DUET = "duet"

    @property
    def shares_the_machine(self) -> bool:
        """Whether the variants are up together, and so meet the same noise."""
        return self != Schedule.ROUNDS

    @property
    def has_wall_times(self) -> bool:
        """Variants that take one core from each other can be compared only in CPU time."""
        return self != Schedule.DUET


@dataclass(frozen=True, kw_only=True)
class Load:
    """How a run's requests came, and how they ended.

    Attributes
    ----------
    failures, redirects
        How many timed requests (or executions) failed, and how many were answered with a redirect.
    totals
        Where its file is a summary, and holds no request's own time.
    resolution
        The seconds to which its request times were rounded, where that is coarse enough to matter; otherwise 0.
    is_traffic
        Whether its requests are those of visitors, who decide how many there are.
    is_filtered
        Whether a caller chose which requests it holds, so that their number says nothing.
    left_out
        The lines of its file that looked like results and gave no request, by reason.
    """

    failures: int = 0
    redirects: int = 0
    totals: Totals | None = None
    resolution: float = 0
    is_traffic: bool = False
    is_filtered: bool = False
    left_out: tuple[LeftOut, ...] = ()

    def __post_init__(self) -> None:
        _check_not_negative(failures=self.failures, redirects=self.redirects, resolution=self.resolution)
        _check_not_negative(answers=self.totals.answers if self.totals else 0)
        for each in self.left_out:
            _check_not_negative(left_out=each.lines)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a run was read from.

    Attributes
    ----------
    path, fingerprint
        Its file, and a digest by which a copy is known.
    position
        Its place in time among the runs of its file, from 0, where known.
    number
        Which run of its benchmark or its table it is, from 1, where `position` does not say.
    part_of
        Where a table's `run` columns cut a boot into its endpoints, what those pieces have in common.
    is_window
        Whether it is one stretch of a longer measurement, and so resembles the stretches next to it.
    caveats
        What its file alone gives reason to doubt.
    """

    path: Path | None = None
    fingerprint: str | None = None
    position: int | None = None
    number: int | None = None
    part_of: Hashable = None
    is_window: bool = False
    caveats: tuple[Caveat, ...] = ()

    def __post_init__(self) -> None:
        _check_not_negative(position=self.position, number=self.number)


@dataclass(frozen=True, kw_only=True)
class Configuration:
    """What was run.

    Attributes
    ----------
    settings, environment
        Keys to select by. An absent key that starts with "env-" is an unset variable.
    causes
        For each key that can affect speed, what a difference in it may be put down to.
    benchmark
        Its name within a suite.
    is_baseline
        Whether its author listed this configuration first.
    """

    settings: Mapping[str, Value] = field(default_factory=dict)
    environment: Mapping[str, Value] = field(default_factory=dict)
    causes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    benchmark: str | None = None
    is_baseline: bool = False

    def __post_init__(self) -> None:
        for key, causes in self.causes.items():
            if not causes:
                raise InputError(f"causes: {key!r} has none")


@dataclass(frozen=True, kw_only=True)
class Recording:
    """When and how a run was made.

    Attributes
    ----------
    started, seconds
        When it began, in Unix seconds, and the machine time that it took, where known.
    round, design, goal
        The round that pairs it with other runs, and any rule for stopping early.
    schedule
        "turns" or "duet" if it shared the machine with the other runs of its round; otherwise "rounds".
    waiting, background
        The share of its wall time spent waiting, and of its CPU time spent with no request; 0 where unknown.
    full_collections
        How many full garbage collections fell among its timed requests, where known.
    refused
        The connections that the recorder did not let the app make.
    round_is_inferred
        Whether a reader worked its round out from the file's order, so that advice on the recorder does not apply.
    """

    started: float | None = None
    seconds: float | None = None
    round: Round | None = None
    design: SequentialDesign | None = None
    goal: Goal = field(default_factory=Goal)
    schedule: Schedule = Schedule.ROUNDS
    waiting: float = 0
    background: float = 0
    full_collections: int | None = None
    refused: tuple[Refusal, ...] = ()
    round_is_inferred: bool = False

    def __post_init__(self) -> None:
        _check_not_negative(seconds=self.seconds, waiting=self.waiting, background=self.background)
        if self.schedule not in list(Schedule):
            raise InputError(f"schedule: {self.schedule!r} is none of {', '.join(Schedule)}")
        object.__setattr__(self, "schedule", Schedule(self.schedule))


def _check_not_negative(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{name}: {value!r} is not a number from zero up")
