"""Saying what a file that gives no run looks like, and what to export instead."""

import re

from rrbstats.errors import InputError
from rrbstats.readers.content import parse_json
from rrbstats.readers.file import FailedRun, File, NotAResult
from rrbstats.readers.tables.columns import Columns

NAME_THE_COLUMNS = (
    "name its columns: --column latency=NAME --column unit=ms --column status=NAME for a row a request, "
    "--column throughput=NAME for a row a run, or load(..., columns={...})"
)
_OF_RUBY = "For timings, use benchmark-ips, hyperfine or `rrbstats record`"
OF_BENCHMARK_DRIVER = f"it looks like the output of benchmark-driver. {_OF_RUBY}"
_OF_SEMANTIC_LOGGER = (
    "Keep its lines with a payload.status, and use --column latency=duration_ms --column unit=ms "
    "--column status=payload.status"
)
_OF_KAMAL_PROXY = "Use --column latency=duration --column unit=ns --column status=status"
# The first pattern that is found near the beginning of a file says what it is.
_LOOKS = {
    r'\A\s*\{"log":': "a log in Docker's JSON wrapping. Save the output of `docker logs` instead",
    r'"MESSAGE" ?:': "journald's JSON. Save the output of `journalctl -o cat` instead",
    r'"duration_ms":.*"payload":': f"the JSON of Semantic Logger. {_OF_SEMANTIC_LOGGER}",
    r" -- Completed #\w+": "the text of Semantic Logger. Set its format to JSON, or use Rails's own log",
    r'"msg":"Request".*"duration":': f"kamal-proxy's log. {_OF_KAMAL_PROXY}",
    r'"(level|severity)":.*"(Started|Processing|Completed)': "a Rails log as JSON. Use the plain log, or lograge",
    r'Started [A-Z]+ "|Processing by \w': "a Rails log, but no request completes near its beginning. Log at level info",
    r'"[A-Z]+ \S+ HTTP/[\d.]+" \d\d\d ': "a web server's access log. Use the log of Rails or lograge",
    r"heroku\[router\]": "the log of Heroku's router. Use the app's own lines, of Rails or lograge",
    r"http_req_duration\.{3}": "k6's console summary. Use --summary-export FILE or --out csv=FILE",
    r'"http_req_duration"': "a layout of k6 that is not known. Use --summary-export FILE or --out csv=FILE",
    r"Response time histogram:": "the summary of hey or oha. Use hey -o csv, or oha --output-format json",
    r"Latencies +\[": "vegeta's report as text. Use `vegeta encode`, or `vegeta report -type json`",
    r"(?s)\A.{0,20}Result.{0,40}Attack": "vegeta's binary results. Use `vegeta encode`",
    r'"latency":\s*\{\s*"average"': f"autocannon's summary. Collect its figures in a table, and {NAME_THE_COLUMNS}",
    r"Transaction rate:": f"siege's summary. Use its --log, and {NAME_THE_COLUMNS}",
    r"Request Count,Failure Count": f"Locust's statistics. Collect the Aggregated rows, and {NAME_THE_COLUMNS}",
    r"summary [+=] +\d+ in \d\d:": "JMeter's console output. Use the file that -l FILE.jtl writes",
    r"Label,# Samples": "a summary report of JMeter. Use the file that -l FILE.jtl writes",
    r"Time \(mean \S+ \S+\):|\Acommand,mean,|\| Command \| Mean": "a summary of hyperfine. Use --export-json FILE",
    r"Percentage served,Time in ms": "ab's table of percentiles. Save the text that it prints",
    r"user +system +total +real": f"the output of Ruby's Benchmark. {_OF_RUBY}",
    r"Total allocated: |TOTAL +\(pct\) +SAMPLES": f"a profile. {_OF_RUBY}",
    r"(?i)\A\s*<(!doctype html|html)": "a web page. Use the result file from which it was made",
    r"\APK\x03\x04": "a spreadsheet or a zip archive. Save the sheet as CSV, or unpack the archive",
    r"\A(.PNG|%PDF)": "a picture or a PDF. Use the result file from which it was made",
}
# Lines of a log hold parameters and addresses, so they are never quoted.
_OF_A_LOG = re.compile(r'Started [A-Z]|Parameters: |"method"|\b\d{1,3}(\.\d{1,3}){3}\b|[\[=@]')
_NAME_OF_RRB = re.compile(r"(rails_ruby_bench|rsb_[a-z]+)_\d.*\.json(\.gz)?", re.IGNORECASE)
_NAME_OF_JMETER = re.compile(r".*\.jtl(\.gz)?", re.IGNORECASE)
# The JSON of each format has one of these near its beginning, which is left when the file is cut short.
_KEY_OF_A_RESULT = re.compile(
    rb'"(settings|wrk:2|raw_data|RUBY_DESCRIPTION|command|hyperfine_version|benchmarks|http_req\w*|ips|measured_us'
    rb'|latencies|successRate|machine_info)"'
)


