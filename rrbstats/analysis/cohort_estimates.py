"""Each cohort's own value as a comparison's table has it, for plots and budgets."""

from collections.abc import Mapping, Sequence

from rrbstats.analysis.inputs import default_baseline
from rrbstats.analysis.outcome import Outcome
from rrbstats.analysis.pairing import pair_runs
from rrbstats.analysis.rows import Tester
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import estimate_alone
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.stats.intervals import Estimate


def cohorts_of(results: Sequence[Outcome]) -> dict[str, Cohort]:
    cohorts = [results[0].baseline, *(result.candidate for result in results)]
    return {cohort.label: cohort for cohort in cohorts}


def cohort_estimates(
    cohorts: Mapping[str, Cohort], metrics: Sequence[Metric], results: Sequence[Outcome] = ()
) -> dict[str, dict[Metric, Estimate]]:
    """Return the estimates behind `results`, or without those, behind what `compare_all(cohorts)` would give."""
    if results:
        tester = Tester(results[0].options)
        faced = [(each.baseline.label, each.candidate.label, each.sides) for each in results]
    else:
        tester, first = Tester(Options()), default_baseline(cohorts)
        others = (label for label in cohorts if label != first)
        faced = [(first, label, pair_runs(cohorts[first].runs, cohorts[label].runs, None)) for label in others]

    found: dict[str, dict[Metric, Estimate]] = {label: {} for label in cohorts}
    for baseline, candidate, sides in faced:
        for metric, (before, after) in tester.estimates(sides, metrics).items():
            found.get(baseline, {}).setdefault(metric, before)
            found[candidate][metric] = after
    for label, cohort in cohorts.items():
        without_a_partner = [metric for metric in metrics if metric not in found[label]]
        found[label] |= estimate_alone(cohort.runs, without_a_partner, tester.options)
    return found
