"""What one run found, before it is written to a file."""

from dataclasses import dataclass, field

from rrbstats.recorder.client import Phase
from rrbstats.recorder.probe import RubyStats
from rrbstats.runs.parts import Refusal
from rrbstats.runs.profiles import Stack

# Seconds since launch, and the resident bytes of the process tree at that moment.
MemoryTrace = list[tuple[float, int]]


@dataclass(frozen=True)
class CpuUse:
    """The CPU time of the process tree during the timed work.

    Attributes
    ----------
    seconds
        For each request that succeeded, where they ran one at a time; otherwise their mean alone, or an execution's.
    waiting
        The share of its own wall time, without the others' work, in which it did not compute.
    background
        The share of its CPU time that it spends whether or not it has a request; known only beside other servers.
    """

    seconds: list[float]
    waiting: float
    background: float = 0


def waiting_share(cpu_seconds: float, idle_seconds: float) -> float:
    if idle_seconds <= 0:
        return 0
    return idle_seconds / (idle_seconds + cpu_seconds)


@dataclass(frozen=True)
class Measurement:
    """What one run found. `seconds` is the time to boot, or the time that a plain command took.

    `tuning` holds the tuning variables that were not lost on the way to the application, and `databases` the
    paths of the database files that it had open.
    """

    seconds: float
    ruby: dict[str, str]
    warmup: Phase | None = None
    requests: Phase | None = None
    memory: MemoryTrace = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    tuning: dict[str, str] = field(default_factory=dict)
    cpu: CpuUse | None = None
    ruby_stats: RubyStats | None = None
    pss: int | None = None
    stacks: list[Stack] = field(default_factory=list)
    databases: set[str] = field(default_factory=set)
    refused: list[Refusal] = field(default_factory=list)
