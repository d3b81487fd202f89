"""The few pages, queries and methods that account for a change."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome
from rrbstats.analysis.causes import by_method, by_query
from rrbstats.analysis.endpoints import by_endpoint
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.errors import InputError

MOST_ROWS = 3


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explained:
    """The breakdowns that the runs allow. `of_the_page` has the queries of the first page that changed."""

    overall: Outcome
    pages: BreakdownOutcome | None
    of_the_page: BreakdownOutcome | None
    query_counts: BreakdownOutcome | None
    query_times: BreakdownOutcome | None
    methods: BreakdownOutcome | None

    @property
    def tables(self) -> dict[str, BreakdownOutcome]:
        named = {
            "pages": self.pages,
            "queries": self.query_counts,
            "query_times": self.query_times,
            "methods": self.methods,
        }
        return {name: each for name, each in named.items() if each}


def explain(overall: Outcome) -> Explained:
    pages = _if_recorded(partial(by_endpoint, overall, None))
    first = standing_out(pages)[:1]
    return Explained(
        overall=overall,
        pages=pages,
        of_the_page=_if_recorded(partial(by_query, overall, endpoint=first[0].name)) if first else None,
        query_counts=_if_recorded(partial(by_query, overall)),
        query_times=_if_recorded(partial(by_query, overall, "db_time")),
        methods=_if_recorded(partial(by_method, overall)),
    )


def standing_out(found: BreakdownOutcome | None) -> list[Row]:
    """Return the rows that changed and account for most: those that regressed, then those that improved."""
    if found is None:
        return []
    changed = [row for row in found.rows if row.verdict in CHANGED]
    return sorted(changed, key=lambda row: (CHANGED.index(row.verdict), -abs(row.difference)))[:MOST_ROWS]


def _if_recorded(breakdown: Callable[[], BreakdownOutcome]) -> BreakdownOutcome | None:
    with contextlib.suppress(InputError):
        return breakdown()
    return None
