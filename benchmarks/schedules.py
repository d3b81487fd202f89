"""The three schedules on real programs: python -m benchmarks.schedules [JOB...]

It needs the subjects that data/replications/setup.sh puts in $LAB, hyperfine, an idle machine, and 40 minutes.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np

import rrbstats
from benchmarks.simulation import print_table
from rrbstats.recorder.cpu import running_on
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.session import Session
from rrbstats.recorder.signals import stop_signals_raise
from rrbstats.stats.sequential import MOST_ROUNDS

SUBJECTS = Path(__file__).resolve().parents[1] / "data/replications/subjects"
PAGES = [*["/projects"] * 3, *(f"/projects/p{n}{page}" for n in (0, 2, 4) for page in ("", "/issues"))]
PAGES += ["/issues/1", "/issues/250", "/issues/500"]
MACHINE_SECONDS = 360
QUICK_SERVER = """
server = TCPServer.new("127.0.0.1", Integer(ENV["PORT"]))
loop do
  client = server.accept
  client.readpartial(4096)
  body = (1..8000).map(&:to_s).join
  client.write("HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\n#{body[0, 2]}")
  client.close
end
"""


def record(variants, rounds=MOST_ROUNDS, seconds=None, jobs=1):
    """Return each variant's runs: so many rounds, or as many as fit in `seconds`."""
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Experiment(variants, SUBJECTS), Path(folder), rule=None, compress=False, jobs=jobs)
        begun = time.monotonic()
        for batches in session.pending(rounds):
            session.record(batches)
            number = batches[-1].number
            is_whole = len(session.finished) == number * len(variants)
            if seconds and is_whole and (time.monotonic() - begun) * (number + 1) / number > seconds:
                break
        return session.cohorts()


def redmine(schedule, database, rackup="config.ru", requests=60, **env):
    return Variant(
        schedule=schedule,
        prepare=f'cp "$LAB/seed.sqlite3" "$LAB/{database}.sqlite3"',
        command=f"./redmine.sh {{port}} {rackup}",
        env={"DATABASE": database, "WEB_CONCURRENCY": 0, "RAILS_MAX_THREADS": 1, **env},
        ready_path="/",
        paths=PAGES,
        requests=requests,
        warmup=12,
        load_threads=1,
    )


def half_width(row):
    return (row.change_high - row.change_low) / 2


def change(row):
    return f"{row.change:+.2%} ({row.change_low:+.2%} to {row.change_high:+.2%})"


def precision():
    """Identical Redmines, for the same machine time under each schedule."""
    rows = {}
    for schedule in ("rounds", "turns", "duet"):
        cohorts = record({name: redmine(schedule, name) for name in "ab"}, seconds=MACHINE_SECONDS)
        rows[schedule] = rrbstats.compare(*cohorts.values()).deciding
        print(schedule, change(rows[schedule]), file=sys.stderr)
    print_table(
        ["Schedule", "Decides", "Rounds", "Change", "95% interval", "Narrower than `rounds`"],
        [
            [
                *(schedule, row.name, row.baseline_runs, f"{row.change:+.2%}", f"±{half_width(row):.2%}"),
                f"{half_width(rows['rounds']) / half_width(row):.1f} times",
            ]
            for schedule, row in rows.items()
        ],
    )


def boots(seconds=75):
    """What the spread between identical Redmines depends on: how they boot, and where the client runs."""

    def spread(jobs=1, **keys):
        short = {name: redmine("duet", f"{name}-{{job}}", requests=12) for name in "abcd"}
        variants = {name: msgspec.structs.replace(each, warmup=4, **keys) for name, each in short.items()}
        cohorts = record(variants, seconds=seconds, jobs=jobs).values()
        logs = np.log([[run.value("cpu") for run in cohort] for cohort in cohorts])
        return [logs.size, f"{np.sqrt(2 * logs.var(axis=0, ddof=1).mean()):.2%}"]

    with mock.patch("rrbstats.recorder.physical_memory.BYTES_A_SERVER", 0):
        table = [["in turn", "another core", *spread()]]
    table.append(["in turn, with memory dealt out", "another core", *spread()])
    table.append(["together", "another core", *spread(boot="together")])
    with running_on({max(os.sched_getaffinity(0))}):
        table.append(["together", "the servers' core", *spread(boot="together")])
    print_table(["Boot", "Client on", "Boots", "Spread of a round's ratio"], table)


