"""Findings: what a check saw that bears on trust. `findings.toml` describes every code."""

import math
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import resources
from typing import NamedTuple

from rrbstats.errors import listing
from rrbstats.runs.metrics import Metric

ALL = "all"


class Effect(StrEnum):
    """What a finding does, the mildest first. Whatever withholds a verdict also blocks a pass."""

    INFORMS = "informs"
    BLOCKS_PASS = "blocks_pass"
    WITHHOLDS_VERDICT = "withholds_verdict"


class Caveat(NamedTuple):
    """A finding in short.

    Attributes
    ----------
    code
        A stable name, such as "run_order". docs/reference/findings.md lists them.
    message
        What was seen, and what to do about it.

    Examples
    --------
    >>> [caveat] = rrbstats.compare([9.1, 9.3], [8.4, 8.6], metric="time").caveats
    >>> caveat.code
    'too_few_runs'
    """

    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something seen that bears on trust. Verdicts, the gate and every output go by a result's list of these.

    Attributes
    ----------
    code
        A stable name, such as "run_order". docs/reference/findings.md lists them.
    effect
        "informs", "blocks_pass" or "withholds_verdict", which blocks a pass too.
    scope
        "all", or what it is limited to: "metric:throughput", "endpoint:/issues" or "benchmark:boot".
    message, remedy
        What was seen, and what to do about it.
    summary
        What was seen, as a clause for a headline.
    flatters
        It can only make the candidate look better than it is, so a verdict of "regressed" stands.
    fails_gate
        It is bad enough to fail a gate, and not just to keep it from passing.
    source
        The file and line at fault, if there is one.
    needed_limit
        The limit that would have accepted it, as a fraction; infinite where none would.
    sway
        The most that it may have moved the deciding change, as a fraction; infinite where that is not known.

    Examples
    --------
    >>> [finding] = rrbstats.compare([9.1], [8.4], metric="time").findings
    >>> print(finding.code, finding.effect, finding.scope)
    too_few_runs withholds_verdict metric:time
    """

    code: str
    effect: Effect
    scope: str
    message: str
    remedy: str
    summary: str = ""
    flatters: bool = False
    fails_gate: bool = False
    source: str = ""
    needed_limit: float = math.inf
    sway: float = math.inf

    def bears_on(self, metric: Metric, part: str | None = None) -> bool:
        """Tell whether it concerns a metric: over everything, or only in one part.

        Parameters
        ----------
        metric
            The `metric` of a row. A scope may name it, or its whole quantity: "metric:request".
        part
            A scope such as "endpoint:/issues". Without one, a finding about any part counts.

        Returns
        -------
        bool
            Whether the scope covers it.

        Examples
        --------
        >>> result = rrbstats.compare([9.1], [8.4], metric="time")
        >>> result.findings[0].bears_on(result.deciding.metric)
        True
        """
        kind, _, name = self.scope.partition(":")
        if kind == "metric":
            return name in (metric.name, metric.quantity.name)
        if kind == "endpoint" and metric.quantity.per_boot:
            return False
        return kind == ALL or part in (None, self.scope)


class FindingCode(NamedTuple):
    """An entry of `findings.toml`."""

    subject: str
    when: str
    effects: list[str]
    remedy: str
    blocks: str = ""
    summary: str = ""
    quantities: Sequence[str] = ()


@cache
def codes() -> dict[str, FindingCode]:
    subjects = tomllib.loads(resources.files("rrbstats.runs").joinpath("findings.toml").read_text(encoding="utf-8"))
    return {
        name: FindingCode(subject, **entry) for subject, entries in subjects.items() for name, entry in entries.items()
    }


def finding(
    code: str,
    message: str,
    effect: Effect | None = None,
    summary: str = "",
    *,
    scope: str = ALL,
    remedy: str = "",
    flatters: bool = False,
    fails_gate: bool = False,
) -> Finding:
    """Make a finding. Unless they are given, it has the mildest effect of its code, and the usual remedy."""
    # A program may attach caveats with codes of its own to a run.
    entry = codes().get(code, FindingCode("", "", [Effect.INFORMS], ""))
    return Finding(
        code=code,
        effect=effect or Effect(entry.effects[0]),
        scope=scope,
        message=message,
        remedy=remedy or entry.remedy,
        summary=summary or message.rstrip("."),
        flatters=flatters,
        fails_gate=fails_gate,
    )


def finding_that(code: str, clause: str, effect: Effect | None = None) -> Finding:
    """Make a finding whose message is its summary, as a sentence."""
    return finding(code, f"{clause[0].upper()}{clause[1:]}.", effect, clause)


def in_words(findings: Iterable[Finding]) -> list[tuple[list[Finding], str]]:
    """Group the findings that differ only in their scope, and word each group once."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for each in findings:
        is_about_a_part = each.scope.startswith(("endpoint:", "benchmark:"))
        groups.setdefault((each.code, each.effect if is_about_a_part else each.message), []).append(each)
    return [(group, _worded(group)) for group in groups.values()]


def _worded(group: list[Finding]) -> str:
    first = group[0]
    kind, _, name = first.scope.partition(":")
    text = f"{first.message} {first.remedy}".strip()
    if kind == "benchmark":
        text = f"In {name}: {text}"
    if kind in (ALL, "metric"):
        return text
    others = dict.fromkeys(each.scope.partition(":")[2] for each in group if each.scope != first.scope)
    return f"{text} Others with this caveat: {listing(others, 8)}." if others else text


def as_caveats(findings: Iterable[Finding]) -> list[Caveat]:
    return [Caveat(group[0].code, text) for group, text in in_words(findings)]
