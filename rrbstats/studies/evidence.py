"""Runs that bear on a study, from one source, and the analyses that they allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from matplotlib.axes import Axes

from rrbstats import plot
from rrbstats.cohort import Cohort
from rrbstats.comparison import compare_all
from rrbstats.errors import InputError, suggest
from rrbstats.plot.canvas import FAINT
from rrbstats.plot.gallery import cohort_drawings
from rrbstats.plot.saving import Drawing
from rrbstats.report.document import Document, Notes, Paragraph, Printable, Table
from rrbstats.results import Comparisons
from rrbstats.runs import Caveat
from rrbstats.runs.metrics import metric_named
from rrbstats.speedups import growth_exponent
from rrbstats.stats.intervals import Estimate
from rrbstats.studies.schema import Analysis


def credited(drawing: Drawing, credit: str, ax: Axes | None = None) -> Axes:
    """Draw, and say at the foot of the figure which evidence it shows."""
    drawn = drawing(ax=ax)
    drawn.figure.supxlabel(credit, x=0.99, ha="right", fontsize=7.5, color=FAINT)
    return drawn


@dataclass(frozen=True, repr=False)
class Finding(Printable):
    """One analysis of one kind of evidence. It prints as its verdicts."""

    analysis: Analysis
    cohorts: dict[str, Cohort]
    kind: str

    @cached_property
    def comparisons(self) -> Comparisons:
        return self.compare(self.analysis.metric)

    def compare(self, metric: str) -> Comparisons:
        return compare_all(self._compared, next(iter(self.cohorts)), metric=metric)

    def verdicts(self, metric: str) -> Document:
        """Return one line a candidate for another metric than the deciding one."""
        return Document(self._title, *self.compare(metric).overview().blocks[:2])

    def document(self) -> Document:
        results = self.comparisons
        body = results.overview() if len(results) > 1 else results.document()
        return Document(self._title, *body.blocks)

    def growth(self) -> Document:
        """Fit how the metric grows with the setting in each round, and give the exponent's interval over rounds."""
        key, metric, rows = str(self.analysis.against), metric_named(self.analysis.metric), []
        for label, cohort in self.cohorts.items():
            points = [
                sorted((float(str(run.keys[key])), run.value(metric)) for run in each)
                for each in cohort.split("round").values()
            ]
            for span in (slice(None), slice(-2, None)):
                fit = Estimate.mean_of(np.array([growth_exponent(*zip(*each[span], strict=True)) for each in points]))
                sizes = f"{points[0][span][0][0]:,.0f} to {points[0][-1][0]:,.0f}"
                rows.append([label, sizes, f"{fit.value:.2f}", "{:.2f} to {:.2f}".format(*fit.interval(0.95))])
        title = Paragraph(f"How {metric.noun} grows with {key}: 1 is linear, 2 quadratic ({self.kind})", strong=True)
        return Document(title, Table(["cohort", key, "exponent", "95% interval"], rows))

    def drawings(self) -> dict[str, Drawing]:
        """Return the plots that the study asks for and these runs can fill."""
        possible = cohort_drawings(self._compared)
        every = [run for cohort in self._compared.values() for run in cohort]
        if "request_cdf" in possible:
            possible["thread_bars"] = partial(plot.percentile_bars, self._compared, "thread")
            possible["warmup"] = partial(plot.warmup, self._compared)
        if any(run.memory_trace is not None for run in every):
            possible["memory_over_time"] = partial(plot.memory, self._compared)
        if key := self.analysis.against:
            is_time = self.analysis.metric == "time"
            possible["by_setting"] = partial(plot.by_setting, self.cohorts, key, self.analysis.metric, log=is_time)
        credit = f"Evidence: {self.kind}. {self.analysis.title}"
        return {name: partial(credited, possible[name], credit) for name in self.analysis.plots if name in possible}

    def plot(self, *names: str) -> None:
        """Draw the plots named, or all of them, each in a new figure."""
        drawings = self.drawings()
        for name in names or drawings:
            if name not in drawings:
                raise InputError(f"this analysis has no plot {name!r}. {suggest(name, drawings)}")
            drawings[name]()

    @property
    def _title(self) -> Paragraph:
        return Paragraph(f"{self.analysis.title} ({self.kind})", strong=True)

    @cached_property
    def _compared(self) -> dict[str, Cohort]:
        key = self.analysis.against
        last = {label: [*cohort.split(key).values()][-1] if key else cohort for label, cohort in self.cohorts.items()}
        return {label: replace(cohort, label=label, place=None) for label, cohort in last.items()}


@dataclass(frozen=True, repr=False)
class Evidence(Printable):
    """A study's findings from one source, by name. It prints them all, or says why there are none."""

    findings: dict[str, Finding]
    absence: str
    remarks: Sequence[Caveat] = ()

    def __bool__(self) -> bool:
        return bool(self.findings)

    def __getitem__(self, name: str) -> Finding:
        if name not in self.findings:
            raise InputError(f"no analysis {name!r}. {suggest(name, self.findings) if self else self.absence}")
        return self.findings[name]

    def document(self) -> Document:
        blocks = [block for finding in self.findings.values() for block in finding.document().blocks]
        return Document(*blocks or [Paragraph(self.absence)], Notes(self.remarks))

    def plot(self) -> None:
        """Draw every plot of every finding, each in a new figure."""
        for finding in self.findings.values():
            finding.plot()


def findings_from(analyses: Mapping[str, Analysis], cohorts: Mapping[str, Cohort], kind: str) -> dict[str, Finding]:
    """Return the analyses for which at least two cohorts have runs with the metric."""
    findings = {}
    for name, analysis in analyses.items():
        quantity, present = metric_named(analysis.metric).quantity.name, {}
        for label, members in analysis.cohorts.items():
            parts = [cohorts[each] for each in members if each in cohorts and quantity in cohorts[each].quantities]
            if parts:
                present[label] = replace(
                    parts[0], runs=tuple(run for part in parts for run in part), label=label, place=None
                )
        if len(present) > 1:
            findings[name] = Finding(analysis, present, kind)
    return findings
