"""Saying what a file that gives no run looks like, and what to export instead."""

import re
from pathlib import Path

NAME_THE_COLUMNS = (
    "name its columns: --column latency=NAME --column unit=ms for a row a request, --column throughput=NAME for a "
    "row a run, or load(..., columns={...})"
)
_OF_RUBY = "For timings, use benchmark-ips, hyperfine or `rrbstats record`"
OF_BENCHMARK_DRIVER = f"it looks like the output of benchmark-driver. {_OF_RUBY}"
_OF_SEMANTIC_LOGGER = (
    "Keep its lines with a payload.status, and use --column latency=duration_ms --column unit=ms "
    "--column status=payload.status"
)
# The first pattern that is found near the beginning of a file says what it is.
_LOOKS = {
    r'\A\s*\{"log":': "a log in Docker's JSON wrapping. Save the output of `docker logs` instead",
    r'"MESSAGE" ?:': "journald's JSON. Save the output of `journalctl -o cat` instead",
    r'"duration_ms":.*"payload":': f"the JSON of Semantic Logger. {_OF_SEMANTIC_LOGGER}",
    r" -- Completed #\w+": "the text of Semantic Logger. Set its format to JSON, or use Rails's own log",
    r'"msg":"Request".*"duration":': "kamal-proxy's log. Use --column latency=duration --column unit=ns",
    r'"(level|severity)":.*"(Started|Processing|Completed)': "a Rails log as JSON. Use the plain log, or lograge",
    r'Started [A-Z]+ "|Processing by \w': "a Rails log, but no request completes near its beginning. Log at level info",
    r'"[A-Z]+ \S+ HTTP/[\d.]+" \d\d\d ': "a web server's access log. Use the log of Rails or lograge",
    r"heroku\[router\]": "the log of Heroku's router. Use the app's own lines, of Rails or lograge",
    r"http_req_duration\.{3}": "k6's console summary. Use --summary-export FILE or --out csv=FILE",
    r'"http_req_duration"': "a layout of k6 that is not known. Use --summary-export FILE or --out csv=FILE",
    r"Response time histogram:": "the summary of hey or oha. Use hey -o csv",
    r'"latencyPercentiles"': "oha's JSON summary. Use --output-format csv, and --column latency=request-duration",
    r'"latencies":\s*\{|Latencies +\[': "vegeta's report. Use `vegeta encode`, and --column latency=latency, unit=ns",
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
_OF_A_LOG = re.compile(r'Started [A-Z]|Parameters: |"method"|\b\d{1,3}(\.\d{1,3}){3}\b|[\[=@]')


def looks_like(head: bytes) -> str | None:
    # Some patterns take quadratic time in the length of a line.
    text = "\n".join(line[:1000] for line in head.decode(errors="replace").split("\n"))
    for pattern, description in _LOOKS.items():
        if re.search(pattern, text):
            return f"it looks like {description}"
    return None


def may_be_private(path: Path, head: bytes) -> bool:
    """Tell whether a file may be a log, whose lines hold parameters and addresses, and are never quoted."""
    return ".log" in path.name.lower() or bool(_OF_A_LOG.search(head.decode(errors="replace")))