def unknown_file(file: File, tools: str) -> InputError:
    """Return the error for a file that no reader recognises. Its class says whether a folder may hold such a file."""
    if b"<testResults" in file.head[:1024] and not file.may_be_json:
        return InputError("JMeter's XML is not read; save results as CSV (jmeter.save.saveservice.output_format=csv)")
    if file.json is not None and _NAME_OF_RRB.fullmatch(file.path.name):
        return InputError("it is named like a run but has no `settings` and `requests.times`")
    damage = _json_error(file)
    is_broken_json = file.has_json_name and (damage or file.is_json_lines)
    if file.named or is_broken_json or _NAME_OF_JMETER.fullmatch(file.path.name):
        return InputError(_description(file, damage, tools))
    if damage and _KEY_OF_A_RESULT.search(file.head[:4096]):
        return FailedRun(damage)
    if file.may_be_json and not damage:
        return NotAResult(_description(file, damage, tools))
    return NotAResult(_looks_like(file.head) or "not a result file")


def _json_error(file: File) -> str | None:
    if file.may_be_json and not file.is_json_lines and file.json is None:
        try:
            parse_json(file.data)
        except InputError as error:
            return str(error)
    return None


def _description(file: File, damage: str | None, tools: str) -> str:
    look, wanted = _looks_like(file.head), Columns(**file.roles).leading
    if not file.head.strip() and not file.data.strip():
        return "the file is empty"
    if damage:
        return look if look and not file.opens_an_object else damage
    if file.is_json_lines and wanted:
        return f"its first lines of JSON have no key {wanted!r}"
    if file.is_json_lines or (isinstance(file.json, list) and file.json and isinstance(file.json[0], dict)):
        kind = "JSON Lines" if file.is_json_lines else "a table in JSON"
        return look or f"it looks like {kind}. To read it, {NAME_THE_COLUMNS}"
    if file.may_be_json:
        return look or f"JSON, but not a result of a known tool ({tools})"
    if wanted:
        return f"no header line has the column {wanted!r}{_beginning(file)}"
    return look or f"not a result of a known tool ({tools}){_beginning(file)}. For another table, {NAME_THE_COLUMNS}"


def _looks_like(head: bytes) -> str | None:
    # Some patterns take quadratic time in the length of a line.
    text = "\n".join(line[:1000] for line in head.decode(errors="replace").split("\n"))
    return next((f"it looks like {look}" for pattern, look in _LOOKS.items() if re.search(pattern, text)), None)


def _beginning(file: File) -> str:
    """Return a clause that quotes the file's first line, unless the file may be a log."""
    text = file.head[:200].decode(errors="replace")
    first_line = text.strip().partition("\n")[0].strip()
    return "" if ".log" in file.path.name.lower() or _OF_A_LOG.search(text) else f"; it begins {first_line!r}"
