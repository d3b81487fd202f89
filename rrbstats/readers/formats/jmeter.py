"""JMeter's results, as CSV with a header. A file is a run."""

from typing import TYPE_CHECKING

import numpy as np

from rrbstats.readers.tables.columns import Columns, Mask
from rrbstats.runs import Caveat
from rrbstats.stats import Integers

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet

WHOLE_TRANSACTIONS = Caveat(
    "missing_requests",
    "The requests within some transactions were not saved, so each of those transactions counts as one request. "
    'Turn off "Generate parent sample", or set jmeter.save.saveservice.subresults=true.',
)
_SET_UP = r".*\b(setup|teardown) thread group.*"
_TRANSACTION = "number of samples in transaction : "
# Each thread's times are shifted by a multiple of this, so that threads never overlap. It is 139 years in ms.
_LANE = 2**42


def _select_requests(sheet: "Sheet") -> "Sheet":
    sheet = sheet.leaving_out(sheet.matches("threadname", _SET_UP), "rows of set-up and tear-down threads")
    # Transactions go first, or the requests within them would be taken for sub-results.
    sheet = _without_transactions(sheet)
    sheet = sheet.leaving_out(sheet.matches("label", "debug sampler"), "debug samplers")
    return sheet.leaving_out(_parts(sheet), "sub-results (redirect hops and embedded resources)")


def _without_transactions(sheet: "Sheet") -> "Sheet":
    """A transaction's row sums up its requests. It is kept only if they were not saved."""
    transactions = sheet.matches("responsemessage", f"{_TRANSACTION}.*")
    if not transactions.any():
        return sheet
    empty = sheet.matches("responsemessage", f"{_TRANSACTION}0,.*")
    sole_traces = transactions & ~empty
    if not transactions.all():
        sole_traces &= ~_kinds_with_saved_requests(sheet, transactions)
    if sole_traces.any():
        sheet = sheet.noting(WHOLE_TRANSACTIONS)
    return sheet.leaving_out(transactions & ~sole_traces, "rows of transactions")


def _kinds_with_saved_requests(sheet: "Sheet", transactions: Mask) -> Mask:
    """Find the labels of transactions during which a request of their thread has ever begun."""
    if "timestamp" not in sheet:
        return transactions
    starts, ends = _timeline(sheet)
    ends += sheet.numbers("idletime").astype(int)  # Pauses are left out of `elapsed`.
    requests = np.sort(starts[~transactions])
    holds_one = np.searchsorted(requests, starts) < np.searchsorted(requests, np.maximum(ends, starts + 1))
    labels, _ = sheet.texts("label")
    return np.isin(labels, labels[transactions & holds_one])


def _parts(sheet: "Sheet") -> Mask:
    """Find sub-results: redirect hops and embedded resources, whose time is within their request's."""
    named = _named_like_parts(sheet)
    if not named.any() or "timestamp" not in sheet:
        return named
    # A thread makes one request at a time, so what begins during another row is a part of it.
    starts, ends = _timeline(sheet)
    order = np.lexsort((named, -ends, starts))
    busy_until = np.empty_like(ends)
    busy_until[order] = np.concatenate([[-1], np.maximum.accumulate(ends[order])[:-1]])
    within = (starts < busy_until) | (ends <= busy_until)
    # The first hop of an embedded resource has no thread's name.
    threadless = sheet.matches("threadname", "") & ("threadname" in sheet)
    return named & (within | threadless)


def _named_like_parts(sheet: "Sheet") -> Mask:
    """JMeter calls the parts of "page" "page-0", "page-1" and so on; or, if told not to, by their URLs."""
    codes, labels = sheet.texts("label")
    known = set(labels)
    parents = {label for label in known if f"{label}-0" in known}
    urls = {label for label in known if label.startswith(("http://", "https://"))}
    urls_may_be_parts = "threadname" in sheet and "timestamp" in sheet and known - urls != {""}

    def is_numbered(label: str) -> bool:
        stem, _, number = label.rpartition("-")
        while number.isdigit():
            if stem in parents:
                return True
            stem, _, number = stem.rpartition("-")
        return False

    return np.array([is_numbered(label) or (urls_may_be_parts and label in urls) for label in labels])[codes]


def _timeline(sheet: "Sheet") -> tuple[Integers, Integers]:
    """Return when rows start and end, in milliseconds, shifted so that only rows of one thread can overlap."""
    threads, _ = sheet.texts("threadname")
    starts = np.round(sheet.seconds("timestamp", "ms") * 1000)
    ends = starts + sheet.numbers("elapsed")
    lanes = (threads + 1) * _LANE
    return lanes + starts.clip(0, _LANE - 1).astype(int), lanes + ends.clip(0, _LANE - 1).astype(int)


PRESET = Columns(
    tool="JMeter",
    required=("elapsed", "success"),
    one_of=("timestamp", "responsecode", "threadname"),
    select_requests=_select_requests,
    latency="elapsed",
    unit="ms",
    whole_numbers=True,
    thread="threadname",
    endpoint="label",
    success="success",
    status="responsecode",
    start="timestamp",
    time_unit="ms",
)
