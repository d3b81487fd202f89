"""JMeter's results, as CSV with a header. A file is a run."""

import re

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.reading import has_table, read_csv
from rrbstats.runs import Run

PRESET = Columns(
    tool="JMeter",
    required=("elapsed", "success"),
    one_of=("timestamp", "responsecode", "threadname"),
    latency="elapsed",
    unit="ms",
    whole_numbers=True,
    thread="threadname",
    success="success",
    start="timestamp",
    time_unit="ms",
)
XML_IS_NOT_READ = "JMeter's XML is not read; save results as CSV (jmeter.save.saveservice.output_format=csv)"
_RESULT_NAME = re.compile(r"\.jtl(\.gz)?$", re.IGNORECASE)


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)


def is_xml(file: File) -> bool:
    return b"<testResults" in file.head[:1024]


def is_named_like_a_result(file: File) -> bool:
    return bool(_RESULT_NAME.search(file.path.name))
