"""Speed and memory against their targets: python -m benchmarks.speed [JOB...]"""

import compileall
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rrbstats
from benchmarks.simulation import START, cohort, print_table, request_times, rrb_text
from rrbstats.plot.saving import render

PLAIN_SCRIPT = """
import glob, json, sys
import numpy as np
from scipy import stats
requests, throughputs = {}, {}
for path in glob.glob(sys.argv[1] + "/*.json"):
    with open(path) as file:
        run = json.load(file)
    threads, ruby = run["requests"]["times"], run["environment"]["RUBY_VERSION"]
    requests.setdefault(ruby, []).extend(time for thread in threads for time in thread)
    throughputs.setdefault(ruby, []).append(sum(map(len, threads)) / max(map(sum, threads)))
for ruby, times in requests.items():
    print(ruby, np.percentile(times, [50, 90, 95, 99]))
print(stats.ttest_ind(*throughputs.values(), equal_var=False))
"""
# What any tool would have to do.
FLOOR_SCRIPT = """
import glob, sys
import msgspec, numpy, scipy.special
for path in glob.glob(sys.argv[1] + "/*.json"):
    with open(path, "rb") as file:
        msgspec.json.decode(file.read())
"""
RELEASE = "8504865"
ROOT = Path(__file__).resolve().parents[1]
# A child's peak memory includes its parent's at the fork, so a small process launches it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*arguments, cwd=ROOT):
    """Return the seconds and peak MiB (on Linux) of a whole Python process."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    output = subprocess.check_output(command, cwd=cwd)
    return [float(word) for word in output.split()]


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def medians(jobs, repeats):
    """Take turns, so that the machine's drift touches all alike."""
    return np.median([[job() for job in jobs] for _ in range(repeats)], axis=0)


def write_files(folder, rng, files, cohorts, **shape):
    folder.mkdir()
    for index in range(files):
        text = rrb_text(request_times(rng, **shape), f"2.{index % cohorts}.0")
        (folder / f"rails_ruby_bench_{START + 60 * index}.json").write_text(text)
    return folder


def compare(folder, cwd=ROOT):
    return process("-m", "rrbstats", "compare", folder, "--by", "RUBY_VERSION", cwd=cwd)


def comparing(scratch, rng):
    few = write_files(scratch / "comparing", rng, 120, cohorts=2, threads=30, requests=200)
    jobs = [partial(process, "-c", PLAIN_SCRIPT, few), partial(process, "-c", FLOOR_SCRIPT, few), partial(compare, few)]
    plain, floor, small = medians(jobs, repeats=11)[:, 0]
    against = f"0.7 times a plain script ({plain:.3g} s); the floor is {floor:.3g} s"
    yield "`compare`, 120 files of 6,000 requests", small, 0.7 * plain, "s", against


def many_files(scratch, rng):
    folders = [write_files(scratch / str(n), rng, n, cohorts=2, threads=30, requests=200) for n in (120, 1200)]
    (small, _), (large, memory) = medians([partial(compare, folder) for folder in folders], repeats=3)
    yield "`compare`, 1,200 files", large, 12 * small, "s", "12 times 120 files"
    yield "`compare`, 1,200 files: peak memory", memory, 600, "MiB", "fixed"


def many_cohorts(scratch, rng):
    folder = write_files(scratch / "cohorts", rng, 2000, cohorts=200)
    archive = subprocess.check_output(["git", "archive", RELEASE, "rrbstats"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    compileall.compile_dir(scratch / "rrbstats", quiet=1)
    ours, release = medians([partial(compare, folder), partial(compare, folder, cwd=scratch)], repeats=3)[:, 0]
    yield "`compare`, 200 cohorts of 10 runs", ours, release / 2, "s", f"half of release {RELEASE}"


def reading(scratch, rng):
    rows = np.arange(1_000_000)
    elapsed = rng.lognormal(5, 0.7, len(rows))
    jmeter = {
        "timeStamp": START * 1000 + 3 * rows,
        "elapsed": elapsed.astype(int),
        "label": "home",
        "responseCode": 200,
    }
    jmeter |= {"threadName": [f"Thread Group 1-{row % 50}" for row in rows], "success": "true", "bytes": 1234}
    own = {"run": rows // 50_000, "ms": elapsed.round(3)}
    for name, table, columns in (
        ("JMeter", jmeter, None),
        ("two-column", own, {"latency": "ms", "unit": "ms", "run": "run"}),
    ):
        path = scratch / f"{name}.csv"
        pd.DataFrame(table).to_csv(path, index=False)
        jobs = [partial(rrbstats.load, path, columns=columns), partial(pd.read_csv, path)]
        ours, theirs = medians([partial(seconds, job) for job in jobs], repeats=7)
        yield f"`load`, a million-row {name} CSV", ours, 4 * theirs, "s", "4 times `pandas.read_csv`"


def many_endpoints(scratch, rng):
    for side in "ab":
        table = {"run": np.arange(500_000) // 50_000, "endpoint": rng.integers(500, size=500_000)}
        pd.DataFrame(table | {"ms": rng.lognormal(4, 0.5, 500_000).round(2)}).to_csv(scratch / f"{side}.csv")
    roles = ["--column=latency=ms", "--column=unit=ms", "--column=run=run"]
    command = ["-m", "rrbstats", "compare", scratch / "a.csv", scratch / "b.csv", "--endpoints", *roles]
    [[taken, _]] = medians([partial(process, *command)], repeats=3)
    yield "`compare --endpoints`, 500 endpoints in a million requests", taken, 10, "s", "fixed"


def drawing(scratch, rng):
    runs = {label: cohort(rng, 50, threads=50, requests=200) for label in "ab"}
    cdf = partial(rrbstats.plot.request_cdf, runs, tail=True)
    [png] = medians([partial(seconds, partial(render, cdf, ["png"]))], repeats=5)
    yield "CDF of a million requests, as PNG", png, 1, "s", "fixed"
    yield "The same as SVG: file size", len(render(cdf, ["svg"])[0]) / 1024, 200, "KiB", "fixed"
    figures, _ = process("-m", "rrbstats", "figures", "--out", scratch / "figures")
    yield "`figures`, all studies", figures, 60, "s", "fixed"


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (comparing, many_files, many_cohorts, reading, many_endpoints, drawing)}
    compileall.compile_dir(ROOT / "rrbstats", quiet=1)  # As pip does on installing, and has done for the libraries.
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or jobs:
            results += jobs[name](Path(folder), np.random.default_rng(1))
    print_table(
        ["Job", "Measured", "Limit", "The limit is"],
        [[job, f"{value:.3g} {unit}", f"{limit:.3g} {unit}", why] for job, value, limit, unit, why in results],
    )
    sys.exit(any(value > limit for _, value, limit, _, _ in results))
