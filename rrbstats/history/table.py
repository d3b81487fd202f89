"""A table with a row a commit: a column for each benchmark, or one that names the benchmark beside its value."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rrbstats.errors import InputError
from rrbstats.history import names
from rrbstats.history.order import are_numbered, checked_by_git, visits
from rrbstats.history.roles import Roles, failed_rows, roles_of
from rrbstats.history.series import MOST_VALUES, History, Observation, Point, check_size, gathered
from rrbstats.readers.file import File
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.delimited import has_more_cells, read_frame
from rrbstats.readers.tables.header import header_above_numbers
from rrbstats.readers.tables.totals import summary_rows
from rrbstats.runs.ordering import in_order


def read_file(file: File, by: str | None, branch: str | None) -> History:
    if isinstance(file.json, list):
        return read_table(pd.DataFrame(file.json).rename(columns={0: "value"}), by, branch)
    header = header_above_numbers(file)
    if header is None:
        raise InputError("it is not a history: give a folder of runs, a data.js, or a table with a row for each commit")
    if has_more_cells(file.data, header, MOST_VALUES):
        raise _too_large()
    # One row past the limit is enough to refuse the table.
    frame = read_frame(file.data, header, most_rows=MOST_VALUES // len(header.names) + 1)
    return read_table(frame, by, branch, header.columns, [file.path.parent, Path.cwd()])


def read_table(
    frame: pd.DataFrame,
    by: str | None,
    branch: str | None,
    columns: Columns | None = None,
    folders: Sequence[Path] = (),
) -> History:
    """`by` names the column of the points, and `folders` may be in a repository that knows their commits."""
    if frame.size > MOST_VALUES:
        raise _too_large()
    texts = cells.as_texts(frame)
    texts = texts[(texts != "").any(axis="columns") | (len(texts.columns) == 1)]
    if texts.empty:
        raise InputError("the table has no rows")
    texts, on_branch = _of_branch(texts, by, branch)
    roles = roles_of(texts, by)
    naming = list(dict.fromkeys(filter(None, (roles.labels, roles.dates, texts.columns[0]))))
    naming = [name for name in naming if name not in (*roles.measured, *roles.keys)]
    if naming and (totals := summary_rows(texts[naming], texts[roles.measured[0]])).any() and not totals.all():
        texts = texts[~totals].copy()
        roles = roles_of(texts, by)
    for name in roles.statuses:  # A build that fails early is quick.
        texts.loc[failed_rows(texts[name]).to_numpy(), roles.measured] = ""
    if roles.clock and roles.dates:
        texts[roles.dates] += " " + texts[roles.clock]
    texts, of_rows, order = _in_order(texts, roles, may_revisit=by is None or roles.labels == roles.commits)
    firsts: dict[str, Point] = {}
    for point in of_rows:
        firsts.setdefault(point.label, point)
    check_size(len(firsts))
    points, order = checked_by_git(list(firsts.values()), order, folders)
    observations = _observations(texts, of_rows, roles, columns or Columns(decimal="."))
    return History(points, gathered(points, observations), order + on_branch, unused=roles.unused)


def _too_large() -> InputError:
    return InputError(f"it has more cells than the limit of {MOST_VALUES:,}")


def _of_branch(texts: pd.DataFrame, by: str | None, branch: str | None) -> tuple[pd.DataFrame, str]:
    """Return the rows that count, and words that say so if any do not."""
    name = names.first_named(names.BRANCH, (name for name in texts.columns if names.words(name) != names.words(by)))
    # A benchmark may be called "branch", and a "ref" may be a commit or a tag.
    if name is None or (branch is None and texts[name].str.fullmatch(r"v?[\d.,]*|[0-9a-f]{7,}").all()):
        names.chosen_branches([], branch)
        return texts, ""
    chosen = names.chosen_branches(texts[name].unique(), branch)
    rows = texts[name].isin(chosen)
    return texts[rows].drop(columns=name), "" if rows.all() else f", on the branch {max(chosen)}"


def _points(texts: pd.DataFrame, roles: Roles) -> list[Point]:
    """Return each row's point."""
    labels, commits, dates = roles.labels, roles.commits, roles.dates
    if labels is None:
        return [Point(str(place)) for place in range(len(texts))]
    named = texts[labels]
    if dates:
        named = named.where(named != "", texts[dates])
    cells.refuse_any(named, (named == "").to_numpy(), "stands where the row's commit or date should")
    hashes = texts[commits] if commits else [""] * len(texts)
    dated = cells.moments(texts[dates]) if dates else None
    moments: Sequence[float | None] = dated if dated else [None] * len(texts)
    return [Point(label, commit or None, moment) for label, commit, moment in zip(named, hashes, moments, strict=True)]


