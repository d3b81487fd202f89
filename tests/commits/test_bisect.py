import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import rrbstats
from benchmarks.bisection import asking, outcome
from rrbstats.commits.bisecting import Bisection, Bisector
from rrbstats.commits.search import Culprit, Search
from tests.factories import cli, write

SERVER = 'command = "serve {port}"\npaths = ["/"]\nload_threads = 1'


def found(times, noise=0.003, broken=(), seed=0):
    search = Search(asking(np.random.default_rng(seed), np.array(times), noise, broken))
    whole = search.confirm(0, len(times) - 1)
    return [(each.before, each.after) for each in search.culprits(0, len(times) - 1, whole)] if whole else None


@pytest.mark.parametrize("place", range(1, 9))
@pytest.mark.parametrize("time", [1.1, 0.9])
def test_the_commit_is_found_wherever_it_is(place, time):
    assert found([1.0] * place + [time] * (9 - place)) == [(place - 1, place)]


def test_two_commits_that_share_the_change_are_both_named():
    assert found([1, 1, 1.05, 1.05, 1.05, 1.05, 1.1, 1.1, 1.1]) == [(1, 2), (5, 6)]


def test_a_commit_beside_a_broken_one_gives_a_range():
    assert found([1, 1, 1, 1, 1.1, 1.1, 1.1], broken={3}) == [(2, 4)]


def test_without_a_change_nothing_is_searched():
    assert found([1.0] * 9) is None


def test_a_commit_that_fresh_runs_do_not_confirm_is_not_named():
    rng = np.random.default_rng(0)
    misleading, truthful = (asking(rng, np.array(times), 0.003) for times in ([1, 1.1, 1.1, 1.1], [1, 1, 1, 1.1]))
    search = Search(lambda question: (truthful if question.purpose == "confirm" else misleading)(question))
    assert [each[:2] for each in search.culprits(0, 3, search.confirm(0, 3))] == [(0, 3)]


@pytest.mark.parametrize(
    ("metric", "before", "after", "headline", "whole"),
    [
        (
            "throughput",
            [100, 101, 99],
            [90, 91, 89],
            "handles 10% fewer requests a second than its parent (interval 7.8% to 12.1%, over 3 rounds)",
            "-10.0%, interval -12.1% to -7.8%",
        ),
        (
            "queries",
            [3] * 3,
            [9] * 3,
            "makes 200% more queries a request than its parent (exact, over 3 rounds)",
            "+200.0%, exact",
        ),
        ("queries", [0] * 3, [9] * 3, "goes from 0 to 9.000 in queries (over 3 rounds)", "from 0 to 9.000"),
    ],
)
def test_each_sentence_keeps_to_one_sign(metric, before, after, headline, whole):
    row = rrbstats.compare(before, after, metric=metric).deciding
    answer = Bisection({"good": "Old", "bad": "New"}, row, [Culprit(0, 1, row)], skipped=[])
    assert str(answer).split("\n\n") == [
        f'bad "New" {headline}.',
        f"Between good and bad the whole change is {whole}, over 3 rounds.",
    ]


@pytest.mark.parametrize(
    ("change", "waits_differ", "schedule"),
    [
        (0.02, False, "duet"),
        (-0.1, False, "duet"),
        (0.019, False, "turns"),
        (0.1, True, "turns"),
        (None, False, "turns"),
    ],
)
def test_only_a_clear_change_in_computing_is_searched_in_duets(repo, change, waits_differ, schedule):
    repo.commit("Next")
    file = write(repo.folder / "server.toml", SERVER)
    bisector = Bisector(file, repo.first, "main", None, None, rounds=4, jobs=1)
    whole = None if change is None else SimpleNamespace(change=change)

    def confirm(before, after):
        assert bisector._experiment(before, after).schedule == "duet"
        bisector._waits_differ = waits_differ
        return whole

    assert bisector._confirmed_in_a_duet(SimpleNamespace(confirm=confirm), 1) is (whole if schedule == "duet" else None)
    assert bisector._experiment(0, 1).schedule == schedule


@pytest.mark.slow
def test_noisy_searches_seldom_name_a_wrong_commit():
    assert [outcome(seed, [0.05], 0.04)[0] for seed in range(40)].count("wrong") <= 2


@pytest.mark.slow
def test_a_timed_command_is_bisected_over_a_real_history(repo):
    repo.commit("Nothing")
    broken = repo.commit("Broken", seconds="none")
    repo.commit("Mended", seconds="0.01")
    slow = repo.commit("Wait *longer* for @someone", seconds="0.12")
    last = repo.commit("Nothing again")
    first = cli("bisect", repo.first, "main", "--format", "json")
    answer = json.loads(first.stdout)
    [why] = re.findall(r"its output are in (.*)", first.stderr)
    assert "invalid time interval" in Path(why).read_text()
    assert (answer["commit"], answer["range"], answer["skipped"]) == (slow, None, [broken])
    again = cli("bisect", repo.first, last, "--format", "markdown")
    assert (again.exit_code, r"Wait \*longer\* for \@someone" in again.stdout, " left" in again.stderr) == (
        0,
        True,
        False,
    )
    assert "not an earlier commit" in cli("bisect", last, repo.first).stderr
