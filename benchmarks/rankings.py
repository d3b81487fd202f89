"""How much the best of nine simulated variants is flattered: python -m benchmarks.rankings"""

import json

import numpy as np

import rrbstats
from benchmarks.simulation import in_parallel, print_table

TRIALS, RUNS, NOISE = 2000, 6, 0.04
CASES = {
    "All alike": [0] * 8,
    "Eight are 5% better than the baseline": [0.05] * 8,
    "Evenly from 1% to 8% better": [number / 100 for number in range(1, 9)],
}


def trial(rng, gains):
    truth = {"baseline": 0} | {f"variant {number}": gain for number, gain in enumerate(gains)}
    results = rrbstats.compare_all(
        {name: rng.normal(1 + gain, NOISE, RUNS) for name, gain in truth.items()}, metric="throughput"
    )
    ranking = json.loads(results.to_json())["ranking"]
    is_tied = max(truth, key=truth.get) in ranking["tied"]
    if ranking["best"] == "baseline":
        return is_tied, np.nan, np.nan
    gain, own = truth[ranking["best"]], results[ranking["best"]].deciding
    return is_tied, own.change_low <= gain <= own.change_high, ranking["change_low"] <= gain <= ranking["change_high"]


def row(name):
    rng = np.random.default_rng(1)
    shares = np.nanmean([trial(rng, CASES[name]) for _ in range(TRIALS)], axis=0)
    return [name, *(f"{share:.1%}" for share in shares)]


if __name__ == "__main__":
    header = ["Truth", "The truly best is among the tied", "The winner's own interval holds", "The widened one holds"]
    print_table(header, in_parallel(row, CASES))
