"""Findings: what a check saw that bears on trust. `findings.toml` describes every code."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import resources
from typing import NamedTuple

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
        A stable name, such as "run_order". docs/findings.md lists them.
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
        A stable name, such as "run_order". docs/findings.md lists them.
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


class Code(NamedTuple):
    """An entry of `findings.toml`."""

    subject: str
    when: str
    effects: list[str]
    remedy: str


@cache
def codes() -> dict[str, Code]:
    subjects = tomllib.loads(resources.files("rrbstats").joinpath("findings.toml").read_text(encoding="utf-8"))
    return {name: Code(subject, **entry) for subject, entries in subjects.items() for name, entry in entries.items()}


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
    entry = codes().get(code, Code("", "", [Effect.INFORMS], ""))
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


def as_caveats(findings: Iterable[Finding]) -> list[Caveat]:
    """Return each finding's words, once for all the metrics to which they apply."""
    return list(dict.fromkeys(Caveat(each.code, f"{each.message} {each.remedy}".strip()) for each in findings))
