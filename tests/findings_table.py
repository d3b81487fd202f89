"""The tables of docs/reference/findings.md, from rrbstats/runs/findings.toml. `make docs` stores them."""

import re
from itertools import groupby
from pathlib import Path

from rrbstats.runs.findings import codes

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "findings.md"
GENERATED = re.compile(r"(?<=<!-- Written by `make docs`\. -->\n).*(?=<!-- End of the tables\. -->)", re.DOTALL)


def with_tables(page):
    lines = []
    for subject, entries in groupby(codes().items(), key=lambda entry: entry[1].subject):
        lines += ["", f"### {subject}", "", "| Code | Effects | Found when |", "|---|---|---|"]
        for name, code in entries:
            lines.append(f"| `{name}` | {', '.join(code.effects).replace('_', ' ')} | {code.when} |")
    return GENERATED.sub(lambda _: "\n".join(lines) + "\n\n", page)
