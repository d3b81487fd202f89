"""Recomputing a study's published numbers from its original runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rrbstats.report.document import Document, Notes, Paragraph, Printable, Table
from rrbstats.runs import having, pool
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import QUANTITIES, REQUEST, THREAD
from rrbstats.runs.units import count
from rrbstats.stats import Floats
from rrbstats.studies.formulas import agreement, rounding_of
from rrbstats.studies.originals import recompute, unconfirmed
from rrbstats.studies.published import needs_originals, recomputed
from rrbstats.studies.schema import Definition, StudyCohort

RELATIVE_TOLERANCE = 1e-9


class Checked(NamedTuple):
    """One published number beside its value from the original runs.

    Attributes
    ----------
    cohort, number
        Whose number it is, and its name, such as "request_p50".
    published, recomputed
        The two values, as text.
    matches
        Whether they agree, to the precision that was published.
    erratum
        Why the published one is known to be wrong, if it is.

    Examples
    --------
    >>> Checked("2.4.0", "throughput", "170.2", "171.9", matches=False).erratum
    ''
    """

    cohort: str
    number: str
    published: str
    recomputed: str
    matches: bool
    erratum: str = ""


@dataclass(frozen=True, repr=False)
class Verification(Printable):
    """What `Study.verify` found. It prints as a table of published and recomputed numbers.

    Attributes
    ----------
    checked
        Each number that the runs allow to be checked, as a `Checked`.
    absent
        The labels of the cohorts that have no runs on this machine.
    remarks
        (kind, text) of each doubt, such as an unreadable file.

    Examples
    --------
    >>> print(Verification(checked=[], absent=[], remarks=[]))
    The post left no numbers to check for these runs.
    """

    checked: list[Checked]
    absent: list[str]
    remarks: list[tuple[str, str]]

    @property
    def mismatches(self) -> list[Checked]:
        """The checked numbers that differ, and are not known errata."""
        return [each for each in self.checked if not each.matches and not each.erratum]

    def document(self) -> Document:
        errata = [each for each in self.checked if not each.matches and each.erratum]
        rows = [[each.cohort, each.number, each.published, each.recomputed, _agreement(each)] for each in self.checked]
        summary = (
            f"{sum(each.matches for each in self.checked)} of {count(len(self.checked), 'published number')} match; "
            f"known errata: {len(errata)}; mismatches: {len(self.mismatches)}."
        )
        notes = [("erratum", f"{each.cohort}, {each.number} differs, as noted: {each.erratum}") for each in errata]
        absent = [("absent", "; ".join(self.absent))] if self.absent else []
        return Document(
            Table(["cohort", "number", "published", "recomputed", "match"], rows, "<<>><") if rows else None,
            Notes([*notes, *self.remarks, *absent]),
            Paragraph(summary if rows else "The post left no numbers to check for these runs.", strong=True),
        )


def _agreement(checked: Checked) -> str:
    if checked.matches:
        return "yes"
    return "erratum" if checked.erratum else "NO"


def verify(definition: Definition, originals: Mapping[str, Cohort]) -> Verification:
    checked = [each for label, runs in originals.items() for each in _check(label, definition.cohorts[label], runs)]
    checked += _check_claims(definition, originals)
    broken = {path: reason for cohort in originals.values() for path, reason in cohort.skipped}
    remarks = [("unreadable", f"{path}: {reason}") for path, reason in broken.items()]
    remarks += unconfirmed(definition, originals)
    return Verification(checked, [label for label in definition.cohorts if label not in originals], remarks)


def _check(label: str, cohort: StudyCohort, runs: Cohort) -> Iterator[Checked]:
    for number, published in cohort.published.items():
        value = recompute(runs, number)
        if isinstance(published, str):
            tolerance, shown = rounding_of(published), published
        else:
            tolerance, shown = RELATIVE_TOLERANCE * published, f"{published:.12g}"
        matches = abs(value - float(published)) <= tolerance
        yield Checked(label, number, shown, f"{value:.12g}", matches, cohort.errata.get(number, ""))
    for quantity, per_run in cohort.per_run.items():
        decimals = cohort.decimals.get(quantity)
        means = [run.value(Metric(QUANTITIES[quantity])) for run in having(runs.runs, quantity)]
        yield _check_list(label, f"{quantity} by run", [np.mean(each) for each in per_run], means, decimals)
        if any(len(samples) > 1 for samples in per_run):
            yield _check_list(label, quantity, np.concatenate(per_run), _pooled(runs, quantity), decimals)
    if cohort.thread_times:
        yield _check_list(label, THREAD.name, cohort.thread_times, _pooled(runs, THREAD.name), decimals=4)
    if cohort.request_cdf:
        yield _check_cdf(label, cohort, _pooled(runs, REQUEST.name))


def _check_claims(definition: Definition, originals: Mapping[str, Cohort]) -> Iterator[Checked]:
    """Check the results that a post states without the numbers behind them."""
    for claim in definition.claims:
        if not claim.printed or not needs_originals(definition, claim):
            continue
        found = recomputed(definition, claim, originals)
        if found:
            value, text = found
            verdict = agreement(claim.printed, value)
            if verdict == "roughly":
                text += " (roughly)"
            yield Checked("(the text)", claim.what, claim.printed, text, verdict != "NO")


def _pooled(cohort: Cohort, quantity: str) -> Floats:
    runs = having(cohort.runs, quantity)
    return pool(runs, quantity).values if runs else np.empty(0)


def _check_cdf(label: str, cohort: StudyCohort, requests: Floats) -> Checked:
    """Authors define a percentile differently, so a point may lie anywhere between the requests around its share."""
    shares, times = np.array(cohort.request_cdf).T
    nearest = np.empty(0)
    if len(requests):
        last = len(requests) - 1
        below = requests[np.floor(shares * last).astype(int)]
        above = requests[np.minimum(np.ceil(shares * len(requests)).astype(int), last)]
        nearest = np.clip(times, below, above)
    return _check_list(label, "request CDF", times, nearest, cohort.decimals.get("request"))


def _check_list(label: str, what: str, published: ArrayLike, found: ArrayLike, decimals: int | None) -> Checked:
    """Compare two lists in ascending order, and show the pair that differs most."""
    published, found = np.sort(published), np.sort(found)
    name = f"{what}, worst of {len(published)}"
    if len(found) != len(published):
        return Checked(label, name, count(len(published), "value"), count(len(found), "value"), False)
    tolerance = RELATIVE_TOLERANCE * published.max()
    if decimals is not None:
        tolerance = rounding_of(f"{0:.{decimals}f}")
    worst = np.abs(found - published).argmax()
    matches = bool(abs(found[worst] - published[worst]) <= tolerance)
    return Checked(label, name, f"{published[worst]:.12g}", f"{found[worst]:.12g}", matches)
