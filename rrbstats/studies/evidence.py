"""Runs that bear on a study, from one source, and the analyses that they allow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from matplotlib.axes import Axes

from rrbstats import plot
from rrbstats.analysis.ranking import rank
from rrbstats.api.compare import compare_all
from rrbstats.api.results import Comparisons
from rrbstats.errors import InputError
from rrbstats.plot.captions import as_title, make_room
from rrbstats.plot.gallery import change_drawings, cohort_drawings
from rrbstats.plot.saving import Drawing
from rrbstats.report import ranking
from rrbstats.report.document import Document, Notes, Paragraph, Printable, Table
from rrbstats.runs import Caveat
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.quantities import MEMORY, THREAD
from rrbstats.runs.units import count
from rrbstats.speedups import growth_exponent
from rrbstats.stats.intervals import Estimate
from rrbstats.studies.arguments import named
from rrbstats.studies.schema import Analysis


def credited(drawing: Drawing, credit: str, ax: Axes | None = None) -> Axes:
    """Draw, and say at the foot of the figure which evidence it shows."""
    drawn = drawing(ax=ax)
    drawn.figure.supxlabel(credit, x=0.99, ha="right", fontsize=7.5, alpha=0.7)
    make_room(drawn)
    return drawn


def _draw_each(drawings: Sequence[Drawing], ax: Axes | Iterable[Axes] | None) -> Axes | list[Axes]:
    places: list[Axes | None]
    if ax is None:
        places = [None] * len(drawings)
    elif isinstance(ax, Iterable):
        places = list(np.ravel(np.array(list(ax), dtype=object)))
    else:
        places = [ax]
    if len(places) != len(drawings):
        raise InputError(f"ax: {len(places)} given for {count(len(drawings), 'plot')}; give one Axes for each")
    drawn = [drawing(ax=place) for drawing, place in zip(drawings, places, strict=True)]
    return drawn[0] if len(drawn) == 1 else drawn


@dataclass(frozen=True, repr=False)
class StudyResult(Printable):
    """One analysis of one kind of evidence. It prints as its verdicts.

    Attributes
    ----------
    analysis
        What the study asks: its `title`, deciding `metric`, `plots`, and any setting that it is run `against`.
    cohorts
        The runs by label, the baseline first.
    credit
        What its figures add about whose values they show.
    kind
        Where they come from: "published per-run values", "original runs" or "replication".

    Examples
    --------
    >>> finding = rrbstats.studies.open("ruby-2-6-jit").replication["jit"]
    >>> finding.kind, finding.analysis.metric
    ('replication', 'throughput')
    """

    analysis: Analysis
    cohorts: dict[str, Cohort]
    kind: str
    credit: str = ""

    @cached_property
    def comparisons(self) -> Comparisons:
        """Each candidate against the baseline, by the analysis's metric, and at the largest value of any setting."""
        return self.compare(self.analysis.metric)

    def compare(self, metric: str) -> Comparisons:
        """Compare each candidate with the baseline, by any metric.

        Parameters
        ----------
        metric
            Such as "throughput", "memory" or "request_p99".

        Returns
        -------
        Comparisons
            What `compare_all` returns: a comparison for each candidate's label.

        Examples
        --------
        >>> finding = rrbstats.studies.open("ruby-2-6-jit").replication["jit"]
        >>> finding.compare("request_p50")["YJIT"].deciding.name
        'request_p50'
        """
        return compare_all(self._compared, next(iter(self.cohorts)), metric=metric)

    def verdicts(self, metric: str) -> Document:
        """Return one line a candidate for another metric than the deciding one.

        Parameters
        ----------
        metric
            Such as "throughput", "memory" or "request_p99".

        Returns
        -------
        Document
            The overview of `compare(metric)` to print, without its caveats.

        Examples
        --------
        >>> finding = rrbstats.studies.open("ruby-2-6-jit").replication["jit"]
        >>> finding.verdicts("request_p50").blocks[0].text
        'Redmine on Ruby 3.1.2 by JIT (replication)'
        """
        return Document(self._title, *ranking.overview(rank(self.compare(metric).comparisons)))

    def document(self) -> Document:
        results = self.comparisons
        body = results.overview() if len(results) > 1 else results.document()
        return Document(self._title, *body.blocks)

    def growth(self) -> Document:
        """Return a table of how the metric grows with the analysis's `against` setting: 1 is linear, 2 quadratic."""
        key = self.analysis.against
        if key is None:
            raise InputError("this analysis runs through no setting, so it has no growth to fit")
        metric = metric_named(self.analysis.metric)
        rows = []
        for label, cohort in self.cohorts.items():
            rounds = [_points(runs, key, metric) for runs in cohort.split("round").values()]
            rows.append([label, *_exponent_cells(rounds)])
            rows.append([label, *_exponent_cells([points[-2:] for points in rounds])])
        title = Paragraph(f"How {metric.noun} grows with {key}: 1 is linear, 2 quadratic ({self.kind})", strong=True)
        return Document(title, Table(["cohort", key, "exponent", "95% interval"], rows))

    def drawings(self) -> dict[str, Drawing]:
        """Return the study's plots that these runs can fill: by name, a function that takes `ax=` and draws."""
        results = self.comparisons.comparisons
        possible = cohort_drawings(self._compared) | change_drawings(results)
        if all(MEMORY.name in result for result in results):
            possible |= change_drawings(results, MEMORY.name)
        every = [run for cohort in self._compared.values() for run in cohort]
        if "request_cdf" in possible:
            possible["thread_bars"] = partial(plot.percentile_bars, self._compared, THREAD.name)
            possible["warmup"] = partial(plot.warmup, self._compared)
        if any(run.memory_trace is not None for run in every):
            possible["memory_over_time"] = partial(plot.memory, self._compared)
        possible["grid"] = partial(plot.grid, results)
        possible["tradeoff"] = partial(plot.tradeoff, results)
        analysis = self.analysis
        if analysis.against:
            possible["by_setting"] = partial(
                plot.by_setting, self.cohorts, analysis.against, analysis.metric, log=analysis.power_law
            )
        return {name: partial(self._draw, possible[name]) for name in analysis.plots if name in possible}

    def plot(self, *names: str, ax: Axes | Iterable[Axes] | None = None) -> Axes | list[Axes]:
        """Draw the plots named, or all of them, each titled with the comparison.

        Parameters
        ----------
        *names
            Keys of `drawings()`. `rrbstats.plot` explains the marks of each.
        ax
            The Axes to draw on, one for each plot; by default, each gets a new figure.

        Returns
        -------
        matplotlib.axes.Axes or list of them
            What was drawn on: a list unless there is exactly one plot.

        Examples
        --------
        >>> finding = rrbstats.studies.open("ruby-2-6-jit").replication["jit"]
        >>> ax = finding.plot("throughput")
        """
        drawings = self.drawings()
        return _draw_each([named(drawings, name, "this analysis has no plot") for name in names or drawings], ax)

    def _draw(self, drawing: Drawing, ax: Axes | None = None) -> Axes:
        ax = credited(drawing, f"Evidence: {self.kind}{self.credit}", ax)
        # Both parts are wrapped already, and matplotlib's own wrapping of a tall title can collapse the layout.
        ax.set_title(f"{as_title(self.analysis.title, ax)}\n{ax.get_title()}", wrap=False)
        return ax

    @property
    def _title(self) -> Paragraph:
        return Paragraph(f"{self.analysis.title} ({self.kind})", strong=True)

    @cached_property
    def _compared(self) -> dict[str, Cohort]:
        """The cohorts, each at the largest value of the setting if they run through one."""
        compared = {}
        for label, cohort in self.cohorts.items():
            if self.analysis.against:
                *_, cohort = cohort.split(self.analysis.against).values()
            compared[label] = replace(cohort, label=label, place=None)
        return compared


