"""Variants that are commits, and `pr`."""

import json
import os

import pytest

import rrbstats
from rrbstats import InputError
from tests.commits.conftest import Repo
from tests.factories import cli, write

pytestmark = pytest.mark.slow


def experiment(repo, keys, ref="main", folder="."):
    return write(
        repo.folder / folder / "rrbstats.toml", f"{keys}\n[variants.old]\nref = {json.dumps(ref)}\n[variants.new]"
    )


def test_pr_fails_on_uncommitted_changes_and_leaves_the_repository_as_it_was(repo):
    repo.git("checkout", "-qb", "feature")
    repo.commit("Harmless", notes="hello")
    repo.git("checkout", "-q", "main")
    repo.commit("Main moves on", seconds="0.5")
    repo.git("checkout", "-q", "feature")
    write(repo.folder / "untracked", "0.15")
    write(repo.folder / "work.sh", "touch made-by-the-run; sleep $(cat untracked)\n")
    before = repo.every_byte()
    outcome = cli("pr", "--format", "json")
    assert (outcome.exit_code, json.loads(outcome.stdout)["status"]) == (1, "failed")
    assert json.loads(outcome.stdout)["comparison"]["metrics"]["time"]["baseline"] < 0.3
    assert repo.every_byte() == before
    assert "Resuming" in cli("pr").stderr


def test_pr_passes_a_change_that_helps(repo):
    repo.commit("Slow", seconds="0.1")
    write(repo.folder / "seconds", "0.01")
    outcome = cli("pr", "main", "--runs", 10)
    assert (outcome.exit_code, outcome.stdout[:6]) == (0, "Passed")


def test_setup_runs_once_a_commit_and_copy_brings_ignored_files(repo, tmp_path):
    write(repo.folder / "ignored.key", "key")
    setup = f'setup = "touch built; echo >> {tmp_path}/setups"'
    experiment(repo, f'command = "test -e built -a -e ignored.key"\ncopy = ["ignored.key"]\n{setup}')
    for out in ("one", "two"):
        cohorts = rrbstats.record(runs=2, out=tmp_path / out)
    assert len((tmp_path / "setups").read_text()) == 2
    keys = [(label, cohort.runs[0].keys["commit"], cohort.runs[0].keys["dirty"]) for label, cohort in cohorts.items()]
    assert keys == [("old", repo.first, False), ("new", repo.first, True)]
    assert not (repo.folder / "built").exists()


def test_resuming_after_a_ref_has_moved_is_refused(repo, tmp_path):
    experiment(repo, 'command = "true"')
    rrbstats.record(runs=1, out=tmp_path / "out")
    repo.commit("More")
    with pytest.raises(InputError, match="has moved"):
        rrbstats.record(runs=2, out=tmp_path / "out")


@pytest.mark.parametrize("ref", ["--output=made", "$(touch made)", "no such"])
def test_a_ref_is_text(repo, tmp_path, ref):
    experiment(repo, 'command = "true"', ref)
    with pytest.raises(InputError, match="names no commit"):
        rrbstats.record(runs=1, out=tmp_path / "out")
    assert not (repo.folder / "made").exists()


def test_an_app_in_a_subfolder_with_a_submodule(repo, tmp_path):
    library = Repo(tmp_path / "library")
    repo.git("submodule", "-q", "add", str(library.folder), "app/lib")
    path = experiment(repo, 'command = "test -e lib/work.sh"', folder="app")
    repo.commit("With a submodule")
    assert len(rrbstats.record(path, runs=1, out=tmp_path / "out")["old"]) == 1
    write(repo.folder / "app/lib/work.sh", "edited")
    with pytest.raises(InputError, match="app/lib: the submodule has uncommitted changes"):
        rrbstats.record(path, runs=1, out=tmp_path / "out")


def test_a_shallow_clone_and_no_repository_are_named(repo, tmp_path, monkeypatch):
    repo.git("checkout", "-qb", "feature")
    repo.commit("Second")
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.folder.as_uri(), str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    assert "git fetch --unshallow" in cli("pr", "origin/main").stderr
    monkeypatch.chdir(write(tmp_path / "plain/rrbstats.toml", 'command = "true"').parent)
    outcome = cli("pr")
    assert (outcome.exit_code, "needs a git repository" in outcome.stderr) == (2, True)


def test_each_side_runs_on_its_own_ruby(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("RBENV_ROOT", str(tmp_path / "rbenv"))
    repo.commit("An old Ruby", **{".ruby-version": "ruby-1.2.3\n"})
    write(repo.folder / ".ruby-version", "9.9.9\n")
    experiment(repo, f'command = "command -v ruby >> {tmp_path}/rubies; true"')
    for version in ("1.2.3", "9.9.9"):
        with pytest.raises(InputError, match=f"Ruby {version}"):
            rrbstats.record(runs=1, out=tmp_path / "out")
        os.chmod(write(tmp_path / f"rbenv/versions/{version}/bin/ruby", "#!/bin/sh\n"), 0o755)
    rrbstats.record(runs=1, out=tmp_path / "out")
    assert (tmp_path / "rubies").read_text().count("1.2.3") == 1


def test_copy_leaves_a_commits_own_files_alone(repo, tmp_path):
    write(repo.folder / "seconds", "0.2")
    experiment(repo, f'command = "cat seconds >> {tmp_path}/seen"\ncopy = ["sec*"]')
    rrbstats.record(runs=1, out=tmp_path / "out")
    assert (tmp_path / "seen").read_text().count("0.2") == 1


def test_copy_never_writes_through_a_link(repo, tmp_path):
    precious = write(tmp_path / "shared/ignored.key", "precious")
    (repo.folder / "storage").symlink_to(precious.parent)
    repo.commit("A link")
    (repo.folder / "storage").unlink()
    write(repo.folder / "storage/ignored.key", "scratch")
    experiment(repo, 'command = "true"\ncopy = ["storage/ignored.key*"]')
    with pytest.raises(InputError, match="leads out of the checkout"):
        rrbstats.record(runs=1, out=tmp_path / "out")
    assert precious.read_text() == "precious"


def test_runs_in_the_repository_resume_until_a_copied_file_changes(repo):
    write(repo.folder / "ignored.key", "one")
    experiment(repo, 'command = "true"\ncopy = ["ignored.key"]')
    assert [len(rrbstats.record(runs=runs, out="runs")["new"]) for runs in (1, 2)] == [1, 2]
    write(repo.folder / "ignored.key", "another")
    with pytest.raises(InputError, match="new --out"):
        rrbstats.record(runs=2, out="runs")


def test_two_variants_of_one_commit_have_their_own_builds(repo, tmp_path):
    variants = "".join(f'[variants.{name}]\nref = "main"\nenv = {{ FLAG = "{name}" }}\n' for name in "ab")
    keys = f'setup = "echo $FLAG > built"\ncommand = "cat built >> {tmp_path}/seen"\n'
    rrbstats.record(write(repo.folder / "rrbstats.toml", keys + variants), runs=1, out=tmp_path / "out")
    assert sorted((tmp_path / "seen").read_text().split()) == ["a", "b"]


def test_pr_does_not_pass_a_commit_against_itself(repo):
    outcome = cli("pr")
    assert (outcome.exit_code, "nothing differs from main" in outcome.stderr) == (2, True)
