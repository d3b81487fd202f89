"""Signs of the requests that hey and oha leave out of their CSV, because they got no answer.

A worker sends its next request as soon as one ends. A failure between two rows takes a moment, and costs the
connection. A server that closes connections in good order causes no pause, and a limit on the rate pauses all alike.
"""

from typing import TYPE_CHECKING

import numpy as np

from rrbstats.readers.tables.columns import Mask
from rrbstats.runs import Caveat
from rrbstats.stats import Floats

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet

LOST_REQUESTS = Caveat(
    "lost_requests", "Workers paused between requests, as they do when some get no answer. The file leaves those out."
)
# hey rounds starts and times to 0.1 ms, so a worker's requests may seem this far apart, or to overlap by as much.
ROUNDING = 0.00016
LONG_PAUSE = 0.02
MOST_IDLE, MOST_DROPPED = 0.02, 0.01
FEWEST_REQUESTS = 20
STRAY_PAUSES = 4
# Under a limit on the rate nearly all requests follow a pause, but few of them need a new connection.
PACED, PACED_RECONNECTIONS = 0.9, 0.25


def noting_lost_requests(sheet: "Sheet") -> "Sheet":
    columns = sheet.columns
    if columns.start not in ("offset", "request-start") or columns.start not in sheet:
        return sheet
    times = sheet.numbers("response-time" if "response-time" in sheet else "request-duration")
    starts = sheet.numbers(columns.start)
    ends = np.sort(starts + times)
    order = np.argsort(starts, kind="stable")
    starts = starts[order]
    under_way = np.arange(1, len(starts) + 1) - np.searchsorted(ends, starts + ROUNDING)
    workers = max(1, int(under_way.max()))
    if len(starts) - workers < FEWEST_REQUESTS:
        return sheet
    pauses = starts[workers:] - ends[:-workers]
    reconnected = sheet.numbers("dns+dialup")[order][workers:] > 0
    if _stood_idle(pauses, workers * (ends[-1] - starts[0])) or _paused_to_reconnect(pauses > ROUNDING, reconnected):
        return sheet.noting(LOST_REQUESTS)
    return sheet


def _stood_idle(pauses: Floats, worker_seconds: float) -> bool:
    is_long = pauses > max(LONG_PAUSE, 10 * np.percentile(pauses, 90))
    return bool(pauses[is_long].sum() > MOST_IDLE * worker_seconds)


def _paused_to_reconnect(paused: Mask, reconnected: Mask) -> bool:
    if paused.mean() > PACED and reconnected.mean() < PACED_RECONNECTIONS:
        return False
    return bool(min(paused.sum(), reconnected.sum()) > max(STRAY_PAUSES, MOST_DROPPED * len(paused)))
