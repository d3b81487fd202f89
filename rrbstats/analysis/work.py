"""How much work runs did, and of what kind. Sides that did different work cannot be compared."""

from collections.abc import Sequence

from rrbstats.runs import Run, having
from rrbstats.runs.quantities import REQUEST, THREAD, THROUGHPUT

WORK_TOLERANCE = 0.01
MATERIAL_REDIRECT_SHARE = 0.05


def work_done(runs: Sequence[Run]) -> tuple[list[int], list[float]]:
    """Return the requests of each run that was made by threads with a share each, and that share."""
    totals, shares = [], []
    for run in having(runs, THREAD.name):
        thread_times = run.samples[THREAD.name]
        total = sum(run.requests.thread_sizes) + run.failures
        if not total and THROUGHPUT.name in run.samples:
            # Where only thread times were kept, throughput gives the count back.
            total = round(run.samples[THROUGHPUT.name][0] * thread_times.max())
        if total:
            totals.append(total)
            shares.append(total / len(thread_times))
    return totals, shares


def is_unequal(amounts: Sequence[float]) -> bool:
    return bool(amounts) and max(amounts) > min(amounts) * (1 + WORK_TOLERANCE)


def threads_did_unequal_work(runs: Sequence[Run]) -> bool:
    _, shares = work_done(runs)
    return any(run.failures for run in runs) or is_unequal(shares)


def redirect_share(runs: Sequence[Run]) -> float:
    answers = sum(run.size(REQUEST.name) for run in runs)
    return sum(run.redirects for run in runs) / max(1, answers)
