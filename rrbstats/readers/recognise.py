"""The list of readers, and handing a file to the first that recognises it."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rrbstats.errors import InputError, listing
from rrbstats.readers.content import parse_json
from rrbstats.readers.file import File, LostResult, NotAResult
from rrbstats.readers.formats import (
    hey,
    hyperfine,
    jmeter,
    k6,
    own_table,
    process_output,
    psrecord,
    pyperf,
    rrb,
    rsb,
    ruby_bench,
)
from rrbstats.readers.lost import ARCHIVE_NAME
from rrbstats.readers.tables.columns import Columns
from rrbstats.runs import Run


class Reader(NamedTuple):
    """A format. `name` is the tool that writes it; `preset`, a table's columns, lets a data frame be one too."""

    name: str | None
    recognises: Callable[[File], bool]
    read: Callable[[File], list[Run]]
    preset: Columns | None = None


READERS = (
    Reader("RRB", process_output.recognises, process_output.read),
    Reader("RRB", rrb.recognises, rrb.read),
    Reader("RSB", rsb.recognises, rsb.read),
    Reader("ruby-bench", ruby_bench.recognises, ruby_bench.read),
    Reader("hyperfine", hyperfine.recognises, hyperfine.read),
    Reader("pyperf", pyperf.recognises, pyperf.read),
    Reader("JMeter", jmeter.recognises, jmeter.read, jmeter.PRESET),
    Reader("k6", k6.recognises_json_lines, k6.read_json_lines),
    Reader("k6", k6.recognises, k6.read, k6.PRESET),
    Reader("hey", hey.recognises, hey.read, hey.PRESET),
    Reader("psrecord", psrecord.recognises_plain, psrecord.read_plain),
    Reader("psrecord", psrecord.recognises, psrecord.read, psrecord.PRESET),
    Reader(None, own_table.recognises, own_table.read, own_table.PRESET),
)
# Keys that stand together near the beginning of a format's JSON.
_OPENING_KEYS = (
    (b'"settings"', b'"environment"'),
    (b'"settings"', b'"worker_iterations"'),
    (b'"wrk:2"',),
    (b'"metadata"', b'"raw_data"'),
    (b'"RUBY_DESCRIPTION"', b'"bench"'),
    (b'"results"', b'"command"'),
    (b'"hyperfine_version"',),
    (b'"benchmarks"', b'"runs"'),
)
# Two runs may agree in fewer values than this by chance, as when every request of both failed.
_TELLING_VALUES = 10


def read_runs(file: File) -> list[Run]:
    """Return a file's runs. Raises `NotAResult` if it is something else, and `InputError` if it is broken."""
    if not file.named and file.path.name == process_output.FILE_NAME:
        raise NotAResult(process_output.ONLY_WHEN_NAMED)
    if not file.named and ARCHIVE_NAME.search(file.path.name):
        raise NotAResult("an archive; unpack it to read what it holds")
    reader = next((each for each in READERS if each.recognises(file)), None)
    if reader is None:
        is_json = file.opens_an_object or file.has_json_name
        raise _unknown_json(file) if is_json else _unknown_text(file)
    runs = reader.read(file)
    if not runs and file.left_out:
        raise LostResult(listing(file.left_out, most=3))
    if not runs:
        raise InputError("it holds no run")
    digest = _digest(file, runs)
    return [replace(run, path=file.path, fingerprint=f"{digest} {index}") for index, run in enumerate(runs)]


def _digest(file: File, runs: list[Run]) -> str:
    """A copy is still a copy when it is indented, or its table is spelled, differently."""
    digest = hashlib.sha256()
    for run in runs:
        # A JSON run may take its time from its file's name, which a copy need not share.
        started = run.started if file.json is None else None
        digest.update(repr((run.settings, started, run.failures, list(run.samples))).encode())
    if file.json is not None or not _are_telling(runs):
        digest.update(file.data.translate(None, b" \t\r\n"))
        return digest.hexdigest()
    for run in runs:
        for values in (*run.samples.values(), run.memory_trace):
            if values is not None:
                digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _are_telling(runs: list[Run]) -> bool:
    """Tell whether only a copy would give the same runs."""
    if runs[0].started is not None:
        return True
    return sum(len(values) for run in runs for values in run.samples.values()) >= _TELLING_VALUES


def _unknown_json(file: File) -> InputError:
    if not file.data.strip():
        return InputError("the file is empty")
    if file.json is None:
        try:
            parse_json(file.data)
        except InputError as error:
            if file.named or file.has_json_name:
                return error
            if _opens_like_a_result(file):
                return LostResult(str(error))
            return NotAResult("not a result file")
    if rrb.is_named_like_a_run(file):
        return InputError("it is named like a run but has no `settings` and `requests.times`")
    return NotAResult(f"JSON, but not a result of {_tools()}")


def _opens_like_a_result(file: File) -> bool:
    opening = file.head[:4096]
    return any(all(key in opening for key in keys) for keys in _OPENING_KEYS)


def _unknown_text(file: File) -> InputError:
    if file.named:
        return NotAResult(_why_not_a_table(file, file.data))
    if jmeter.is_xml(file) or jmeter.is_named_like_a_result(file):
        return InputError(_why_not_a_table(file, file.head))
    return NotAResult("not a result file")


def _why_not_a_table(file: File, text: bytes) -> str:
    if not text.strip():
        return "the file is empty"
    if jmeter.is_xml(file):
        return jmeter.XML_IS_NOT_READ
    beginning = text[:200].decode(errors="replace").strip()
    first_line = beginning.partition("\n")[0].strip()
    if "latency" in file.roles:
        return f"no header line has the column {file.roles['latency']!r}; it begins {first_line!r}"
    return (
        f"not a result of {_tools()}; it begins {first_line!r}. For another table, name its columns: "
        "--column latency=NAME --column unit=ms, or load(..., columns={...})"
    )


def _tools() -> str:
    *others, last = dict.fromkeys(reader.name for reader in READERS if reader.name)
    return f"{', '.join(others)} or {last}"
