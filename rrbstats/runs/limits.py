"""The largest regression that is allowed: a default, and exceptions by name."""

import math
import numbers
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from rrbstats.errors import InputError, suggest
from rrbstats.runs.findings import ALL, Finding
from rrbstats.runs.options import check_fraction


@dataclass(frozen=True)
class Limits:
    """The names are of endpoints, jobs, benchmarks or series. Those that are `optional` need not match anything."""

    default: float
    by_name: Mapping[str, float] = field(default_factory=dict)
    optional: Collection[str] = ()

    def __post_init__(self) -> None:
        check_fraction("max_regression", self.default, example=0.02, least=0)
        for name, limit in self.by_name.items():
            if not isinstance(limit, numbers.Real) or not 0 <= limit < math.inf:
                raise InputError(f"limits: {name!r} has {limit!r}, which is not a fraction such as 0.2 for 20%")

    @classmethod
    def given(cls, default: float, limits: "Mapping[str, float] | Limits | None") -> "Limits":
        if not isinstance(limits, Mapping | Limits | None):
            raise InputError(f"limits: {limits!r} is not a mapping from names to fractions")
        return limits if isinstance(limits, Limits) else cls(default, dict(limits or {}))

    def exception_for(self, *names: str) -> float | None:
        """A part may go by several names. The very name counts first, and then the longest pattern."""
        patterns = [pattern for pattern in self.by_name if any(matches(pattern, name) for name in names)]
        return self.by_name[max(patterns, key=lambda each: (each in names, len(each)))] if patterns else None

    def of(self, *names: str) -> float:
        exception = self.exception_for(*names)
        return self.default if exception is None else exception

    def check_names(self, known: Collection[str]) -> None:
        for pattern in self.by_name:
            if pattern not in self.optional and not any(matches(pattern, name) for name in known):
                raise InputError(f"limits: {pattern!r} matches nothing. {suggest(pattern, dict.fromkeys(known))}")


def matches(pattern: str, name: str) -> bool:
    """Only * and ? are special, since the names of benchmarks often hold brackets."""
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name, re.DOTALL))


def accepting(reasons: Iterable[Finding]) -> str:
    """Return the options that would accept these regressions, or "" if a failure is of another kind."""
    reasons = list(reasons)
    if not all(math.isfinite(each.needed_limit) for each in reasons if each.fails_gate):
        return ""
    needed: dict[str, float] = {}
    for each in (each for each in reasons if math.isfinite(each.needed_limit)):
        kind, _, name = each.scope.partition(":")
        key = "" if kind in (ALL, "metric") else name
        needed[key] = max(each.needed_limit, needed.get(key, 0))
    # Whole steps of 5% leave room for the next measurement's noise.
    percents = {name: 5 * math.floor(limit * 20 + 1.5) for name, limit in needed.items()}
    words = [word for name, each in percents.items() if name for word in ("--limit", f"{name}={each}%")]
    if not words and percents.get("", 100) < 100:
        words = ["--max-regression", f"{percents['']}%"]
    return shlex.join(words)
