"""Finding the rows that sum up others, as people add them in a spreadsheet."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Mask, column_name
from rrbstats.readers.tables.sheet import Sheet
from rrbstats.stats import Floats

Statistic = Callable[[Floats], float]

_WORDS: dict[Statistic, str] = {
    np.sum: "(sub)?totals?|sum|summe|gesamt|somme|suma|totale|totaal",
    np.mean: "average|avg|mean|mittelwert|moyenne|promedio|gemiddelde",
    np.median: "median",
    np.min: "min|minimum",
    np.max: "max|maximum",
}
_ANY_WORD = re.compile(rf"\b({'|'.join(_WORDS.values())})\b")
_LONGEST_LABEL = 40
# With fewer, a request may well take as long as those before it together.
_FEWEST_ROWS_OF_A_SUM = 5


def total_rows(sheet: Sheet) -> Mask:
    """A label alone proves nothing, since an endpoint may be called "total": the figure must agree with it."""
    times = sheet.numbers(str(sheet.columns.leading))
    labelled = list(_labelled_rows(sheet))
    # A label that most rows carry is a setting.
    labelled = [(column, rows, statistic) for column, rows, statistic in labelled if rows.mean() <= 0.5]
    plain = np.ones(len(sheet), dtype=bool)
    for _, rows, _ in labelled:
        plain &= ~rows

    totals = np.zeros(len(sheet), dtype=bool)
    for column, rows, statistic in labelled:
        if _sum_up_others(rows, statistic, times, plain):
            totals |= rows
        elif _stand_apart(rows, plain):
            problem = "looks like a summary, but its figure is not that of the other rows; remove or rename it"
            cells.refuse(column, rows, problem)

    remaining = np.flatnonzero(~totals)
    if len(remaining) > 2:
        last = remaining[-1]
        totals[last] = _is_unlabelled_total(sheet.frame.iloc[remaining[-2:]], times[last], times[remaining[:-1]])
    return totals


def _labelled_rows(sheet: Sheet) -> Iterator[tuple[pd.Series, Mask, Statistic]]:
    """Yield the rows of each text such as "Grand Total", in any column or in a data frame's index."""
    columns = [column for name, column in sheet.frame.items() if column_name(name) != sheet.columns.leading]
    if sheet.frame.index.dtype.kind == "O":
        columns.append(sheet.frame.index.to_series(name="index"))
    for column in columns:
        if column.dtype.kind != "O":
            continue
        codes, texts = cells.texts(column)
        rows_of: dict[Statistic, Mask] = {}
        for code, text in enumerate(texts):
            statistic = _statistic_named(text)
            if statistic:
                rows_of.setdefault(statistic, np.zeros(len(texts), dtype=bool))[code] = True
        for statistic, is_named in rows_of.items():
            yield column, is_named[codes], statistic


def _statistic_named(text: str) -> Statistic | None:
    # A path such as /cart/total is no label.
    if len(text) > _LONGEST_LABEL or "/" in text:
        return None
    word = _ANY_WORD.search(text)
    if word is None:
        return None
    return next(statistic for statistic, words in _WORDS.items() if re.fullmatch(words, word[0]))


def _sum_up_others(rows: Mask, statistic: Statistic, times: Floats, plain: Mask) -> bool:
    """Tell whether each of `rows` holds the statistic of all plain rows, or of the stretch of them above it."""
    if plain.sum() < 2:
        return False
    overall = statistic(times[plain])
    begin = 0
    for row in np.flatnonzero(rows).tolist():
        above = times[begin:row][plain[begin:row]]
        is_subtotal = len(above) > 1 and _shows(times[row], statistic(above))
        if not is_subtotal and not _shows(times[row], overall):
            return False
        begin = row + 1
    return True


def _stand_apart(rows: Mask, plain: Mask) -> bool:
    """Requests to an endpoint recur among the others; summaries stand alone, or as a few lines at the foot."""
    at_the_foot = not plain[np.argmax(rows) :].any()
    return bool(rows.sum() == 1 or (at_the_foot and rows.mean() < 0.1))


def _is_unlabelled_total(last_two: pd.DataFrame, time: float, others: Floats) -> bool:
    filled = np.sum([~cells.is_blank(column) for _, column in last_two.items()], axis=0)
    is_bare = filled[1] == 1 < filled[0]
    if is_bare:
        return _shows(time, others.sum()) or _shows(time, others.mean())
    return len(others) >= _FEWEST_ROWS_OF_A_SUM and time > others.max() and _shows(time, others.sum())


def _shows(written: float, exact: float) -> bool:
    """A spreadsheet saves a figure rounded as it is displayed."""
    return bool(abs(written - exact) <= 1e-3 * exact) or any(0 < written == round(exact, n) for n in range(4))
