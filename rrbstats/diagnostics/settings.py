"""Caveats about settings: those that vary inside a cohort, and those that differ between the sides."""

from collections.abc import Iterator, Mapping, Sequence

from rrbstats.analysis.answers import unlike_answers, unrouted_shares
from rrbstats.analysis.mix import unequal_mix
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.settings import causes_among, differences, known_values, one_per_cause, varying_keys
from rrbstats.analysis.work import is_unequal, splits_boots, unexplained_counts, work_done
from rrbstats.errors import listing
from rrbstats.runs import ANY_CAUSE, Caveat, Run
from rrbstats.runs.metrics import Metric
from rrbstats.runs.units import count

LONGEST_VALUE = 60


def mixed_cohort(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    mixed = [
        f"{key} varies within {label} ({_values(runs, key)})"
        for label, runs in groups.items()
        for key in varying_keys(runs)
    ]
    if mixed:
        yield Caveat(
            "mixed_cohort",
            f"{'; '.join(mixed)}. Unlike runs widen the interval and can bias the change: "
            "select one value (--where), or split by it.",
        )


def confounded(sides: Sides) -> Iterator[Caveat]:
    causes = causes_among(sides.runs)
    differing = [
        each.key
        for each in differences(sides)
        # A key that changes in every run differs between the sides too, and means nothing.
        if ANY_CAUSE not in causes[each.key] and len(each.baseline) == len(each.candidate) == 1
    ]
    keys = one_per_cause(differing, causes)
    if len(keys) > 1:
        seen = listing(f"{key} ({_values(sides.a, key)} against {_values(sides.b, key)})" for key in keys)
        yield Caveat(
            "confounded",
            f"The sides differ in several ways: {seen}. The change is their joint effect; vary one at a time to "
            "credit it to one.",
        )


def endpoint_answers(sides: Sides) -> Iterator[Caveat]:
    if found := unlike_answers(sides):
        yield Caveat(
            "endpoint_answers",
            f"{listing(map(str, found), 3)}. An error or a redirect is other work than the page: find the cause.",
        )


def unrouted(sides: Sides) -> Iterator[Caveat]:
    if shares := unrouted_shares(sides):
        yield Caveat(
            "unrouted_requests",
            f"The share of requests that reach no controller rose from {shares[0]:.0%} to {shares[1]:.0%}. They are "
            "not counted, and may be errors in middleware or routing: look at what follows their Started lines.",
        )


def endpoint_mix(sides: Sides, metric: Metric) -> Iterator[Caveat]:
    if mix := unequal_mix(sides, metric.quantity):
        yield Caveat(
            "endpoint_mix",
            f"The sides have different mixes of endpoints. The {Metric(mix.quantity).noun} changed by {mix.seen:+.1%}; "
            f"with the baseline's mix on both, by {mix.adjusted:+.1%}. Compare endpoint by endpoint (--endpoints).",
        )


def endpoints_as_runs(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    for label, runs in groups.items():
        if splits_boots(runs):
            boots = count(len({run.part_of for run in runs}), "boot")
            yield Caveat(
                "endpoints_as_runs",
                f"The {len(runs):,} runs of {label} are the endpoints of {boots}. They share its luck, and support no "
                "verdict. Name that column as `endpoint`, not as part of `run`, and use --endpoints.",
            )
            return


def other_benchmark(sides: Sides) -> Iterator[Caveat]:
    ours, theirs = sides.a[0].workload, sides.b[0].workload
    if ours and theirs and ours != theirs:
        yield Caveat(
            "unmatched_benchmarks",
            f"The sides are different benchmarks: {ours} and {theirs}. Unless they do the same work, "
            "the change means nothing: check the files.",
        )


def unequal_work(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    runs = [run for runs in groups.values() for run in runs]
    totals, shares = work_done(runs)
    if is_unequal(totals):
        yield Caveat(
            "unequal_work",
            f"The runs made from {min(totals):,} to {max(totals):,} requests each. Thread times are not comparable, "
            "and longer runs are better warmed up. Give every run the same number of requests.",
        )
    elif is_unequal(shares) and not any(run.failures for run in runs):
        yield Caveat(
            "unequal_work",
            f"The load threads made from {min(shares):,.0f} to {max(shares):,.0f} requests each, so thread times "
            "are not comparable. Rely on throughput, or give every run the same number of threads.",
        )
    elif groups:
        yield from _unexplained_counts(groups)


def _unexplained_counts(groups: Mapping[str, Sequence[Run]]) -> Iterator[Caveat]:
    baseline = next(iter(groups.values()))
    for runs in groups.values():
        counts = unexplained_counts(baseline, runs)
        if counts and runs[0].workload == baseline[0].workload:
            yield Caveat(
                "unequal_work",
                f"Runs made {counts}, which their speed does not explain. "
                "Give every run the same count or duration. If you did, requests were lost: hey, for one, leaves out "
                "those that get no answer.",
            )
            return


def _values(runs: Sequence[Run], key: str) -> str:
    return listing(map(_shortened, known_values(runs, key)), 4)


def _shortened(value: str) -> str:
    if len(value) <= LONGEST_VALUE:
        return value
    return value[: LONGEST_VALUE - 3] + "..."
