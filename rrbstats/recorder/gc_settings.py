"""Settings that start Ruby's heap at the size to which a warm process has grown it, as Noah Gibbs's EnvMem did."""

import re
from collections.abc import Sequence

from rrbstats.errors import InputError, listing
from rrbstats.runs import Run

# Each limit's key in GC.stat, and the ceiling that Ruby puts on it by default.
_LIMITS = {
    "RUBY_GC_MALLOC_LIMIT": ("malloc_increase_bytes_limit", 32 * 2**20),
    "RUBY_GC_OLDMALLOC_LIMIT": ("oldmalloc_increase_bytes_limit", 128 * 2**20),
}
_SIZE_POOL = re.compile(r"heap_(\d+)_slots")


def settings_from(runs: Sequence[Run]) -> dict[str, int]:
    """Return environment variables, from the largest worker of the median run."""
    measured = [run for run in runs if run.gc_stats]
    if not measured:
        raise InputError("these runs have no GC.stat; record them with ruby_stats = true")
    versions = sorted({str(run.keys.get("RUBY_VERSION")) for run in measured})
    if len(versions) > 1:
        raise InputError(f"these runs are of several Rubies ({listing(versions)}); choose one with --where")

    def warm(key: str) -> int:
        largest = sorted(max(worker.get(key, 0) for worker in run.gc_stats) for run in measured)
        return int(largest[len(largest) // 2])

    pools = [match[1] for key in measured[0].gc_stats[0] if (match := _SIZE_POOL.fullmatch(key))]
    if not pools:
        settings = {"RUBY_GC_HEAP_INIT_SLOTS": warm("heap_available_slots")}
    elif versions[0].startswith("3.2."):
        # It has several heaps but one setting, which gives each of them that many slots.
        settings = {"RUBY_GC_HEAP_INIT_SLOTS": warm("heap_0_slots")}
    else:
        settings = {f"RUBY_GC_HEAP_{pool}_INIT_SLOTS": warm(f"heap_{pool}_slots") for pool in pools}
    for name, (key, ceiling) in _LIMITS.items():
        settings[name] = warm(key)
        if warm(key) > ceiling:
            settings[f"{name}_MAX"] = warm(key)
    return {name: value for name, value in settings.items() if value}
