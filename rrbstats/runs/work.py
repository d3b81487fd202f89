"""A piece of work that a test caused: a request, a job, a mail, or a call of a method by the test itself."""

from collections import Counter
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=10**12)]


class WorkQuery(NamedTuple):
    """The queries of one shape from one line.

    `in_a_loop` of them came through the very same Ruby stack, and `looper` is the file:line of the innermost
    method or template that was under way for all of those.
    """

    shape: str
    source: str
    times: Count
    rows: Count
    in_a_loop: Count
    looper: str

    @property
    def is_n_plus_one(self) -> bool:
        return self.in_a_loop > 1 and self.shape.lstrip("( ").upper().startswith(("SELECT", "WITH"))


class Work(Struct, frozen=True, omit_defaults=True):
    """`number` counts those of one name in one test. Work that the other side lacks is not `is_paired`.

    `allocations` has each method's name, source and objects. `new_loopers` are those in code that the base lacks.
    """

    name: str
    kind: str
    queries: list[WorkQuery]
    allocations: list[tuple[str, str, Count]]
    test: str = ""
    number: Count = 0
    is_paired: bool = True
    new_loopers: list[str] = []

    @property
    def key(self) -> tuple[str, str, int]:
        """What pairs it with the same work on the other side, and in other rounds."""
        return self.test, self.name, self.number

    @property
    def shapes(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for query in self.queries:
            counts[query.shape] += query.times
        return counts

    @property
    def totals(self) -> dict[str, int]:
        """By the names of the quantities."""
        return {
            "queries": sum(query.times for query in self.queries),
            "rows": sum(query.rows for query in self.queries),
            "allocations": sum(objects for _, _, objects in self.allocations),
        }
