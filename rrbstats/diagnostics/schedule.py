"""Caveats about what a schedule, or CPU time, does not see."""

from collections.abc import Iterator, Mapping, Sequence

from rrbstats.analysis.sharing import MATERIAL_BACKGROUND, background_share, waiting_share, waits_more
from rrbstats.errors import listing
from rrbstats.runs import Caveat, Run
from rrbstats.runs.metrics import Metric

MOSTLY = 0.5

Groups = Mapping[str, Sequence[Run]]


def waiting(groups: Groups, metric: Metric) -> Iterator[Caveat]:
    if not metric.quantity.is_cpu_time or not groups:
        return
    baseline = next(iter(groups.values()))
    shares = {label: waiting_share(runs) for label, runs in groups.items()}
    if max(shares.values()) > MOSTLY or any(waits_more(runs, baseline) for runs in groups.values()):
        yield Caveat(
            "waiting",
            f"Much of the time went to waiting: {_each(shares)}. CPU time does not see a database, a lock, a sleep "
            'or a core that other programs take. Record with schedule = "turns", and let a wall time decide.',
        )


def background_work(groups: Groups) -> Iterator[Caveat]:
    shares = {label: background_share(runs) for label, runs in groups.items()}
    if any(share > MATERIAL_BACKGROUND for share in shares.values()):
        yield Caveat(
            "background_work",
            f"Part of the CPU time was spent with no request to serve: {_each(shares)}. Such work, like a JIT's "
            "compiler or a polling thread, slows the others' turns, and is overcharged to its owner in CPU time. "
            'Warm up until it ends, turn it off, or use schedule = "rounds".',
        )


def _each(shares: Mapping[str, float]) -> str:
    return listing(f"{share:.0%} in {label}" for label, share in shares.items())
