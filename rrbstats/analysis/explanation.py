"""The few pages, queries and methods that account for a change."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome
from rrbstats.analysis.causes import by_method, by_query
from rrbstats.analysis.endpoints import by_endpoint
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.errors import InputError
from rrbstats.runs.quantities import ALLOCATIONS, DB_TIME, QUERIES

MOST_STANDING_OUT = 3


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explained:
    """The breakdowns that the runs allow. `of_the_page` has the queries of `page`, the first that changed."""

    overall: Outcome
    verdict: Verdict
    pages: BreakdownOutcome | None
    page_counts: BreakdownOutcome | None
    page: str | None
    of_the_page: BreakdownOutcome | None
    query_counts: BreakdownOutcome | None
    query_times: BreakdownOutcome | None
    methods: BreakdownOutcome | None

    @property
    def tables(self) -> dict[str, BreakdownOutcome]:
        """The breakdowns that the runs allow, by their names in JSON."""
        named = {
            "pages": self.pages,
            "page_counts": self.page_counts,
            "queries": self.query_counts,
            "query_times": self.query_times,
            "methods": self.methods,
        }
        return {name: each for name, each in named.items() if each}

    @property
    def causes(self) -> list[tuple[BreakdownOutcome, Row]]:
        """The query whose count changed, and the query or method whose time changed most, if in another file."""
        counts = self._first_rows(self.of_the_page, self.query_counts)
        # An edited query is a new shape in place of an old one, which is no change in their number.
        counts = [(found, row) for found, row in counts if _total_change(found) * row.difference > 0][:1]
        times = sorted(self._first_rows(self.query_times, self.methods), key=lambda each: -abs(each[1].difference))[:1]
        if counts and times and _file(*counts[0]) == _file(*times[0]):
            return counts
        return counts + times

    def _first_rows(self, *tables: BreakdownOutcome | None) -> list[tuple[BreakdownOutcome, Row]]:
        return [(found, row) for found in tables if found for row in standing_out(found, self.verdict)[:1]]


def _total_change(found: BreakdownOutcome) -> float:
    return round(sum(row.difference for row in found.rows), 6)


def _file(found: BreakdownOutcome, row: Row) -> str:
    return found.sources[row.name].rpartition(":")[0]


def explain(overall: Outcome) -> Explained:
    pages = _if_recorded(partial(by_endpoint, overall, None))
    query_counts = _if_recorded(partial(by_query, overall, QUERIES.name))
    query_times = _if_recorded(partial(by_query, overall, DB_TIME.name))
    methods = _if_recorded(partial(by_method, overall))
    # The answer tells one story. It is of what got worse, unless the whole got better and no page is the worse for it.
    parts = [pages] if overall.verdict == Verdict.IMPROVED else [pages, query_counts, query_times, methods]
    verdict = Verdict.REGRESSED if any(standing_out(each, Verdict.REGRESSED) for each in parts) else Verdict.IMPROVED
    page_counts = None
    if not standing_out(pages, verdict):
        # Counts hardly vary, so they can name the page where its times are too noisy to.
        has_story = any(map(standing_out, (pages, query_counts, query_times, methods)))
        page_counts, verdict = _counts_by_page(overall, (verdict,) if has_story else CHANGED) or (None, verdict)
    changed = standing_out(page_counts or pages, verdict)
    page = changed[0].name if changed else None
    if query_counts and page_counts and page_counts.metric.quantity == QUERIES:
        page_counts = None  # The queries themselves say more than their number.
    return Explained(
        overall=overall,
        verdict=verdict,
        pages=pages,
        page_counts=page_counts,
        page=page,
        of_the_page=_if_recorded(partial(by_query, overall, endpoint=page)) if page else None,
        query_counts=query_counts,
        query_times=query_times,
        methods=methods,
    )


def _counts_by_page(overall: Outcome, verdicts: Sequence[Verdict]) -> tuple[BreakdownOutcome, Verdict] | None:
    """Return the first count by which some page has one of `verdicts`, and that verdict."""
    tables = [_if_recorded(partial(by_endpoint, overall, count.name)) for count in (QUERIES, ALLOCATIONS)]
    for verdict in verdicts:
        for found in tables:
            if found and standing_out(found, verdict):
                return found, verdict
    return None


def standing_out(found: BreakdownOutcome | None, only: Verdict | None = None) -> list[Row]:
    """Return the rows that changed and account for most: those that regressed, then those that improved."""
    if found is None:
        return []
    changed = [row for row in found.rows if row.verdict in CHANGED and only in (None, row.verdict)]
    return sorted(changed, key=lambda row: (CHANGED.index(row.verdict), -abs(row.difference)))[:MOST_STANDING_OUT]


def _if_recorded(breakdown: Callable[[], BreakdownOutcome]) -> BreakdownOutcome | None:
    with contextlib.suppress(InputError):
        return breakdown()
    return None
