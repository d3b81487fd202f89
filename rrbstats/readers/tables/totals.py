"""A row is a total if its figure is the sum, mean, median, least or most of the rows above, as its label claims."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Mask
from rrbstats.readers.tables.sheet import Sheet
from rrbstats.stats import Floats

# Each group is named after numpy's function. A path such as /cart/total is no label.
_LABEL = re.compile(
    r"(?=[^/]{1,40}\Z).*?\b((?P<sum>(sub)?totals?|sum|summe|gesamt|somme|suma|totale|totaal)|(?P<median>median)"
    r"|(?P<mean>average|avg|mean|mittelwert|durchschnitt|média|moyenne|promedio|gemiddelde)|(?P<min>min(imum)?)|(?P<max>max(imum)?))\b"
)
# With fewer, a request may well take as long as those before it together.
_FEWEST_ROWS_OF_A_SUM = 5


def total_rows(sheet: Sheet) -> Mask:
    figures = sheet.numbers(str(sheet.columns.leading))
    columns = [column for _, column in sheet.frame.items()] + [sheet.frame.index.to_series(name="index")]
    labels = [(column, _claims(column)) for column in columns if column.dtype.kind == "O"]
    claims = [(column, named == name, name) for column, named in labels for name in _LABEL.groupindex]
    # A label that most rows carry is a setting.
    claims = [(column, rows, name) for column, rows, name in claims if 0 < rows.mean() <= 0.5]
    totals = np.zeros(len(sheet), dtype=bool)
    plain = ~np.any([totals, *(rows for _, rows, _ in claims)], axis=0)

    for column, rows, name in claims:
        if _agree(np.flatnonzero(rows), name, figures, plain):
            totals |= rows
        # An endpoint that is called "total" recurs among the other rows.
        elif rows.sum() == 1 or (rows.mean() < 0.1 and not plain[np.argmax(rows) :].any()):
            problem = "looks like a summary, but its figure is not that of the other rows; remove or rename it"
            cells.refuse_any(column, rows, problem)

    # The last row needs no label to claim the sum; or the mean, if it holds nothing but its figure.
    rest = np.flatnonzero(~totals)
    if len(rest) > 2:
        figure, above = figures[rest[-1]], figures[rest[:-1]]
        filled = np.sum([~cells.is_blank(column) for _, column in sheet.frame.iloc[rest[-2:]].items()], axis=0)
        is_bare = filled[1] == 1 < filled[0]
        may_be_sum = is_bare or (len(above) >= _FEWEST_ROWS_OF_A_SUM and figure > above.max())
        totals[rest[-1]] = (may_be_sum and _shows(figure, above.sum())) or (is_bare and _shows(figure, above.mean()))
    return totals


def summary_rows(labels: pd.DataFrame, values: pd.Series) -> Mask:
    """Return the totals of a table whose rows are named by `labels`, such as a build and a date. All cells are text."""
    figures = pd.to_numeric(values.str.replace(",", "."), errors="coerce").to_numpy(float)
    has_digit = np.array([bool(re.search(r"\d", "".join(row))) for row in labels.to_numpy()], dtype=bool)
    is_numbered = has_digit.mean() > 0.5
    totals, claimed = np.zeros((2, len(labels)), dtype=bool)
    for _, column in labels.items():
        is_prose = column.str.contains(r"[^\W\d]{2} +\S").mean() > 0.5  # A commit may well "raise max threads".
        for row in np.flatnonzero(_claims(column) != ""):
            label = _LABEL.match(text := column.iloc[row].casefold())
            claimed[row] = True
            # Among builds or dates, the word is enough.
            totals[row] |= bool(label and label[1] == text) or (is_numbered and not has_digit[row] and not is_prose)
    # Any other row that is unlike the rest, whatever its language, must show its statistic.
    unlike = claimed | (~has_digit & is_numbered)
    plain = figures[~unlike & np.isfinite(figures)]
    if len(plain) > 1:
        statistics = [getattr(np, name)(plain) for name in _LABEL.groupindex]
        for row in np.flatnonzero(unlike):
            totals[row] |= any(_shows(figures[row], each) for each in statistics)
    # Other statistics, such as a spread, may follow a total at the foot.
    if is_numbered:
        foot = np.flatnonzero(has_digit)[-1] + 1
        totals[foot:] = np.logical_or.accumulate(totals[foot:])
    return totals


def _claims(column: pd.Series) -> NDArray[np.str_]:
    """Return the statistic that each cell names, or ""."""
    codes, texts = cells.texts(column)
    names = [next(filter(label.group, _LABEL.groupindex)) if label else "" for label in map(_LABEL.match, texts)]
    return np.array(names)[codes]


def _agree(rows: NDArray[np.intp], name: str, figures: Floats, plain: Mask) -> bool:
    """Tell whether each row holds the statistic of all plain rows, or of those since the last such row."""
    statistic = getattr(np, name)
    overall = statistic(figures[plain]) if plain.sum() > 1 else None
    for begin, row in zip([0, *rows], rows, strict=False):
        above = figures[begin:row][plain[begin:row]]
        is_subtotal = len(above) > 1 and _shows(figures[row], statistic(above))
        if not is_subtotal and (overall is None or not _shows(figures[row], overall)):
            return False
    return True


def _shows(written: float, exact: float) -> bool:
    """A spreadsheet saves a figure rounded as it is displayed."""
    return bool(abs(written - exact) <= 1e-3 * exact) or any(0 < written == round(exact, n) for n in range(4))
