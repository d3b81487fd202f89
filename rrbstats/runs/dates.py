"""Dates as people write them, in labels and in cells."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from rrbstats.errors import InputError

_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_ZONE = r"(?: ?(?:z|utc|gmt|[+-]\d\d:?\d\d)\b)?"
_DAYS = (
    rf"(?P<year_first>{_YEAR}(?:[-/.]\d\d?[-/.]\d\d?|[01]\d[0-3]\d))",
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}",
    rf"\d\d?[-. ]+{_MONTH}[-., ]+{_YEAR}",
    rf"{_MONTH}[-. ]+(?:\d\d?[-, ]+(?:{_CLOCK} )?)?{_YEAR}",
)
_DATE = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(_DAYS)})(?:[t ,]+{_CLOCK})?{_ZONE}(?![0-9a-su-z])", re.IGNORECASE)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)


class AmbiguousDates(InputError):
    """Nothing says whether the day or the month comes first."""


def moments_of(labels: Sequence[str]) -> list[float] | None:
    """Return the Unix time of the date in each label, or None unless all have one. Without a zone it is UTC."""
    dates = [date for label in labels if (date := _DATE.search(label))]
    if not labels or len(dates) < len(labels):
        return None
    from dateutil import parser

    is_day_first = _is_day_first([date for date in dates if date["first"]])
    parse = partial(parser.parse, default=datetime(2000, 1, 1))  # A month alone stands for its first day.
    try:
        moments = [parse(date[0], dayfirst=is_day_first and bool(date["first"])) for date in dates]
    except (ValueError, OverflowError):
        return None
    return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments]


def date_in(label: str) -> str | None:
    """Return the part of a label that looks like a date."""
    return date[0] if (date := _DATE.search(label)) else None


def differ_only_in_date(labels: Sequence[str]) -> bool:
    """Tell "run 3 May 2026" from a label that merely holds a date, as a Ruby's description does."""
    return len({_DATE.sub("", _WEEKDAY.sub("", label)) for label in labels}) == 1


def _is_day_first(dates: Sequence[re.Match[str]]) -> bool:
    """Only a day can be over 12. With dots between them, the day is first in every country."""
    day_first = any(int(date["first"]) > 12 or date["mark"] == "." for date in dates)
    month_first = any(int(date["second"]) > 12 for date in dates)
    if dates and day_first == month_first:
        raise AmbiguousDates(f"{dates[0][0]!r} may begin with the day or with the month; write dates as 2026-02-01")
    return day_first
