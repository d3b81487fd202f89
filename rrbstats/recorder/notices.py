"""What to tell the user about a run that finished but may mislead."""

from collections import Counter
from collections.abc import Iterable

from rrbstats.readers.formats.rrb import BUSY_CLIENT_SHARE
from rrbstats.recorder.client import Phase
from rrbstats.recorder.http_request import Outcome, succeeded, tally


def host_hint(outcomes: Iterable[Outcome]) -> str:
    """Return a sentence to append if any answer was 403, which is how Rails turns an unknown host away."""
    if 403 not in outcomes:
        return ""
    return (
        '. If Rails\'s config.hosts blocks the request, name a host that it allows: headers = { Host = "example.com" }'
    )


def load_notices(warmup: Phase, requests: Phase, log_tail: str) -> list[str]:
    """Return the warnings about a server's load; those about failures quote `log_tail`."""
    outcomes = requests.outcomes
    failures = Counter({outcome: count for outcome, count in outcomes.items() if not succeeded(outcome)})
    warmup_failures = sum(len(thread.failed_times) for thread in warmup.threads)

    notices = []
    if failures:
        notices.append(
            f"{failures.total()} of {outcomes.total()} requests failed ({tally(failures)}); "
            f"they count as errors and are not timed. {log_tail}"
        )
    elif warmup_failures:
        notices.append(f"{warmup_failures} of {warmup.outcomes.total()} warmup requests failed. {log_tail}")
    if redirects := requests.redirected.total():
        notices.append(
            f"{redirects} of {outcomes.total()} answers were redirects, which are timed and not followed. "
            "If they lead to a login page or to HTTPS, you are not measuring your pages; see `login` and `headers`."
        )
    if requests.threads and requests.client_cpu_share > BUSY_CLIENT_SHARE:
        notices.append(
            f"the load client is the bottleneck: it used {requests.client_cpu_share:.0%} of a core, so these times "
            "say more about it than about the server. Request heavier pages, or use a compiled tool such as hey."
        )
    return notices
