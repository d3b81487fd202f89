"""What a folder holds."""

import math
from collections import Counter
from os.path import commonprefix

from rrbstats.errors import listing
from rrbstats.report.document import Document, Notes, Paragraph, Table
from rrbstats.runs import having
from rrbstats.runs.cohort import MISSING, Cohort, text_of, values_of
from rrbstats.runs.run import quantities_of
from rrbstats.runs.units import amount, count

MOST_VALUES = 8
MOST_FILES = 20


def inventory(cohort: Cohort) -> Document:
    varying, same = [], []
    for key in [*cohort.key_names, "folder"]:
        values = Counter(text_of(run, key) for run in cohort)
        if len(values) > 1:
            varying.append([key, _values(values, values_of(cohort, key))])
        elif values and key != "folder":
            [value] = values
            same.append(f"{key} = {_short(value)}")
    return Document(
        Paragraph(_headline(cohort), strong=True),
        Table(["key that varies", "values (runs)"], varying, "<<") if varying else Paragraph("No key varies."),
        Paragraph(f"The same in every run: {'; '.join(same)}") if same else None,
        _not_read(cohort),
    )


def _headline(cohort: Cohort) -> str:
    files = {run.path for run in cohort}
    headline = f"{count(len(cohort), 'run')} in {count(len(files), 'file')}"
    measured = []
    for quantity in quantities_of(cohort.runs):
        name, holders = quantity.name, len(having(cohort.runs, quantity.name))
        measured.append(name if holders == len(cohort) else f"{name} ({count(holders, 'run')})")
    if measured:
        return f"{headline}, measuring {listing(measured)}."
    return f"{headline}."


def _not_read(cohort: Cohort) -> Notes:
    left_out: Counter[str] = Counter()
    for run in cohort:
        left_out.update({each.reason: each.lines for each in run.load.left_out})
    notes = [("left out", f"{reason}: {lines:,}") for reason, lines in left_out.most_common()]
    notes += [("unreadable", f"{path}: {reason}") for path, reason in cohort.skipped]
    notes += [("duplicate", f"{copy} repeats {first}") for copy, first in cohort.duplicates]
    notes += [("ignored", f"{path}: {reason}") for path, reason in cohort.ignored[:MOST_FILES]]
    if len(cohort.ignored) > MOST_FILES:
        notes.append(("ignored", f"and {len(cohort.ignored) - MOST_FILES} more"))
    return Notes(notes)


def _values(values: Counter[str], in_order: list[str]) -> str:
    if len(values) == values.total() > MOST_VALUES:
        return "different in every run"
    ordered = sorted(in_order, key=lambda value: value != MISSING)
    shown = {value: _short(value) for value in ordered}
    if len(set(shown.values())) < len(shown):
        # Shortening cut out the very part that differs, so begin at that word.
        present = [value for value in ordered if value != MISSING]
        start = commonprefix(present).rfind(" ") + 1  # noqa: RUF071 (these are not paths)
        shown |= {value: _short(f"...{value[start:]}") for value in present}
    return listing((f"{shown[value]} ({values[value]})" for value in ordered), MOST_VALUES)


def _short(value: str) -> str:
    return value if len(value) <= 60 else f"{value[:40]}...{value[-17:]}"


def summary(cohort: Cohort) -> Document:
    """Return one cohort's estimates and their intervals."""
    rows = []
    for name, value, low, high, unit, _ in cohort.summary().itertuples():
        span = "none" if math.isnan(low) else f"{amount(low, unit, value)} to {amount(high, unit, value)}"
        rows.append([name, amount(value, unit), span])
    return Document(Table(["metric", "value", "95% interval"], rows))
