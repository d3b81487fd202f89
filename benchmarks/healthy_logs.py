"""How often simulated logs of one program fail to pass a gate: python -m benchmarks.healthy_logs

The runs are made as the reader of Rails logs makes them, in whole milliseconds; a test checks that.
"""

import numpy as np

import rrbstats
from benchmarks.simulation import in_parallel, make_run, print_table
from rrbstats.runs import EndpointColumn, Origin, Requests

TRIALS = 500
FILES, REQUESTS = 6, 2000
LUCK = 0.02


def log_run(endpoints, milliseconds, failed, **details):
    names = [f"Page{number}Controller#show" for number in range(endpoints.max() + 1)]
    column = EndpointColumn(names, endpoints[~failed], EndpointColumn(names, endpoints[failed]).counts())
    return make_run(
        samples={"request": milliseconds[~failed].round() / 1000, "error_rate": np.array([failed.mean()])},
        requests=Requests(endpoints=column),
        failures=int(failed.sum()),
        resolution=0.001,
        is_traffic=True,
        **details,
    )


def side(rng, means, *, shift=0.0, shift_each_file=False, not_found=0.0, spread=0.5, slowdown=1.0):
    """Return one side's logs. The endpoints' shares fall as their rank to the power -1.3, each moved by `shift`."""
    runs = []
    usual = np.arange(1, len(means) + 1) ** -1.3
    shares = usual * rng.lognormal(0, shift, len(means))
    for _ in range(FILES):
        if shift_each_file:
            shares = usual * rng.lognormal(0, shift, len(means))
        endpoints = rng.choice(len(means), REQUESTS, p=shares / shares.sum())
        times = slowdown * means[endpoints] * rng.lognormal(0, LUCK) * rng.lognormal(0, spread, REQUESTS)
        runs.append(log_run(endpoints, times, rng.random(REQUESTS) < not_found * rng.lognormal(0, np.log(2))))
    return runs


# The number of endpoints, the shape of their traffic, and the gate's options.
SCENARIOS = {
    "`--endpoints` and 100 endpoints, most of them rare": (100, {}, {"endpoints": True}),
    "300 endpoints": (300, {}, {}),
    "20 endpoints whose shares differ by 20% between the sides": (20, {"shift": 0.2}, {}),
    "the same, from file to file": (20, {"shift": 0.2, "shift_each_file": True}, {}),
    "about 2% of 404s, twice or half that from file to file": (20, {"not_found": 0.02}, {}),
    "`--metric request_p50` at 15 whole milliseconds, limit 5%": (
        1,
        {"spread": 0.3},
        {"metric": "request_p50", "max_regression": 0.05},
    ),
}


def gate_of(scenario, seed, beyond_the_limit=False):
    endpoints, shape, options = SCENARIOS[scenario]
    options = {"max_regression": 0.1, "resamples": 500, "percentiles": []} | options
    rng = np.random.default_rng(seed)
    means = rng.lognormal(np.log(60), 0.8, endpoints) if endpoints > 1 else rng.uniform(14.5, 15.5, 1)
    slowdown = 1 + options["max_regression"] if beyond_the_limit else 1
    return rrbstats.gate(side(rng, means, **shape), side(rng, means, slowdown=slowdown, **shape), **options)


def gate_row(scenario, trials=TRIALS):
    blocked = np.mean([not gate_of(scenario, seed) for seed in range(trials)])
    passed = np.mean([bool(gate_of(scenario, trials + seed, beyond_the_limit=True)) for seed in range(trials)])
    return [scenario, f"{blocked:.1%}", f"{passed:.1%}"]


def wandering_day(rng, memory_hours, slowdown=1.0, windows=48, per_minute=5):
    """Return the half-hour windows of a day whose speed wanders by 3%, as an Ornstein-Uhlenbeck process."""
    kept = np.exp(-1 / (60 * memory_hours)) if memory_hours else 0
    level = np.empty(30 * windows)
    level[0] = rng.normal()
    for minute in range(1, len(level)):
        level[minute] = kept * level[minute - 1] + np.sqrt(1 - kept**2) * rng.normal()
    speeds = np.repeat(np.exp(0.03 * level), per_minute)
    times = slowdown * speeds * rng.lognormal(np.log(80), 0.15, len(speeds))
    one_page = np.zeros(30 * per_minute, int)
    return [
        log_run(one_page, part, one_page > 0, origin=Origin(position=place, is_window=True))
        for place, part in enumerate(np.split(times, windows))
    ]


def verdict_of_days(seed, memory_hours, slowdown=1.0, windows=48):
    rng = np.random.default_rng(seed)
    days = [wandering_day(rng, memory_hours, factor, windows) for factor in (1, slowdown)]
    return rrbstats.compare(*days, percentiles=[]).verdict


def window_row(case, trials=2 * TRIALS):
    windows, memory_hours = case
    alarms = np.mean(
        [verdict_of_days(seed, memory_hours, 1, windows) in ("improved", "regressed") for seed in range(trials)]
    )
    found = np.mean([verdict_of_days(seed, memory_hours, 1.1, windows) == "regressed" for seed in range(trials // 4)])
    return [windows, f"{memory_hours} hours", f"{alarms:.1%}", f"{found:.1%}"]


if __name__ == "__main__":
    header = ["Both sides are the same program, with", "Not passed", "Passed, once slowed by the limit"]
    print_table(header, in_parallel(gate_row, list(SCENARIOS)))
    cases = [(windows, memory_hours) for windows in (48, 12, 4) for memory_hours in (0, 2, 6)]
    print_table(["Windows", "Memory", "False alarms", "10% found"], in_parallel(window_row, cases))
