"""How often `bisect` names the wrong one of 32 simulated commits: python -m benchmarks.bisection"""

import numpy as np

import rrbstats
from benchmarks.simulation import in_parallel, make_run, print_table
from rrbstats.commits.search import Search
from rrbstats.runs import Round
from rrbstats.stats.sequential import FIRST_LOOK, SequentialDesign

COMMITS, CAP, TRIALS = 32, 20, 200


def asking(rng, times, noise, broken=(), rounds_made=None):
    """Return what answers the search as the recorder would, for commits that take these `times`."""
    design = SequentialDesign(CAP)

    def ask(question):
        if question.after in broken:
            return None
        a, b = (
            [
                make_run(samples={"time": np.array([time])}, round=Round("r", number), schedule="turns", design=design)
                for number, time in enumerate(times[place] * rng.lognormal(0, noise / np.sqrt(2), CAP))
            ]
            for place in (question.before, question.after)
        )
        for rounds in range(FIRST_LOOK + 1, CAP + 1, 2):  # Two jobs add two rounds at a time.
            row = rrbstats.compare(a[:rounds], b[:rounds], confidence=1 - question.level).deciding
            if question.is_settled(row):
                break
        if rounds_made is not None:
            rounds_made.append(rounds)
        return row

    return ask


def outcome(seed, changes, noise):
    """Plant the `changes` at random commits, break another, and return what the search made of it."""
    rng, rounds = np.random.default_rng(seed), []
    broken, *guilty = rng.choice(range(1, COMMITS), 1 + len(changes), replace=False).tolist()
    times = np.ones(COMMITS + 1)
    for place, change in zip(guilty, changes, strict=True):
        times[place:] *= 1 + change
    search = Search(asking(rng, times, noise, {broken}, rounds))
    whole = search.confirm(0, COMMITS)
    found = search.culprits(0, COMMITS, whole) if whole else []
    named = {each.after for each in found if each.after - each.before == 1}
    if named - set(guilty):
        return "wrong", sum(rounds)
    return "all named" if named and named == set(guilty) else "some or a range" if found else "no change", sum(rounds)


def row(case):
    changes, noise = case
    kinds, rounds = zip(*(outcome(seed, changes, noise) for seed in range(TRIALS)), strict=True)
    shares = [f"{kinds.count(kind) / TRIALS:.1%}" for kind in ("all named", "some or a range", "no change", "wrong")]
    return [
        " and ".join(f"{each:.0%}" for each in changes) or "none",
        f"{noise:.0%}",
        *shares,
        f"{np.mean(rounds):.0f}",
    ]


if __name__ == "__main__":
    cases = [([], 0.02), ([0.05], 0.01), ([0.05], 0.03), ([0.05], 0.06), ([0.05, 0.05], 0.01)]
    header = ["Planted", "Noise of a round", "Named", "Some, or a range", "Not confirmed", "A wrong commit", "Rounds"]
    print_table(header, in_parallel(row, cases))
