"""The list of readers, and handing a file to the first that recognises it."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rrbstats.errors import InputError, listing
from rrbstats.readers.failed_runs import ARCHIVE_NAME
from rrbstats.readers.file import FailedRun, File, NotAResult
from rrbstats.readers.formats import (
    apache_bench,
    benchmark_ips,
    derailed,
    heroku_router,
    hey,
    hyperfine,
    jmeter,
    json_rows,
    k6,
    k6_summary,
    lograge,
    oha,
    own_table,
    process_output,
    psrecord,
    pyperf,
    pytest_benchmark,
    rails_log,
    rrb,
    rsb,
    ruby_bench,
    vegeta,
    work_of_tests,
    wrk,
)
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.reading import has_table, read_csv
from rrbstats.readers.unknown import OF_BENCHMARK_DRIVER, unknown_file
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


SUMMARY, CONSOLE, LOG, ROUTER_LOG = 1, 2, 3, 4
RANKS = (0, SUMMARY, CONSOLE, LOG, ROUTER_LOG)


def _table(preset: Columns) -> Reader:
    """Return the reader of delimited text that has the columns of `preset`."""
    return Reader(preset.tool, partial(has_table, preset), partial(read_csv, preset), preset)


READERS = (
    Reader(None, work_of_tests.recognises, work_of_tests.read),
    Reader("RRB", process_output.recognises, process_output.read),
    # Before RRB, because RSB's files grew out of RRB's and share their keys.
    Reader("RSB", rsb.recognises, rsb.read),
    Reader("RRB", rrb.recognises, rrb.read),
    Reader("ruby-bench", ruby_bench.recognises, ruby_bench.read),
    Reader("hyperfine", hyperfine.recognises, hyperfine.read),
    Reader("pyperf", pyperf.recognises, pyperf.read),
    Reader("pytest-benchmark", pytest_benchmark.recognises, pytest_benchmark.read),
    _table(jmeter.PRESET),
    Reader("k6", k6.recognises_json_lines, k6.read_json_lines),
    _table(k6.PRESET),
    _table(hey.PRESET),
    _table(oha.PRESET),
    Reader("vegeta", vegeta.recognises, vegeta.read),
    Reader("psrecord", psrecord.recognises_plain, psrecord.read_plain),
    _table(psrecord.PRESET),
    _table(own_table.PRESET),
    Reader("k6", k6_summary.recognises, k6_summary.read, rank=SUMMARY),
    Reader("vegeta", vegeta.recognises_report, vegeta.read_report, rank=SUMMARY),
    Reader("oha", oha.recognises_report, oha.read_report, rank=SUMMARY),
    Reader(None, json_rows.recognises, json_rows.read, rank=SUMMARY),
    Reader("benchmark-ips", benchmark_ips.recognises_json, benchmark_ips.read_json, rank=SUMMARY),
    Reader("wrk", wrk.recognises, wrk.read, rank=CONSOLE),
    Reader("ab", apache_bench.recognises, apache_bench.read, rank=CONSOLE),
    Reader("benchmark-ips", benchmark_ips.recognises_text, benchmark_ips.read_text, rank=CONSOLE),
    Reader("Rails", rails_log.recognises, rails_log.read, rank=LOG),
    Reader("lograge", lograge.recognises, lograge.read, rank=LOG),
    Reader("Heroku's router", heroku_router.recognises, heroku_router.read, rank=ROUTER_LOG),
    # After the logs, because derailed's lines are those of Ruby's Benchmark, which an app may also print to its log.
    Reader("derailed", derailed.recognises, derailed.read, rank=CONSOLE),
)
_TOOLS = ", ".join(dict.fromkeys(reader.name for reader in READERS if reader.name))
# Two runs may agree in fewer values than this by chance, as when every request of both failed.
_TELLING_VALUES = 10
_WHITESPACE = b" \t\r\n"


def reader_of(file: File) -> Reader:
    """Return a file's reader. Raises `NotAResult` if it is something else, and `InputError` if it is broken."""
    if not file.named and file.path.name == process_output.FILE_NAME:
        raise NotAResult(process_output.ONLY_WHEN_NAMED)
    if not file.named and ARCHIVE_NAME.search(file.path.name):
        raise NotAResult("an archive; unpack it to read what it holds")
    # benchmark-driver prints benchmark-ips' headings over rates of its own.
    if b" i/s - " in file.head and b" times in " in file.head:
        raise NotAResult(OF_BENCHMARK_DRIVER)
    for reader in READERS:
        if reader.recognises(file):
            return reader
    raise unknown_file(file, _TOOLS)


def read_runs(file: File, reader: Reader) -> list[Run]:
    """Return a file's runs, of which there is at least one, each with its path and fingerprint."""
    if file.window and reader.rank < LOG:
        raise InputError("window: only a log of Rails or lograge can be cut into windows")
    runs = reader.read(file)
    if not runs:
        raise FailedRun(listing(file.missing, most=3)) if file.missing else InputError("it holds no run")
    digest = _digest(file, runs)
    return [
        replace(run, origin=replace(run.origin, path=file.path, fingerprint=f"{digest} {index}"))
        for index, run in enumerate(runs)
    ]


def is_log(file: File) -> bool:
    return any(reader.recognises(file) for reader in READERS if reader.rank >= LOG)


def _digest(file: File, runs: list[Run]) -> str:
    """Return a digest that copies of a file share, even if they are indented or their tables are spelled anew."""
    digest = hashlib.sha256(repr([(run.settings, run.failures, list(run.samples)) for run in runs]).encode())
    samples = [values for run in runs for values in run.samples.values()]
    traces = [run.memory_trace for run in runs if run.memory_trace is not None]
    may_agree_by_chance = runs[0].started is None and sum(map(len, samples)) < _TELLING_VALUES
    if runs[0].is_traffic:  # Two logs may have the same times in whole milliseconds, but not the same text.
        digest.update(file.head.translate(None, _WHITESPACE)[:4096])
    elif file.json is not None or may_agree_by_chance:
        digest.update(file.data.translate(None, _WHITESPACE))
        return digest.hexdigest()
    digest.update(repr([run.started for run in runs]).encode())
    for values in samples + traces:
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()
