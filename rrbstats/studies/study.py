"""A study: one published comparison, with every kind of evidence on it."""

import html
import os
from functools import cache, cached_property, partial
from pathlib import Path

from matplotlib.axes import Axes

from rrbstats.errors import InputError
from rrbstats.plot.saving import Drawing, save
from rrbstats.readers.loading import load
from rrbstats.report.document import Block, Document, Notes, Paragraph, Printable, Table, as_html
from rrbstats.report.files import write_atomically
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.units import count
from rrbstats.studies import published
from rrbstats.studies.arguments import as_path, named
from rrbstats.studies.catalogue import recorded
from rrbstats.studies.evidence import StudyEvidence, StudyResult, credited, findings_from
from rrbstats.studies.originals import checkout_for, incomplete, original_cohorts, unconfirmed
from rrbstats.studies.schema import Definition
from rrbstats.studies.verifying import Verification, verify


class Study(Printable):
    """A published comparison: its numbers, its original runs, and its replication.

    Open one with `rrbstats.studies.open`. It prints as its source and set-up.

    Parameters
    ----------
    name
        One of `rrbstats.studies.names()`.
    definition
        The contents of its file in data/studies.
    data
        A checkout of the author's rrb_datavis. By default $RRBSTATS_DATA, else where `rrbstats fetch` puts the
        runs.

    Attributes
    ----------
    name
        What `open` and the commands call it.
    definition
        Its `title`, `question` and `finding`, and by name its `figures`, `tables`, `analyses` and `replications`.

    Examples
    --------
    >>> study = rrbstats.studies.open("ruby-2-6-jit")
    >>> study.name, study.definition.author
    ('ruby-2-6-jit', 'Noah Gibbs')
    """

    def __init__(self, name: str, definition: Definition, data: str | os.PathLike[str] | None = None) -> None:
        self.name, self.definition = name, definition
        self._checkout = checkout_for(name, data)

    @property
    def notebook(self) -> str:
        """The file name of its notebook, which `rrbstats notebooks` copies."""
        return f"{self.definition.number:02}-{self.name}.ipynb"

    def document(self) -> Document:
        source = ", ".join(filter(None, [f'"{self.definition.title}"', self.definition.author, self.definition.url]))
        setup = Table(["set-up", ""], list(self.definition.setup.items()), "<<")
        return Document(Paragraph(f"{source} (published)", strong=True), setup)

    def _repr_html_(self) -> str:
        if not self.definition.url:
            return super()._repr_html_()
        link = f'<a href="{html.escape(self.definition.url)}">{as_html(self.definition.title)}</a>'
        _, setup = self.document().blocks
        return f"<p><strong>{link}, {as_html(self.definition.author)} (published)</strong></p>\n{setup.to_html()}"

    def notes(self) -> Document:
        """Return what is uncertain about the post and its data, as a list to print."""
        return Document(Notes([(str(number), note) for number, note in enumerate(self.definition.notes, 1)]))

    def figure(self, name: str, *, ax: Axes | None = None) -> Axes:
        """Redraw a published figure from its numbers.

        It shows the post's numbers as they were printed, without intervals, and credits them at its foot.

        Parameters
        ----------
        name
            One of `definition.figures`.
        ax
            The Axes to draw on; by default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            What was drawn on. Nothing is shown or saved.

        Examples
        --------
        >>> study = rrbstats.studies.open("ruby-2-6-jit")
        >>> print(study.figure("overlay").get_title())
        Ruby 2.5.0 against 2.6 preview 1 without and with JIT:
        full-run overlay
        """
        figure = named(self.definition.figures, name, "this study has no figure")
        drawing = partial(published.draw, self.definition, figure)
        return credited(drawing, f"Evidence: published. Numbers by {self.definition.author}", ax)

    def table(self, name: str) -> Document:
        """Rebuild a published table; derived numbers stand beside their recomputed values.

        Parameters
        ----------
        name
            One of `definition.tables`.

        Returns
        -------
        Document
            The table to print, with any known errata under it.

        Examples
        --------
        >>> study = rrbstats.studies.open("ruby-2-6-jit")
        >>> list(study.table("speedups").blocks[1].header)
        ['what', 'formula', 'printed', 'recomputed', 'agrees']
        """
        table = named(self.definition.tables, name, "this study has no table")
        return published.tabulate(self.definition, table, self.original_runs)

    @cached_property
    def published(self) -> StudyEvidence:
        """Tests on the per-run values that were published. It is false where the post gave only summaries."""
        cohorts = published.cohorts_with_runs(self.definition)
        findings = findings_from(self.definition.analyses, cohorts, "published per-run values", self.definition.author)
        return StudyEvidence(findings, "No per-run values were published, so no test or interval is possible.")

    @cached_property
    def original_runs(self) -> dict[str, Cohort]:
        """The author's raw runs, as cohorts by label. It is empty until `rrbstats fetch` or `data` supplies them."""
        return original_cohorts(self.definition, self._checkout)

    @cached_property
    def original(self) -> StudyEvidence:
        """Tests and plots from the author's raw runs. It is false where those are not on this machine."""
        runs = self.original_runs
        remarks = [*unconfirmed(self.definition, runs), *incomplete(self.definition, runs)]
        return StudyEvidence(
            findings_from(self.definition.analyses, runs, "original runs", self.definition.author),
            self._absence,
            remarks,
        )

    @cached_property
    def replication(self) -> StudyEvidence:
        """Tests and plots from this project's runs, which ask the post's question of other software and hardware."""
        findings: dict[str, StudyResult] = {}
        for name, analysis in self.definition.replications.items():
            findings |= findings_from({name: analysis}, _variants(str(analysis.experiment)), "replication")
        return StudyEvidence(findings, "This study has no replication.")

    def verify(self) -> Verification:
        """Return each published number beside its value from the original runs, which must be on this machine."""
        if not self.original_runs:
            if self.definition.upstream is None:
                raise InputError(f"{self.name}: {self._absence}")
            roots = " and ".join(self.definition.upstream.roots)
            raise InputError(
                f"{self.name}: The author's raw runs are not here. Get them with `rrbstats fetch {self.name}`, "
                f"or set RRBSTATS_DATA. They were sought in {self._checkout}, under {roots}."
            )
        return verify(self.definition, self.original_runs)

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write every figure as PNG and SVG, and every table as Markdown and CSV.

        Parameters
        ----------
        folder
            Where to write. It is made if need be, and files of the same names are replaced.

        Returns
        -------
        list of pathlib.Path
            The files. Each name starts with its evidence: "published", "original" or "replication".

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     files = rrbstats.studies.open("speedup-math").write(folder)
        >>> files[-1].suffix
        '.csv'
        """
        folder = as_path(folder, "folder")
        drawings: dict[str, Drawing] = {
            f"published_{name}": partial(self.figure, name) for name in self.definition.figures
        }
        documents = {f"published_{name}": self.table(name) for name in self.definition.tables}
        exports = {}
        for kind in ("published", "original", "replication"):
            evidence: StudyEvidence = getattr(self, kind)
            for name, finding in evidence.findings.items():
                drawings |= {f"{kind}_{name}_{plot}": drawing for plot, drawing in finding.drawings().items()}
                documents[f"{kind}_{name}_verdicts"] = Document(*_unfolded(finding), Notes(evidence.remarks))
                exports[f"{kind}_{name}_verdicts"] = finding.comparisons.to_csv()
                if finding.analysis.power_law:
                    documents[f"{kind}_{name}_growth"] = finding.growth()
        written = save(drawings, folder, ("png", "svg"))
        for name, document in documents.items():
            markdown = document.to_markdown() + "\n"
            csv = exports.get(name) or _as_csv(document)
            for suffix, content in (("md", markdown), ("csv", csv)):
                written.append(folder / f"{name}.{suffix}")
                write_atomically(written[-1], content)
        return written

    @property
    def _absence(self) -> str:
        """Why the original runs give no finding."""
        if self.definition.upstream is None:
            return "No raw runs of this study are known."
        if self.original_runs:
            return "The author's raw runs that are here make up none of this study's comparisons."
        analyses = self.definition.analyses.values()
        plots = sum(len(analysis.plots) for analysis in analyses)
        added = count(len(analyses), "comparison")
        if plots:
            added += f" and {count(plots, 'plot')}"
        return f"`rrbstats fetch {self.name}` would add {added} here, made from the author's raw runs."


def _unfolded(finding: StudyResult) -> list[Block]:
    """A post's table is never folded away. That of a single candidate has every row."""
    title, *body = finding.document().blocks
    return [title, *(body if len(finding.comparisons) > 1 else finding.comparisons.full().blocks)]


def _as_csv(document: Document) -> str:
    """Return a document's table, each row with its notes, so that no erratum travels unmarked."""
    table = next(block for block in document.blocks if isinstance(block, Table))
    notes = [item for block in document.blocks if isinstance(block, Notes) for item in block.items]
    if not notes:
        return table.to_csv()
    rows = []
    for row in table.rows:
        own_notes = [f"{about}: {note}" for about, note in notes if f"{about}, ".startswith(f"{row[0]}, ")]
        rows.append([*row, " ".join(own_notes)])
    return Table([*table.header, "note"], rows).to_csv()


@cache
def _variants(experiment: str) -> dict[str, Cohort]:
    return load(recorded(experiment)).split("variant")
