"""What a check looks at."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rrbstats.analysis.outcome import Row
from rrbstats.analysis.pairing import Sides
from rrbstats.errors import listing
from rrbstats.runs import Run, having
from rrbstats.runs.findings import Finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import quantities_of

Groups = Mapping[str, Sequence[Run]]


@dataclass(frozen=True)
class Evidence:
    """Runs by label, the baseline first, and the deciding metric. A comparison adds its rows, before any verdict."""

    groups: Groups
    sides: Sides
    metric: Metric
    rows: Sequence[Row] = ()
    alpha: float = 0.05

    @property
    def baseline(self) -> str:
        return next(iter(self.groups))

    @property
    def candidate(self) -> str:
        return list(self.groups)[-1]

    @cached_property
    def measured(self) -> Groups:
        """The runs that have the deciding metric. Others, such as startup-only files, have no say in it."""
        holders = {label: having(runs, self.metric.quantity.name) for label, runs in self.groups.items()}
        return {label: runs for label, runs in holders.items() if runs}

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities_of(self.sides.runs)

    def limited_to(self, affects: Callable[[Quantity], bool], found: Finding) -> Iterator[Finding]:
        """Yield a finding for each quantity that it affects, or just once if it affects them all."""
        affected = [quantity for quantity in self.quantities if affects(quantity)]
        if affected == self.quantities:
            yield found
        else:
            yield from (replace(found, scope=f"metric:{quantity.name}") for quantity in affected)


def is_under_load(quantity: Quantity) -> bool:
    return not quantity.per_boot


def shares_in_words(shares: Mapping[str, float], spec: str = ".0f") -> str:
    return listing(f"{100 * share:{spec}}% in {label}" for label, share in shares.items())
