"""One ruling on a branch, from the gates on its pages and its tests, and from what those reached."""

import json
from dataclasses import dataclass

from rrbstats.analysis.gate import Status, status_of
from rrbstats.api.gate import Gate
from rrbstats.report import export
from rrbstats.report.document import Block, Document, Notes, Paragraph, Printable
from rrbstats.runs.findings import Finding, as_caveats
from rrbstats.runs.reach import Reach


@dataclass(frozen=True, repr=False)
class BranchRuling(Printable):
    """A pass speaks only for the code that ran. `findings` are further reasons not to pass."""

    limit: float
    pages: Gate | None
    tests: Gate | None
    reach: Reach
    findings: list[Finding]

    @property
    def gates(self) -> list[Gate]:
        """The weightiest first."""
        gates = [each for each in (self.pages, self.tests) if each is not None]
        return sorted(gates, key=lambda each: ("failed", "inconclusive", "passed").index(each.status))

    @property
    def reasons(self) -> list[Finding]:
        every = [*self._own_reasons, *(reason for each in self.gates for reason in each.reasons)]
        return sorted(every, key=lambda each: not each.fails_gate)

    @property
    def status(self) -> Status:
        return status_of(self.reasons)

    def document(self) -> Document:
        return self._joined([each.document() for each in self.gates])

    def full(self) -> Document:
        return self._joined([each.full() for each in self.gates])

    def to_json(self) -> str:
        """`comparison` is that of the pages, or else of the tests. With both, `tests` has the latter."""
        exported = [json.loads(each.to_json()) for each in (self.pages, self.tests) if each is not None]
        return export.as_json(
            {
                "status": self.status,
                "max_regression": self.limit,
                "reasons": list(map(export.finding_record, self.reasons)),
                "more_runs": self.gates[0].more_runs if self.gates and not self._own_reasons else None,
                "reach": {"ran": self.reach.ran, "not_run": self.reach.not_run},
                "comparison": exported[0]["comparison"] if exported else None,
            }
            | ({"tests": exported[1]["comparison"]} if len(exported) > 1 else {})
        )

    def faults(self) -> dict[str, str]:
        """Return each line that makes it fail, as file:line, with what it does."""
        found = {each.source: each.message for each in reversed(self.reasons) if each.fails_gate and each.source}
        if self.pages is not None and self.pages.status == "failed" and self.pages.explanation:
            for breakdown, row in self.pages.explanation.causes:
                found[breakdown.sources[row.name]] = self.pages.explanation.sentence
        return {source: text for source, text in found.items() if source}

    @property
    def _own_reasons(self) -> list[Finding]:
        return [*self.reach.findings(), *self.findings]

    def _joined(self, documents: list[Document]) -> Document:
        first, *others = [each.blocks for each in documents] or [[]]
        headline = first[:1]
        if self.reasons and self.reasons[0] in self._own_reasons:
            headline = [Paragraph(f"{self.status.capitalize()}: {self.reasons[0].summary}.", strong=True)]
        reach: list[Block] = [Paragraph(self.reach.in_words()), Notes(as_caveats(self._own_reasons))]
        blocks: list[Block] = [*headline, *first[1:2], *reach, *first[2:]]
        for other in others:
            blocks += [Paragraph(f"The {'tests' if self.gates[1] is self.tests else 'pages'} by themselves:"), *other]
        return Document(*blocks)
