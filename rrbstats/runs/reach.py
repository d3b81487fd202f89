"""Reach: which of a branch's changed code the workload ran."""

from dataclasses import dataclass, field

from rrbstats.errors import listing
from rrbstats.runs.findings import Finding, finding
from rrbstats.runs.units import count


@dataclass(frozen=True)
class Reach:
    """Changed files, by whether any of their changed code `ran`. `idle` has each file's changed methods that did not.

    `remarks` are sentences on what else was left out.
    """

    ran: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    idle: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def left(self) -> list[str]:
        """The changed files with anything that did not run, new ones included."""
        return [file for file, idle in self.idle.items() if idle or file not in self.ran]

    def followed_by(self, other: "Reach") -> "Reach":
        """Add what a second workload reached."""
        idle = {
            file: [name for name in names if name in other.idle.get(file, names)] for file, names in self.idle.items()
        }
        not_run = [file for file in self.not_run if file not in other.ran]
        return Reach(sorted({*self.ran, *other.ran}), not_run, idle, self.remarks + other.remarks)

    def findings(self) -> list[Finding]:
        if not self.not_run:
            return []
        named = [f"{file} ({listing(self.idle[file], 3)})" if self.idle.get(file) else file for file in self.not_run]
        summary = f"nothing that could be compared runs the changes in {listing(self.not_run, 3)}"
        return [
            finding(
                "not_reached", f"Nothing that works on both sides ran the changes in {listing(named)}.", summary=summary
            )
        ]

    def in_words(self) -> str:
        total = len(self.ran) + len(self.not_run)
        if not total:
            sentences = ["No change to the app's methods or templates needed to run."]
        elif not self.ran:
            sentences = [f"Reached none of {count(total, 'changed file')}."]
        else:
            sentences = [f"Reached {len(self.ran)} of {count(total, 'changed file')}: {listing(self.ran, 5)}."]
        if idle := [name for file in self.ran for name in self.idle.get(file, ())]:
            sentences.append(f"Not run there: {listing(idle, 5)}.")
        return " ".join([*sentences, *self.remarks])