def _points(runs: Cohort, key: str, metric: Metric) -> list[tuple[float, float]]:
    return sorted((float(str(run.keys[key])), run.value(metric)) for run in runs)


def _exponent_cells(rounds: list[list[tuple[float, float]]]) -> list[str]:
    """Return the range of sizes, the mean exponent and its interval, from each round's (size, value) points."""
    exponents = []
    for points in rounds:
        sizes, values = zip(*points, strict=True)
        exponents.append(growth_exponent(sizes, values))
    fit = Estimate.mean_of(np.array(exponents))
    low, high = fit.interval(0.95)
    first_sizes = [size for size, _ in rounds[0]]
    return [f"{first_sizes[0]:,.0f} to {first_sizes[-1]:,.0f}", f"{fit.value:.2f}", f"{low:.2f} to {high:.2f}"]


@dataclass(frozen=True, repr=False)
class StudyEvidence(Printable):
    """A study's findings from one source, by name. It prints them all, or says why there are none.

    Index it by name for a `StudyResult`. It is false when it has none.

    Attributes
    ----------
    findings
        Each `StudyResult`, by the name of its analysis.
    absence
        What it prints when there are none.
    remarks
        Caveats about the runs as a whole, such as that they are not all those of the post.

    Examples
    --------
    >>> evidence = rrbstats.studies.open("require-scaling").replication
    >>> list(evidence.findings)
    ['files']
    """

    findings: dict[str, StudyResult]
    absence: str
    remarks: Sequence[Caveat] = ()

    def __bool__(self) -> bool:
        return bool(self.findings)

    def __getitem__(self, name: str) -> StudyResult:
        if not self.findings:
            raise InputError(f"no analysis {name!r}. {self.absence}")
        return named(self.findings, name, "no analysis")

    def document(self) -> Document:
        blocks = [block for finding in self.findings.values() for block in finding.document().blocks]
        if not blocks:
            blocks = [Paragraph(self.absence)]
        return Document(*blocks, Notes(self.remarks))

    def plot(self, *, ax: Axes | Iterable[Axes] | None = None) -> Axes | list[Axes]:
        """Draw every plot of every finding.

        Parameters
        ----------
        ax
            The Axes to draw on, one for each plot; by default, each gets a new figure.

        Returns
        -------
        matplotlib.axes.Axes or list of them
            What was drawn on: a list unless there is exactly one plot.

        Examples
        --------
        >>> evidence = rrbstats.studies.open("require-scaling").replication
        >>> len(evidence.plot())
        2
        """
        drawings = [drawing for finding in self.findings.values() for drawing in finding.drawings().values()]
        return _draw_each(drawings, ax)


def findings_from(
    analyses: Mapping[str, Analysis], cohorts: Mapping[str, Cohort], kind: str, author: str = ""
) -> dict[str, StudyResult]:
    """Return the analyses for which at least two cohorts have runs with the metric."""
    findings = {}
    for name, analysis in analyses.items():
        quantity = metric_named(analysis.metric).quantity.name
        present = {}
        for label, members in analysis.cohorts.items():
            parts = [cohorts[each] for each in members if each in cohorts and quantity in cohorts[each].quantities]
            if parts:
                runs = tuple(run for part in parts for run in part)
                present[label] = replace(parts[0], runs=runs, label=label, place=None)
        if len(present) > 1:
            findings[name] = StudyResult(analysis, present, kind, f", by {author}" if author else "")
    return findings