def false_alarms(experiments=40):
    """Identical quick servers, one with a long name, which also stands in its environment."""
    table, command = [], f"exec ruby --disable-gems -rsocket -e {shlex.quote(QUICK_SERVER)}"
    for schedule in ("turns", "duet"):
        keys = {
            "schedule": schedule,
            "command": command,
            "paths": ["/"],
            "requests": 16,
            "warmup": 2,
            "load_threads": 1,
        }
        rows = []
        for number in range(experiments):
            variants = {name: Variant(**keys, env={"NAME": name}) for name in ("a", "b" * (2 + number))}
            rows.append(rrbstats.compare(*record(variants, rounds=3).values()).deciding)
        changes = np.array([row.change for row in rows])
        bias = f"{changes.mean():+.2%} ± {2 * changes.std(ddof=1) / np.sqrt(experiments):.2%}"
        table.append([schedule, experiments, sum(row.p_value < 0.05 for row in rows), bias])
    print_table(["Schedule", "Experiments", "False alarms", "Mean change"], table)


def endpoint_false_alarms(recorded=80, draws=400):
    """Identical quick servers with 20 endpoints: how often do a few of their rounds flag any?"""
    command = f"exec ruby --disable-gems -rsocket -e {shlex.quote(QUICK_SERVER)}"
    load = {"paths": [f"/{number}" for number in range(20)], "requests": 100, "warmup": 2, "load_threads": 1}
    variant = Variant(schedule="turns", command=command, **load)
    cohorts = record({"a": variant, "b": variant}, rounds=recorded).values()
    rng, table = np.random.default_rng(1), []
    for rounds in (3, 6, 10):
        flagged = 0
        for _ in range(draws):
            chosen = rng.choice(recorded, rounds, replace=False)
            sides = ([cohort.runs[index] for index in chosen] for cohort in cohorts)
            rows = rrbstats.compare(*sides, percentiles=[]).endpoints().rows
            flagged += any(row.verdict in ("improved", "regressed") for row in rows)
        table.append([rounds, len(rows), f"{flagged / draws:.1%}"])
    print_table(["Rounds", "Endpoints tested", "Comparisons with any flagged"], table)


def planted():
    """Redmine with known slowdowns, in one duet."""
    plans = {"none": (0, "all"), **{f"{share:.0%}": (share, "all") for share in (0.01, 0.02, 0.05, 0.2)}}
    plans["20% of the Rack call alone"] = (0.2, "app")
    variants = {}
    for number, (name, (share, of)) in enumerate(plans.items()):
        rackup = '"$PWD/redmine_slowed.ru"'
        variants[name] = redmine("duet", f"planted{number}", rackup, SLOWDOWN=share, SLOWDOWN_OF=of)
    results = rrbstats.compare_all(record(variants, rounds=10))
    print_table(["Planted", "Measured"], [[name, change(result.deciding)] for name, result in results.items()])


def background():
    """MJIT, which compiles in child processes while Redmine serves."""
    table = []
    for schedule in ("turns", "duet"):
        options = {"plain": "", "mjit": "--mjit"}
        variants = {name: redmine(schedule, name, requests=20, RUBYOPT=option) for name, option in options.items()}
        result = rrbstats.compare(*record(variants, rounds=1).values())
        shares = [f"{run.background:.0%}" for run in result.sides.runs]
        table.append([schedule, *shares, any(caveat.code == "background_work" for caveat in result.caveats)])
    print_table(["Schedule", "Background, plain", "Background, MJIT", "Caveat"], table)


def commands():
    """A Ruby loop against one with 2% more iterations, as a duet and then in hyperfine, with as many executions."""
    loops = [f"ruby --disable-gems -e '{count}.times {{}}'" for count in (20_000_000, 20_400_000)]
    cohorts = record({loop: Variant(command=loop, schedule="duet") for loop in loops}, rounds=12)
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, "hyperfine.json")
        subprocess.run(["hyperfine", "--style=none", "--runs=12", "--export-json", export, *loops], check=True)
        timed = {each["command"]: each["times"] for each in json.loads(export.read_text())["results"]}
    duet, hyperfine = rrbstats.compare(*cohorts.values()), rrbstats.compare(*timed.values(), metric="time")
    print_table(["Tool", "Measured"], [["duet", change(duet.deciding)], ["hyperfine", change(hyperfine.deciding)]])


if __name__ == "__main__":
    jobs = {
        job.__name__: job
        for job in (precision, boots, false_alarms, planted, background, commands, endpoint_false_alarms)
    }
    with stop_signals_raise():
        for name in sys.argv[1:] or jobs:
            jobs[name]()