def _in_order(texts: pd.DataFrame, roles: Roles, may_revisit: bool) -> tuple[pd.DataFrame, list[Point], str]:
    """Return the rows with the earliest first, the point of each, and what ordered them."""
    points, rows = _points(texts, roles), list(range(len(texts)))
    # Unlike hashes, Subversion's revisions have an order.
    has_hashes = roles.commits and not texts[roles.commits].str.fullmatch(r"r\d+|\d{1,6}").all()
    numbered = roles.builds or (None if has_hashes and roles.labels == roles.commits else roles.labels)
    times, order = [0.0] * len(rows), "as given"
    if numbered and are_numbered(titles := list(texts[numbered].unique())):
        places = {title: place for place, title in enumerate(in_order("version", dict.fromkeys(titles)))}
        times, order = (
            [places[title] for title in texts[numbered]],
            "by name" if numbered == roles.labels else f"by {numbered}",
        )
    is_dated = points[0].moment is not None
    if (points[0].moment or 0) > (points[-1].moment or 0):  # Then the rows of one day are backwards too.
        rows.reverse()
    rows.sort(key=lambda row: (points[row].moment or 0, times[row]))
    texts, points = texts.iloc[rows], [points[row] for row in rows]
    if may_revisit and roles.labels != roles.dates:
        series = map(tuple, texts[[*roles.keys, *filter(None, [roles.machines])]].to_numpy())
        if is_dated:
            points = visits(zip(points, series, (point.moment or 0 for point in points), strict=True))
        else:
            points = visits(zip(points, series, (times[row] for row in rows), strict=True), apart=1)
    return texts, points, "by date" if is_dated else order


def _observations(texts: pd.DataFrame, of_rows: list[Point], roles: Roles, how: Columns) -> Iterator[Observation]:
    measured, keys, machines = roles.measured, roles.keys, roles.machines
    units = [key for key in keys if names.words(key) == "unit"]
    named = [key for key in keys if key not in units]
    prefixes = [
        " ".join(f"{key}={cell}" if cell.isdigit() else cell for key, cell in zip(named, row, strict=True))
        for row in texts[named].to_numpy()
    ]
    of_units = [" ".join(row) for row in texts[units].to_numpy()]
    hosts = list(texts[machines]) if machines else [""] * len(texts)
    for heading in measured:
        rows = np.flatnonzero(texts[heading] != "")
        values = cells.numbers(texts[heading].iloc[rows], how).tolist()
        known = {}
        for row, value in zip(rows.tolist(), values, strict=True):
            prefix, unit = kind = prefixes[row], of_units[row]
            if kind not in known:
                name = prefix if prefix and len(measured) == 1 else f"{prefix} {heading}".strip()
                # The unit says most about a value, then its heading, and its benchmark's name least.
                readings = [names.described(name, hint) for hint in (heading, prefix)]
                if unit:
                    readings = [names.in_unit(name, unit)]
                benchmark, size = next((each for each in readings if each[0].higher_is_better is not None), readings[0])
                known[kind] = benchmark._replace(column=heading), size
            benchmark, size = known[kind]
            if value or not names.is_time(benchmark):
                yield Observation(of_rows[row].label, benchmark, hosts[row], value * size)
