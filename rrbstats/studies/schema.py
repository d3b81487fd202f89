"""A study as it is stored in data/studies/<name>.json. docs/reference/studies.md explains how to add one."""

from collections.abc import Collection
from itertools import chain
from typing import Annotated, Literal

from msgspec import Meta, Struct

from rrbstats.runs import Value
from rrbstats.runs.metrics import metric_named
from rrbstats.studies.formulas import FORMULAS, PRINTED

# A number that was published rounded is kept as text, so that its precision is known.
Number = float | Annotated[str, Meta(pattern=r"^\d+(\.\d+)?$")]
# A constant, or a cohort's label and the name of one of its numbers.
Operand = float | tuple[str, str]
Share = Annotated[float, Meta(ge=0, le=1)]
FileName = Annotated[str, Meta(pattern=r"^[a-z0-9_]+$")]


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Upstream(_Strict, frozen=True):
    """Where the author's raw runs are: `folders` below a root, the first root being that of `commit`."""

    commit: Annotated[str, Meta(pattern=r"^[0-9a-f]{40}$")]
    roots: Annotated[list[str], Meta(min_length=1)]
    folders: list[str]


class Selector(_Strict, frozen=True):
    """The files directly in `folders` that have these values; null is an unset variable."""

    folders: list[str]
    where: dict[str, Value]
    # False where no raw file has been seen to match, or the label is inferred.
    confirmed: bool = True


class StudyCohort(_Strict, frozen=True):
    select: Selector | None = None
    published: dict[str, Number] = {}
    # What places it in a figure of a grid or a trade-off.
    settings: dict[str, int] = {}
    # Published numbers that are known or suspected to be wrong, and why.
    errata: dict[str, str] = {}
    # By quantity, one list of samples for each run, or its mean alone. Every quantity lists the runs in one order.
    per_run: dict[Literal["throughput", "startup", "thread"], list[list[float]]] = {}
    # By quantity, the decimals that `per_run` or `request_cdf` is rounded to, if it is.
    decimals: dict[Literal["throughput", "startup", "thread", "request"], int] = {}
    # Every thread time of the cohort, ascending, to four decimals, where they cannot be assigned to runs.
    thread_times: list[float] = []
    # Points of the pooled requests' distribution: a share of them, and the seconds within which it finished.
    request_cdf: list[tuple[Share, float]] = []

    def __post_init__(self) -> None:
        if len({len(runs) for runs in self.per_run.values()}) > 1:
            raise ValueError("every quantity of `per_run` needs as many runs")
        for column in zip(*self.request_cdf, strict=True):
            if list(column) != sorted(column):
                raise ValueError("the shares and the times of `request_cdf` must ascend")

    @property
    def all_thread_times(self) -> list[float]:
        return self.thread_times or sorted(chain.from_iterable(self.per_run.get("thread", [])))


class Figure(_Strict, frozen=True):
    """A published figure. A series has one cohort for each of `groups`, or one for all; so has `numbers`.

    In "ranges", "grid" and "tradeoff", `numbers` are the two ends of a range. The latter two take their axes from
    the cohorts' settings that `groups` names.
    """

    kind: Literal["bars", "lines", "ranges", "overlay", "cdf", "grid", "tradeoff"]
    title: str
    series: dict[str, list[str]]
    groups: list[str] = []
    numbers: list[str] = []
    x_label: str = ""
    y_label: str = ""
    note: str = ""

    def operands(self, label: str) -> list[tuple[str, str]]:
        return list(zip(self._for_each_group(self.series[label]), self._for_each_group(self.numbers), strict=True))

    def _for_each_group(self, names: list[str]) -> list[str]:
        return names * len(self.groups) if len(names) == 1 else names


class Claim(_Strict, frozen=True):
    """A derived number: what was printed, if anything, and how to get it again."""

    what: str
    formula: str = "value"
    operands: list[Operand] = []
    printed: Annotated[str, Meta(pattern=f"^({PRINTED.pattern})?$")] = ""
    note: str = ""


class StudyTable(_Strict, frozen=True):
    """Published `numbers` (heading to name) of some `cohorts`, or else `claims`."""

    title: str
    cohorts: list[str] = []
    numbers: dict[str, str] = {}
    claims: list[Claim] = []


class Analysis(_Strict, frozen=True):
    """Cohorts to compare, the baseline first. In a replication, each label stands for variants of `experiment`."""

    title: str
    cohorts: Annotated[dict[str, list[str]], Meta(min_length=2)]
    metric: str = "throughput"
    plots: list[str] = []
    experiment: str | None = None
    # A numeric setting that the cohorts run through; they are compared at its largest value.
    against: str | None = None
    # The metric should grow as a power of `against`: it is drawn on log axes, and the exponent is fitted.
    power_law: bool = False


class Definition(_Strict, frozen=True):
    number: int
    title: str
    author: str
    question: str
    finding: str
    setup: dict[str, str]
    url: Annotated[str, Meta(pattern=r"^https?://\S+$")] | None = None
    upstream: Upstream | None = None
    cohorts: dict[str, StudyCohort] = {}
    figures: dict[FileName, Figure] = {}
    tables: dict[FileName, StudyTable] = {}
    analyses: dict[FileName, Analysis] = {}
    replications: dict[FileName, Analysis] = {}
    notes: list[str] = []

    def __post_init__(self) -> None:
        """Check what types cannot: that every reference leads somewhere."""
        _require_known("cohort", self._cohorts_mentioned(), self.cohorts.keys())
        _require_known("formula", [claim.formula for claim in self.claims], FORMULAS.keys())
        for figure in self.figures.values():
            for series in figure.series:
                self._require_values(figure, series)
        for cohort in self.cohorts.values():
            _require_known("published number", list(cohort.errata), cohort.published.keys())
            if cohort.select:
                _require_known("folder", cohort.select.folders, self.upstream.folders if self.upstream else [])
        for analysis in (*self.analyses.values(), *self.replications.values()):
            metric_named(analysis.metric)
            if analysis.power_law and not analysis.against:
                raise ValueError("a power law needs a setting to be `against`")
        if not all(analysis.experiment for analysis in self.replications.values()):
            raise ValueError("every replication needs its experiment")

    @property
    def claims(self) -> list[Claim]:
        return [claim for table in self.tables.values() for claim in table.claims]

    def _require_values(self, figure: Figure, series: str) -> None:
        first = self.cohorts[figure.series[series][0]]
        if figure.kind == "cdf" and not first.request_cdf:
            raise ValueError(f"{series!r} has no `request_cdf` to draw")
        if figure.kind == "overlay" and not first.all_thread_times:
            raise ValueError(f"{series!r} has no thread times to draw")
        if figure.kind in ("grid", "tradeoff"):
            _require_known(f"setting of {series}", figure.groups, first.settings.keys())
        if figure.kind in ("bars", "lines"):
            for label, number in figure.operands(series):
                _require_known(f"number of {label}", [number], self.cohorts[label].published.keys())

    def _cohorts_mentioned(self) -> list[str]:
        labels: list[str] = []
        for figure in self.figures.values():
            labels += chain.from_iterable(figure.series.values())
        for table in self.tables.values():
            labels += table.cohorts
        for claim in self.claims:
            labels += [operand[0] for operand in claim.operands if isinstance(operand, tuple)]
        for analysis in self.analyses.values():
            labels += chain.from_iterable(analysis.cohorts.values())
        return labels


def _require_known(kind: str, names: list[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not a known {kind}")
