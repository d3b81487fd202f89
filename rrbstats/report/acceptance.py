"""The line that would accept a failure."""

from collections.abc import Sequence

from rrbstats.report.document import Block, Code, Paragraph
from rrbstats.runs.findings import Finding
from rrbstats.runs.limits import accepting


def acceptance(reasons: Sequence[Finding]) -> list[Block]:
    options = accepting(reasons) if any(each.fails_gate for each in reasons) else ""
    if not options:
        return []
    in_the_file = ", or put it under [limits] in rrbstats.toml" if options.startswith("--limit") else ""
    return [Paragraph(f"If that cost is intended, give this{in_the_file}:"), Code(options)]
