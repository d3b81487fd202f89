"""What counts as reached and as compared, and what that does to a ruling, without booting an app."""

import json
from pathlib import Path

import pytest

import rrbstats
from rrbstats.commits.branch_ruling import BranchRuling
from rrbstats.commits.changes import Change, Part
from rrbstats.commits.reach import _compared, reach_of
from rrbstats.recorder.experiment import read_experiment
from rrbstats.recorder.trial import Note, Visit
from rrbstats.runs.findings import finding
from rrbstats.runs.reach import Reach
from tests.factories import write

METHOD = Part("total", 10, 12, is_method=True, is_new=False)
NEW_METHOD = Part("tax", 20, 22, is_method=True, is_new=True)
BLOCK = Part("scope", 3, 5, is_method=False, is_new=False)


def note(kind, line, file="a.rb", folder="/shop"):
    return Note(kind, str(Path(folder, file).resolve()), line)


@pytest.mark.parametrize(
    ("parts", "notes", "of_new_pages", "has_run", "idle"),
    [
        ([METHOD], [note("ran", 10)], [], True, []),
        ([METHOD], [note("ran", 12)], [], True, []),
        ([METHOD], [note("ran", 9), note("ran", 13), note("used", 11)], [], False, ["total"]),
        ([METHOD], [note("ran", 11, "b.rb")], [], False, ["total"]),
        ([METHOD], [note("loading", 10), note("used", 0)], [], False, ["total"]),
        ([METHOD, NEW_METHOD], [note("ran", 11)], [], True, ["tax"]),
        ([METHOD], [], [note("ran", 11)], False, ["total"]),
        ([NEW_METHOD], [], [note("ran", 21)], True, []),
        ([BLOCK], [note("used", 0)], [], False, ["scope"]),
        ([BLOCK], [note("loading", 3), note("used", 0)], [], True, []),
        ([], [note("ran", 1)], [], True, []),
        ([], [note("loaded", 0), note("used", 0, "b.rb")], [note("used", 0)], False, []),
    ],
)
def test_a_file_is_reached_only_if_its_changed_code_ran(parts, notes, of_new_pages, has_run, idle):
    reach = reach_of([Change(parts, False, "a.rb")], Path("/shop"), set(notes), of_new_pages)
    assert (reach.ran, reach.not_run) == ((["a.rb"], []) if has_run else ([], ["a.rb"]))
    assert reach.idle == {"a.rb": idle}


@pytest.fixture
def compared(tmp_path):
    """Try pages /0, /1 and so on, given as their two statuses. On the branch, each runs a method in its own file."""

    def run(*statuses, part=METHOD, profile=True, can_profile=True):
        places = range(len(statuses))
        keys = f"command = 'serve {{port}}'\npaths = {[f'/{place}' for place in places]}\n"
        keys += "profile = true\n" if profile else ""
        experiment = read_experiment(write(tmp_path / "e.toml", keys + "[variants.base]\n[variants.branch]"))
        folder = experiment.variants["branch"].directory
        before = [Visit(status, 0.1, set()) for status, _ in statuses]
        after = [Visit(statuses[place][1], 0.1, {note("ran", part.first, f"{place}.rb", folder)}) for place in places]
        changes = [Change([part], False, f"{place}.rb") for place in places]
        return _compared(experiment, changes, before, after, set(), can_profile)

    return run


EVERY_KIND = ((200, 200), (200, 500), (404, 200), (500, 503))


def test_the_pages_that_work_on_the_base_are_compared(compared):
    experiment, reach, [broken] = compared(*EVERY_KIND)
    assert [each.paths for each in experiment.variants.values()] == [["/0", "/1"]] * 2
    assert (reach.ran, reach.not_run) == (["0.rb"], ["1.rb", "2.rb", "3.rb"])
    assert reach.remarks == ["Not compared, since they work only on the branch: /2."]
    assert (broken.code, broken.summary) == ("broken_pages", "1 of the 4 pages fails on both sides")
    assert broken.message == "These fail on both sides: /3 gives HTTP 500."


def test_a_new_page_vouches_for_new_code(compared):
    assert compared(*EVERY_KIND, part=NEW_METHOD).reach.ran == ["0.rb", "2.rb"]


def test_pages_that_all_work_leave_nothing_to_say(compared):
    tried = compared((200, 200), (200, 200))
    assert (tried.findings, tried.reach.remarks, tried.reach.not_run) == ([], [], [])


@pytest.mark.parametrize(("profile", "can_profile"), [(True, True), (True, False), (False, True)])
def test_methods_are_profiled_only_if_that_is_wanted_and_possible(compared, profile, can_profile):
    variants = compared((200, 200), profile=profile, can_profile=can_profile).experiment.variants
    assert [each.profile for each in variants.values()] == [profile and can_profile] * 2


@pytest.mark.parametrize(
    ("times", "status", "codes"),
    [
        ([90, 91, 89], "inconclusive", ["not_reached", "no_data"]),
        ([100, 103, 97], "inconclusive", ["not_reached", "no_data", "not_ruled_out"]),
        ([120, 121, 119], "failed", ["regression", "not_reached", "no_data"]),
    ],
)
def test_code_that_never_ran_blocks_a_pass_but_not_a_failure(times, status, codes):
    outcome = rrbstats.gate([100, 101, 99], times, metric="time")
    reached, missed, no_data = Reach(ran=["a.rb"]), Reach(not_run=["a.rb"]), finding("no_data", "No rows.")
    assert BranchRuling(0.02, outcome, None, reached, []).status == outcome.status
    found = BranchRuling(0.02, outcome, None, missed, [no_data])
    assert (found.status, [each.code for each in found.reasons]) == (status, codes)
    assert str(found).startswith(status.capitalize()) and json.loads(found.to_json())["more_runs"] is None
    assert BranchRuling(0.02, None, outcome, reached, [no_data]).status == status
