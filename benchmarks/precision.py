"""Six minutes of this recorder against six of release 967c0cd: python -m benchmarks.precision [RELEASE OUT]

Without arguments it reads the shipped runs. With a checkout of that release and a new folder it records them again,
which needs the subjects that data/replications/setup.sh puts in $LAB, two idle cores, and 14 minutes.
"""

import subprocess
import sys
from pathlib import Path

import rrbstats
from benchmarks.simulation import print_table

ROOT = Path(__file__).resolve().parents[1]
REPLICATIONS = ROOT / "data/replications"
SECONDS = {"precision-967c0cd": 360, "precision": 360, "planted": 120}


def record(name, release, out):
    """Ctrl-C ends it when the time is up, which keeps the whole rounds."""
    is_old = name == "precision-967c0cd"
    command = ["timeout", "--signal=INT", str(SECONDS[name]), sys.executable, "-m", "rrbstats", "record"]
    command += [REPLICATIONS / name / "experiment.toml", "--runs=1000", "--gzip", "--out", out / name / "runs"]
    subprocess.run(command + ([] if is_old else ["--jobs=2"]), cwd=release if is_old else ROOT)


def row(folder):
    found = rrbstats.compare(*rrbstats.load(folder / "runs").split("variant").values()).deciding
    half_width = (found.change_high - found.change_low) / 2
    return [folder.name, found.baseline_runs, f"{found.change:+.2%}", f"±{half_width:.2%}", f"{found.p_value:.2g}"]


if __name__ == "__main__":
    results = REPLICATIONS
    if sys.argv[1:]:
        release, results = (Path(argument).resolve() for argument in sys.argv[1:])
        for name in SECONDS:
            record(name, release, results)
    print_table(["Experiment", "Rounds", "Change", "95% interval", "p"], [row(results / name) for name in SECONDS])
