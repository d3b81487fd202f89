"""The one exception that a user's mistake raises, and help in wording it."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something is wrong with a file, a selection or an option; the message says what and where.

    It is a kind of `ValueError`, and the only exception that bad input raises.

    Examples
    --------
    >>> try:
    ...     rrbstats.load("no-such-folder")
    ... except rrbstats.InputError as error:
    ...     print(error)
    no-such-folder: no such file or folder
    """


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Return the end of an error message: the nearest known name, then the others."""
    names = list(known)
    nearest = difflib.get_close_matches(wrong, names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Known: {listing(names) or 'none'}."


def listing(items: Iterable[object], most: int = 30) -> str:
    """Join items with commas, and count those beyond the first `most`."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
