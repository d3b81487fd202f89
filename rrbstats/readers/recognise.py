"""The list of readers, and handing a file to the first that recognises it."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rrbstats.errors import InputError, listing
from rrbstats.readers.content import parse_json
from rrbstats.readers.failed_runs import ARCHIVE_NAME
from rrbstats.readers.file import FailedRun, File, NotAResult
from rrbstats.readers.formats import (
    apache_bench,
    benchmark_ips,
    derailed,
    hey,
    hyperfine,
    jmeter,
    json_rows,
    k6,
    k6_summary,
    lograge,
    own_table,
    process_output,
    psrecord,
    pyperf,
    rails_log,
    rrb,
    rsb,
    ruby_bench,
    wrk,
)
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.unknown import NAME_THE_COLUMNS, OF_BENCHMARK_DRIVER, looks_like, may_be_private
from rrbstats.runs import Run


class Reader(NamedTuple):
    """A format. `name` is the tool that writes it; `preset`, a table's columns, lets a data frame be one too.

    A folder often holds one test in several forms: the requests, their summary, the server's log. Of the files
    found in it, only those of the lowest `rank` are read.
    """

    name: str | None
    recognises: Callable[[File], bool]
    read: Callable[[File], list[Run]]
    preset: Columns | None = None
    rank: int = 0


SUMMARY, CONSOLE, LOG = 1, 2, 3
RANKS = (0, SUMMARY, CONSOLE, LOG)


class Outranked(NotAResult):
    """The file is read only if there are no better results."""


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
    Reader("k6", k6_summary.recognises, k6_summary.read, rank=SUMMARY),
    Reader(None, json_rows.recognises, json_rows.read, rank=SUMMARY),
    Reader("benchmark-ips", benchmark_ips.recognises_json, benchmark_ips.read_json, rank=SUMMARY),
    Reader("wrk", wrk.recognises, wrk.read, rank=CONSOLE),
    Reader("ab", apache_bench.recognises, apache_bench.read, rank=CONSOLE),
    Reader("benchmark-ips", benchmark_ips.recognises_text, benchmark_ips.read_text, rank=CONSOLE),
    Reader("Rails", rails_log.recognises, rails_log.read, rank=LOG),
    Reader("lograge", lograge.recognises, lograge.read, rank=LOG),
    # Its lines are those of Ruby's Benchmark, which an app may also print to its log.
    Reader("derailed", derailed.recognises, derailed.read, rank=CONSOLE),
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
    (b'"metrics"', b'"http_req'),
    (b'"name"', b'"ips"'),
    (b'"item"', b'"measured_us"'),
)
# Two runs may agree in fewer values than this by chance, as when every request of both failed.
_TELLING_VALUES = 10


def read_runs(file: File, rank: int) -> list[Run]:
    """Return a file's runs. Raises `NotAResult` if it is something else, and `InputError` if it is broken."""
    if not file.named and file.path.name == process_output.FILE_NAME:
        raise NotAResult(process_output.ONLY_WHEN_NAMED)
    if not file.named and ARCHIVE_NAME.search(file.path.name):
        raise NotAResult("an archive; unpack it to read what it holds")
    # benchmark-driver prints benchmark-ips' headings over rates of its own.
    if b" i/s - " in file.head and b" times in " in file.head:
        raise NotAResult(OF_BENCHMARK_DRIVER)
    reader = next((each for each in READERS if each.recognises(file)), None)
    if reader is None:
        raise _unknown_json(file) if file.may_be_json else _unknown_text(file)
    if reader.rank > rank and not file.named:
        raise Outranked(f"output of {reader.name or 'a tool'}, which is not read beside results with more detail")
    if file.window and reader.rank != LOG:
        raise InputError("window: only a log of Rails or lograge can be cut into windows")
    runs = reader.read(file)
    if not runs and file.left_out:
        raise FailedRun(listing(file.left_out, most=3))
    if not runs:
        raise InputError("it holds no run")
    digest = _digest(file, runs)
    return [
        replace(run, origin=replace(run.origin, path=file.path, fingerprint=f"{digest} {index}"))
        for index, run in enumerate(runs)
    ]


def is_log(file: File) -> bool:
    return any(reader.recognises(file) for reader in READERS if reader.rank == LOG)


def _digest(file: File, runs: list[Run]) -> str:
    """Return a digest that copies of a file share, even if they are indented or their tables are spelled anew."""
    digest = hashlib.sha256()
    is_json = not runs[0].is_traffic and file.json is not None
    for run in runs:
        # A JSON run may take its time from its file's name, which a copy need not share.
        started = run.started if not is_json else None
        digest.update(repr((run.settings, started, run.failures, list(run.samples))).encode())
    if runs[0].is_traffic:  # Two logs may have the same times in whole milliseconds, but not the same text.
        digest.update(file.head.translate(None, b" \t\r\n")[:4096])
    elif is_json or not _are_telling(runs):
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
    if not file.head.strip() and not file.data.strip():
        return InputError("the file is empty")
    look = looks_like(file.head)
    if file.is_json_lines:
        problem = look or f"it looks like JSON Lines. To read it, {NAME_THE_COLUMNS}"
        if wanted := _wanted_column(file):
            problem = f"its first lines of JSON have no key {wanted!r}"
        return InputError(problem) if file.has_json_name else NotAResult(problem)
    if file.json is None:
        try:
            parse_json(file.data)
        except InputError as error:
            is_other_text = look and not file.opens_an_object
            if file.named or file.has_json_name:
                return InputError(look) if is_other_text else error
            if any(all(key in file.head[:4096] for key in keys) for keys in _OPENING_KEYS):
                return FailedRun(str(error))
            return NotAResult("not a result file")
    if rrb.is_named_like_a_run(file):
        return InputError("it is named like a run but has no `settings` and `requests.times`")
    if isinstance(file.json, list) and file.json and isinstance(file.json[0], dict):
        return NotAResult(look or f"it looks like a table in JSON. To read it, {NAME_THE_COLUMNS}")
    return NotAResult(look or f"JSON, but not a result of {_tools()}")


def _unknown_text(file: File) -> InputError:
    if file.named:
        return NotAResult(_why_not_a_table(file))
    if jmeter.is_xml(file) or jmeter.is_named_like_a_result(file):
        return InputError(_why_not_a_table(file))
    return NotAResult(looks_like(file.head) or "not a result file")


def _why_not_a_table(file: File) -> str:
    text = file.head if file.head.strip() else file.data
    if not text.strip():
        return "the file is empty"
    if jmeter.is_xml(file):
        return jmeter.XML_IS_NOT_READ
    first_line = text[:200].decode(errors="replace").strip().partition("\n")[0].strip()
    beginning = "" if may_be_private(file.path, text[:200]) else f"; it begins {first_line!r}"
    if wanted := _wanted_column(file):
        return f"no header line has the column {wanted!r}{beginning}"
    return looks_like(text) or f"not a result of {_tools()}{beginning}. For another table, {NAME_THE_COLUMNS}"


def _wanted_column(file: File) -> str | None:
    return Columns(**file.roles).leading


def _tools() -> str:
    *others, last = dict.fromkeys(reader.name for reader in READERS if reader.name)
    return f"{', '.join(others)} or {last}"
