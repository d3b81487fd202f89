"""Checks of how requests were answered. Failing or redirecting is an easy way to be fast."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from rrbstats.analysis.checks.evidence import Evidence, is_under_load, shares_in_words
from rrbstats.runs import Run, having
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.runs.run import answers
from rrbstats.stats.patterns import bad_run, shares_differ

# A rise in the error rate this large counts even when it might be chance.
MATERIAL_ERROR_RISE = 0.01
# Means of equal rates over different numbers of runs can differ by this.
ROUNDING_ERROR = 1e-12
MATERIAL_GAP = 0.05
NEARLY_ALL = 0.8
MORE_REDIRECTS = "one side answers with more redirects"


def errors(evidence: Evidence) -> Iterator[Finding]:
    held = {label: having(runs, ERROR_RATE.name) for label, runs in evidence.groups.items()}
    rates = {label: [run.value(ERROR_RATE.name) for run in runs] for label, runs in held.items() if runs}
    if not any(map(any, rates.values())) and not any(run.failures for run in evidence.sides.runs):
        return
    shares = shares_in_words({label: fmean(each) for label, each in rates.items()}, ".3g")
    message = f"There were failures: {shares or 'their share is unknown'}."
    yield _by_their_rates(evidence, rates, message)
    # A failed request cuts its thread's total short.
    found = finding("errors", message, Effect.WITHHOLDS_VERDICT, "the threads did unequal work")
    yield from evidence.limited_to(lambda quantity: quantity.needs_equal_work, found)


def _by_their_rates(evidence: Evidence, rates: dict[str, list[float]], message: str) -> Finding:
    baseline, candidate = evidence.baseline, evidence.candidate
    row = next((row for row in evidence.rows if row.metric.is_failure_rate), None)
    if row and row.difference > ROUNDING_ERROR:
        # Runs that replay one request mix can all fail alike, which leaves no spread to test.
        is_certain = row.p_value < evidence.alpha or row.no_spread
        if is_certain or row.candidate > bad_run(rates[baseline]) + MATERIAL_ERROR_RISE:
            is_broken = is_certain and row.difference > MATERIAL_ERROR_RISE
            summary = f"{candidate} {'fails' if is_broken else 'may fail'} more often than {baseline}"
            return finding("errors", message, Effect.WITHHOLDS_VERDICT, summary, flatters=True, fails_gate=is_broken)
    if baseline not in rates and fmean(rates.get(candidate, [0])) > MATERIAL_ERROR_RISE:
        summary = f"{candidate} has failures, and the files of {baseline} do not say whether it had any"
        return finding("errors", message, Effect.BLOCKS_PASS, summary)
    return finding("errors", message)


def redirects(evidence: Evidence) -> Iterator[Finding]:
    shares = {
        label: sum(run.redirects for run in runs) / max(1, sum(map(answers, runs)))
        for label, runs in evidence.groups.items()
    }
    most, least = max(shares.values()), min(shares.values())
    message = f"Some answers were redirects: {shares_in_words(shares)}."
    # Visitors are redirected all the time, as after every form.
    is_usual = most < NEARLY_ALL and all(run.is_traffic for run in evidence.sides.runs)
    if most - least > MATERIAL_GAP:
        found = finding("redirects", message, Effect.WITHHOLDS_VERDICT, MORE_REDIRECTS)
        yield from evidence.limited_to(is_under_load, found)
    elif most > MATERIAL_GAP and not is_usual:
        yield finding("redirects", message)


def no_pages(evidence: Evidence) -> Iterator[Finding]:
    for label, runs in reversed(list(evidence.groups.items())):
        failures = sum(run.failures for run in runs)
        successes = sum(answers(run) or not run.failures for run in runs)  # A timed command is one success.
        if failures + sum(run.redirects for run in runs) >= NEARLY_ALL * max(1, failures + successes):
            seen = f"all answers of {label} are redirects or failures, so its pages were not measured"
            found = finding("no_pages", f"Nearly {seen}.", summary=f"nearly {seen}")
            yield from evidence.limited_to(is_under_load, found)
            return


class _Answers:
    """By endpoint: the requests of some runs, their failures and redirects, and each run's error rate."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.requests: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.redirects: Counter[str] = Counter()
        self.error_rates: dict[str, list[float]] = {}
        for column in (run.requests.endpoints for run in runs if run.requests.endpoints is not None):
            requests = Counter(column.counts()) + Counter(column.failures)
            self.requests.update(requests)
            self.failures.update(column.failures)
            self.redirects.update(column.redirects)
            for name, count in requests.items():
                self.error_rates.setdefault(name, []).append(column.failures.get(name, 0) / count)


def endpoint_answers(evidence: Evidence) -> Iterator[Finding]:
    """One page in forty can break and hardly move the overall rates."""
    if not any(run.failures or run.redirects for run in evidence.sides.runs):
        return
    a, b = _Answers(evidence.sides.a), _Answers(evidence.sides.b)
    common = [name for name in a.requests if name in b.requests]
    if len(common) < 2:  # The overall rates say it all.
        return
    is_planned = not any(run.is_traffic for run in evidence.sides.runs)
    changes = []
    for name in common:
        ours, theirs = a.requests[name], b.requests[name]
        before, after = a.failures[name] / ours, b.failures[name] / theirs
        is_rise = after > bad_run(a.error_rates[name]) + MATERIAL_GAP
        # A planned load asks the baseline too for a page that only the candidate has, and only one side gets credit.
        is_fall = is_planned and before > bad_run(b.error_rates[name]) + MATERIAL_GAP
        if (is_rise or is_fall) and shares_differ(before, ours, after, theirs, MATERIAL_GAP):
            changes.append((name, "failures", before, after))
        before, after = a.redirects[name] / ours, b.redirects[name] / theirs
        if shares_differ(before, ours, after, theirs, MATERIAL_GAP):
            changes.append((name, "redirects", before, after))
    for name, kind, before, after in sorted(changes, key=lambda change: -abs(change[3] - change[2])):
        message = f"{name} went from {before:.0%} {kind} to {after:.0%}."
        fails_more, fails_less = kind == "failures" and after > before, kind == "failures" and after < before
        found = finding("endpoint_answers", message, scope=f"endpoint:{name}", flatters=fails_more)
        if fails_less and evidence.metric.is_failure_rate:  # Then that is the very answer, and only the rest is unsure.
            yield from evidence.limited_to(lambda each: is_under_load(each) and each != ERROR_RATE, found)
        else:
            yield found
