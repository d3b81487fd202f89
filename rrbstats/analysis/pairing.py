"""Which runs face which: in pairs where they were recorded in rounds, otherwise as two groups."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rrbstats.analysis.endpoint_mix import at_baselines_mix
from rrbstats.errors import InputError
from rrbstats.runs import Run, clock
from rrbstats.runs.cohort import Cohort
from rrbstats.stats.sequential import SequentialDesign


@dataclass(frozen=True)
class Sides:
    """The runs that a test uses. When `paired`, a[i] is the partner of b[i]."""

    a: Sequence[Run]
    b: Sequence[Run]
    paired: bool = False
    partnerless: Sequence[Run] = ()

    @property
    def runs(self) -> list[Run]:
        return [*self.a, *self.b]

    @property
    def rounds(self) -> int:
        """The runs a side, with those of one round of a suite counted once."""
        return min(len({run.round or run for run in side}) for side in (self.a, self.b))

    @property
    def shared_the_machine(self) -> bool:
        """Whether the runs of each pair met the same noise, as in turns and duets: their ratio is the evidence."""
        if not self.paired:
            return False
        return all(a.schedule.shares_the_machine and a.round == b.round for a, b in zip(self.a, self.b, strict=True))

    @cached_property
    def at_one_mix(self) -> "Sides":
        """The runs with their requests weighted to the baseline's mix of endpoints; itself, if they have one mix."""
        weighted = at_baselines_mix(self.a, self.b)
        return replace(self, a=weighted[0], b=weighted[1]) if weighted else self

    @property
    def design(self) -> SequentialDesign | None:
        return next((run.design for run in self.runs if run.design), None)

    def level(self, alpha: float) -> float:
        """Return the p-value that is significant at `alpha`, allowing for any looks taken while recording."""
        if self.design is None:
            return alpha
        return self.design.level(self.rounds, alpha)

    def having(self, quantity: str) -> "Sides":
        return self.without([run for run in self.runs if quantity not in run.samples])

    def without(self, runs: Collection[Run]) -> "Sides":
        """Leave out `runs`, and their partners."""
        gone = set(runs)
        if self.paired:
            for pair in zip(self.a, self.b, strict=True):
                if not gone.isdisjoint(pair):
                    gone.update(pair)
        return replace(self, a=[run for run in self.a if run not in gone], b=[run for run in self.b if run not in gone])


def pair_runs(a: Sequence[Run], b: Sequence[Run], paired: bool | None) -> Sides:
    """Choose the design. Only how the runs were recorded counts, never what they measured."""
    if paired is False:
        return Sides(a, b)
    if by_round := _by_round(a, b):
        # An interrupted round leaves a run over; more than a few means that these are not one experiment.
        nearly_all = len(by_round.partnerless) <= max(1, (len(a) + len(b)) // 10)
        if paired or (nearly_all and len(by_round.a) > 1):
            return by_round
    if not paired:
        return Sides(a, b)
    if len(a) != len(b):
        raise InputError(f"paired: the runs share no rounds, and {len(a)} cannot pair with {len(b)} in order")
    return Sides(in_time_order(a), in_time_order(b), paired=True)


def paired_with_first(cohorts: Sequence[Cohort], paired: bool | None) -> list[Sides]:
    """Return each other cohort paired with the first, or nothing unless they all pair."""
    if paired and len(cohorts) < 2:
        raise InputError("paired: it takes two cohorts to learn how much noise pairing cancels")
    pairs = [pair_runs(cohorts[0].runs, cohort.runs, paired) for cohort in cohorts[1:]]
    if all(sides.paired for sides in pairs):
        return pairs
    return []


def in_time_order(runs: Sequence[Run]) -> list[Run]:
    times = clock(runs)
    if times is None:
        return list(runs)
    return [runs[index] for index in np.argsort(times, kind="stable")]


def _by_round(a: Sequence[Run], b: Sequence[Run]) -> Sides | None:
    rounds_a = {run.round: run for run in a if run.round}
    rounds_b = {run.round: run for run in b if run.round}
    shared = sorted(rounds_a.keys() & rounds_b.keys())
    one_run_a_round = len(rounds_a) == len(a) and len(rounds_b) == len(b)
    if not shared or not one_run_a_round:
        return None
    return Sides(
        a=[rounds_a[each] for each in shared],
        b=[rounds_b[each] for each in shared],
        paired=True,
        partnerless=[run for run in (*a, *b) if run.round not in shared],
    )
