"""Reading the rows below a table's header into a data frame."""

import io
import re
import warnings

import pandas as pd

from rrbstats.errors import InputError
from rrbstats.readers.content import HEAD_BYTES, refuse_nul_bytes
from rrbstats.readers.tables.columns import column_name
from rrbstats.readers.tables.header import Header

MOST_COLUMNS = 1000
MOST_ABSENT_CELLS = 10_000_000
_THOUSANDS_POINT = re.compile(rb"\.\d{3}(?!\d)")
_FLAGS = ("true", "True", "TRUE", "false", "False", "FALSE")


def read_frame(data: bytes, header: Header, most_rows: int | None = None) -> pd.DataFrame:
    """Return the rows below `header`, indexed by their line in `data`. Reading stops after `most_rows`."""
    # Decoding can make the text up to three times as long as the head in which the header was found.
    offset = sum(map(len, data[: 3 * HEAD_BYTES].splitlines(keepends=True)[: header.line]))
    _check_size(data, header, offset)
    refuse_nul_bytes(data)  # pandas would end the cell there and read a shorter number.
    _check_last_line(data, header)
    frame = _parse(data, header, offset, most_rows)
    for place, column in frame.items():
        if header.columns.has_settings and _holds_flags(column):
            frame[place] = column.str.lower() == "true"
    return frame.set_axis(header.names, axis="columns").set_axis(frame.index + header.line + 1)


def has_more_cells(data: bytes, header: Header, most: int) -> bool:
    """Tell by its separators that a table is too large, since parsing it would take long."""
    width, separator = len(header.names), header.separator.encode()
    allowed = (most // width + header.line) * (width - 1)
    return data.count(separator) > allowed and b"".join(data.split(b'"')[::2]).count(separator) > allowed


def _parse(data: bytes, header: Header, offset: int, most_rows: int | None) -> pd.DataFrame:
    buffer = io.BytesIO(data)
    buffer.seek(offset)
    has_padded_quotes = b' "' in data[:HEAD_BYTES]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                buffer,
                sep=header.separator,
                header=None,
                names=range(len(header.names)),
                nrows=most_rows,
                index_col=False,
                dtype=_text_types(data, header),
                skip_blank_lines=False,
                skipinitialspace=has_padded_quotes,
                keep_default_na=False,
                na_values=[""],
            )
    except pd.errors.ParserWarning as error:
        raise InputError(f"line {header.line + 1}: more cells than the header has columns") from error
    except (ValueError, OverflowError) as error:
        problem = str(error).rpartition("C error: ")[2].strip()
        # pandas counts lines from below the header.
        problem = re.sub(r"(?<=line )\d+", lambda number: str(int(number[0]) + header.line), problem)
        raise InputError(f"not a regular table: {problem}") from error


def _text_types(data: bytes, header: Header) -> dict[int, str]:
    """Return, by their place, the types of the columns that pandas must not take for numbers."""
    columns = header.columns
    # Where the decimal mark is or may be a comma, the point in 1.234 may separate thousands.
    numbers_in_doubt = columns.decimal == "," or (columns.semicolons and _THOUSANDS_POINT.search(data))
    labels = {columns.thread} - set(columns.run) if columns.has_settings else {columns.thread, columns.endpoint}
    types = {}
    for place, name in enumerate(header.names):
        if column_name(name) in columns.numbers:
            if numbers_in_doubt:
                types[place] = "object"
        elif column_name(name) in labels:
            types[place] = "category"
        elif columns.has_settings:  # It may be a setting: 3.10 must not join 3.1, nor 0012 become 12.
            types[place] = "object"
    return types


def _holds_flags(column: pd.Series) -> bool:
    """A setting that a spreadsheet has turned from true to TRUE is still the same."""
    return column.dtype == object and not column.empty and all(cell in _FLAGS for cell in column)


def _check_size(data: bytes, header: Header, offset: int) -> None:
    if len(header.names) > MOST_COLUMNS:
        raise InputError(f"more columns than the limit of {MOST_COLUMNS}")
    # A cell takes a byte at least, but pandas also makes room for each that a short or blank line leaves out.
    line_end = data[offset - 1]
    cells = data.count(line_end) * len(header.names)
    if offset < len(data) and cells > len(data) + MOST_ABSENT_CELLS:
        raise InputError(f"its blank and short lines lack more cells than the limit of {MOST_ABSENT_CELLS:,}")


def _check_last_line(data: bytes, header: Header) -> None:
    lines = data[-HEAD_BYTES:].splitlines()
    if len(lines) < 2 or data.endswith((b"\n", b"\r")):
        return
    before, last = lines[-2:]
    separator = header.separator.encode()
    is_blank = not last.strip(separator + b" ")
    has_quotes = b'"' in before + last  # They may hide separators.
    if last.count(separator) < before.count(separator) and not is_blank and not has_quotes:
        raise InputError("its last line lacks cells, so the file looks cut short")
