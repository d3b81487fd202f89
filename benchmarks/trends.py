"""`trend` beside Apache Otava and asv: python -m benchmarks.trends [LATENCY.json RUBY_BENCH.csv]

The anchors are run if they are there: pip install apache-otava asv. LATENCY.json holds windows of the round-trip
times that Wenqin Shao and others labelled (github.com/WenqinSHAO/rtt), as {name: {"values": [], "steps": []}}.
RUBY_BENCH.csv is a year of github.com/rubybench/rubybench-data, with a row a commit and a column a benchmark.
"""

import importlib.util
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import rrbstats
from benchmarks.simulation import in_parallel, print_table

TRIALS = 1000


def normal(rng, points=100):
    return rng.normal(100, 2, points)


def outliers(rng):
    return normal(rng) + (rng.random(100) < 0.05) * rng.uniform(10, 30, 100)


def two_modes(rng):
    return normal(rng) + (rng.random(100) < 0.3) * 10


def autocorrelated(rng):
    return 100 + signal.lfilter([np.sqrt(0.75)], [1, -0.5], rng.normal(0, 2, 120))[20:]


def small_step(rng):
    return normal(rng) + 2 * (np.arange(100) >= 50)


def late_doubling(rng):
    return normal(rng, 20) * np.repeat([1, 2], [17, 3])


def drift(rng):
    return normal(rng) + np.linspace(0, 10, 100)


def ours(values):
    return [step.index for step in rrbstats.trend(values).steps]


def otava(values):
    from otava.analysis import compute_change_points

    found, _ = compute_change_points(list(values), window_len=50, max_pvalue=0.001, min_magnitude=0)
    return [each.index for each in found]


def asv(values):
    from asv.step_detect import detect_steps

    return [left for left, *_ in detect_steps(list(values))[1:]]


# The series, and the least and the most at which a step counts.
SIMULATED = {
    "No change: a step is reported": (normal, 0, 100),
    "The same, with outliers": (outliers, 0, 100),
    "The same, with two modes": (two_modes, 0, 100),
    "The same, autocorrelated": (autocorrelated, 0, 100),
    "A drift of 10%: a step is reported": (drift, 0, 100),
    "A step of one standard deviation is found": (small_step, 40, 60),
    "A doubling in the last 3 of 20 points is found": (late_doubling, 17, 17),
}


def share_with_a_step(detector, series, least=0, most=np.inf):
    found = in_parallel(detector, series)
    return f"{np.mean([any(least <= index <= most for index in indices) for indices in found]):.1%}"


def f1(detector, windows):
    """A step matches one label within five points."""
    matched = reported = 0
    for window, found in zip(windows, in_parallel(detector, [each["values"] for each in windows]), strict=True):
        labels = list(window["steps"])
        reported += len(found)
        for index in found:
            if near := [label for label in labels if abs(label - index) <= 5]:
                labels.remove(near[0])
                matched += 1
    return f"{2 * matched / (reported + sum(len(window['steps']) for window in windows)):.2f}"


def coverage(case):
    noise, size = case
    rng = np.random.default_rng(2)
    histories = (rrbstats.trend(noise(rng) * (1 + size * (np.arange(100) >= 50))) for _ in range(TRIALS))
    steps = [step for history in histories for step in history.steps if abs(step.index - 50) <= 10]
    holds_size = np.mean([step.change_low <= size <= step.change_high for step in steps])
    holds_place = np.mean([step.earliest <= 50 <= step.latest for step in steps])
    return [f"{size:.0%}", noise.__name__.replace("_", " "), f"{holds_size:.1%}", f"{holds_place:.1%}"]


def seconds(task):
    times = []
    for _ in range(5):
        begun = time.perf_counter()
        task()
        times.append(time.perf_counter() - begun)
    return np.median(times)


def main(latency=None, ruby_bench=None):
    detectors = [ours, *(each for each in (otava, asv) if importlib.util.find_spec(each.__name__))]
    rng, rows = np.random.default_rng(1), []
    for name, (make, least, most) in SIMULATED.items():
        series = [make(rng) for _ in range(TRIALS)]
        rows.append([name, *(share_with_a_step(each, series, least, most) for each in detectors)])
    if latency:
        windows = list(json.loads(Path(latency).read_text()).values())
        rows.append(["Labelled latency: F1", *(f1(each, windows) for each in detectors)])
        shuffled = [rng.permutation(column.dropna()) for _, column in pd.read_csv(ruby_bench).iloc[:, 2:].items()]
        rows.append(["Ruby's series, shuffled: a step", *(share_with_a_step(each, shuffled) for each in detectors)])
    print_table(["Series", *(each.__name__ for each in detectors)], rows)

    cases = [(normal, 0.02), (normal, 0.06), (outliers, 0.06), (two_modes, 0.1), (autocorrelated, 0.06)]
    print_table(["Step", "Noise", "The interval holds its size", "The range its place"], in_parallel(coverage, cases))

    if latency:
        slowest = max(seconds(lambda window=window: rrbstats.trend(window["values"])) for window in windows)
        print(f"1,000 points: {1000 * slowest:.0f} ms for the slowest window")
        command = [sys.executable, "-m", "rrbstats", "trend", ruby_bench]
        print(f"Ruby Bench: {seconds(lambda: subprocess.check_output(command)):.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
