"""Checkouts: who holds them, that they are whole, their Ruby, and how long the cache keeps them."""

import os
import shutil
import stat
import subprocess
import time
from pathlib import Path

import pytest

from rrbstats import InputError
from rrbstats.commits.checkouts import checked_out, set_up
from rrbstats.commits.git import Repository
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.session import sole_recorder
from tests.factories import write

pytestmark = pytest.mark.slow
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


def pair(repo, ref="main", **keys):
    variants = {"base": Variant(command="true", ref=ref, **keys), "branch": Variant(command="true", **keys)}
    return Experiment(variants, repo.folder)


def folders(experiment):
    return [Path(variant.directory) for variant in experiment.variants.values()]


def used(experiment):
    with checked_out(experiment) as ready:
        set_up(ready)
        return folders(ready)


def texts(experiment, name):
    return [(folder / name).read_text() for folder in used(experiment)]


def move_to_a_clone(repo, *options):
    origin = repo.folder
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, origin.as_uri(), str(origin.with_name("clone")))
    repo.folder = origin.with_name("clone")
    return origin


def users_own(repo):
    """Everything but the objects, which git may fetch."""
    files = repo.every_byte().items()
    return {path: content for path, content in files if not {"objects", "lfs"} & set(path.parts)}


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def test_a_checkout_has_one_holder_and_is_used_again_afterwards(repo):
    with checked_out(pair(repo)) as first, checked_out(pair(repo)) as second:
        assert [each.name for each in folders(first) + folders(second)] == [f"{repo.first}-{n}" for n in (1, 2, 3, 4)]
        server = subprocess.Popen(["cat"], stdin=subprocess.PIPE, close_fds=False)
    with server, checked_out(pair(repo)) as again:
        assert again.digest() == first.digest()


@pytest.mark.parametrize("copy_databases", [False, True])
def test_copying_databases_needs_a_checkout(repo, copy_databases):
    [folder] = used(Experiment({"only": Variant(command="true", copy_databases=copy_databases)}, repo.folder))
    assert folder.name == (f"{repo.first}-1" if copy_databases else "")


@pytest.mark.parametrize("name", ["ignored/key", "ignored.sqlite3"])
def test_a_file_that_is_no_longer_copied_goes_and_setup_runs_again(repo, tmp_path, name):
    write(repo.folder / name, "secret")
    setup = f"echo >> {tmp_path}/setups"
    for _ in range(2):
        assert texts(pair(repo, copy=[name], setup=setup), name) == ["secret", "secret"]
    assert len((tmp_path / "setups").read_text()) == 2
    assert [list(folder.glob("ignored*")) for folder in used(pair(repo, setup=setup))] == [[], []]
    assert len((tmp_path / "setups").read_text()) == 4


def test_a_cached_checkout_that_lost_a_file_is_made_again(repo):
    (used(pair(repo))[0] / "seconds").unlink()
    assert texts(pair(repo), "seconds") == ["0.01", "0.01"]


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_gives_whole_checkouts(repo, monkeypatch, lacking):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repo.commit("Second", seconds="0.02")
    move_to_a_clone(repo, f"--filter={lacking}")
    write(repo.folder / "new", "")
    before = users_own(repo)
    assert texts(pair(repo, repo.first), "seconds") == ["0.01", "0.02"]
    assert users_own(repo) == before


@pytest.mark.parametrize(("lacking", "named"), [("blob:none", "seconds"), ("tree:0", "the files")])
def test_a_partial_clone_without_its_remote_is_refused(repo, lacking, named):
    repo.commit("Second", seconds="0.02")
    shutil.rmtree(move_to_a_clone(repo, f"--filter={lacking}"))
    with pytest.raises(InputError, match=f"(?s)cannot check out {named} .*git fetch"):
        used(pair(repo, repo.first))


def test_a_sparse_clone_gives_whole_checkouts(repo, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repo.commit("Second", **{"lib/hidden": "whole"})
    move_to_a_clone(repo, "--filter=blob:none", "--sparse")
    write(repo.folder / "outside/new", "new")
    before = users_own(repo)
    assert texts(pair(repo), "lib/hidden") == ["whole", "whole"]
    assert (used(pair(repo))[1] / "outside/new").read_text() == "new"
    assert users_own(repo) == before


def test_the_repositorys_own_filters_apply_or_refuse(repo):
    repo.git("config", "filter.secret.clean", "tr a-z n-za-m")
    repo.commit("Enciphered", **{".gitattributes": "key filter=secret\n", "key": "plain"})
    repo.git("config", "filter.secret.smudge", "false")
    with pytest.raises(InputError, match="key: smudge filter secret failed"):
        used(pair(repo))
    repo.git("config", "filter.secret.smudge", "tr a-z n-za-m")
    assert texts(pair(repo), "key") == ["plain", "plain"]


@needs_lfs
@pytest.mark.parametrize("options", [[], ["--skip-smudge"]])
def test_lfs_files_have_their_content(repo, monkeypatch, options):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    repo.git("lfs", "install", "--local", *options)
    repo.commit("Large", **{".gitattributes": "*.bin filter=lfs\n", "data.bin": "old"})
    write(repo.folder / "data.bin", "newer")
    before = users_own(repo)
    assert texts(pair(repo), "data.bin") == ["old", "newer"]
    assert users_own(repo) == before
    assert sorted(os.listdir(used(pair(repo))[0])) == sorted(os.listdir(repo.folder))


@pytest.mark.parametrize("has_lfs", [False, pytest.param(True, marks=needs_lfs)])
def test_an_lfs_file_without_its_content_is_refused(repo, tmp_path, monkeypatch, has_lfs):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"
    repo.commit("Large", **{".gitattributes": "*.bin filter=lfs\n", "data.bin": pointer})
    if not has_lfs:
        (tmp_path / "git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"(?s)data\.bin.*git lfs fetch"):
        used(pair(repo))


def test_only_the_user_can_read_the_cache(repo):
    cache = Repository(repo.folder).cache
    places = [cache.parent, cache, cache.with_name("of-an-earlier-release")]
    for place in places:
        place.mkdir(parents=True, exist_ok=True)
        place.chmod(0o755)
    used(pair(repo))
    assert [stat.S_IMODE(place.stat().st_mode) for place in places] == [0o700] * 3


def test_edits_do_not_pile_up_and_the_base_stays(repo, tmp_path):
    cache, copies = Repository(repo.folder).cache, []
    write(cache / "objects/ab/of-an-earlier-release", "")
    write(repo.folder / "seconds", "held")
    with checked_out(pair(repo)) as held:
        for edit in range(4):
            write(repo.folder / "seconds", str(edit))
            base, copy = used(pair(repo, setup="echo >> built"))
            copies.append(copy)
        kept = {*folders(held), base, *copies[-2:]}
        assert set((cache / "checkouts").iterdir()) == kept | {each.with_suffix(".lock") for each in kept}
    assert (base / "built").read_text() == "\n"
    assert not (cache / "objects").exists()
    assert repo.git("-C", str(copy), "show", "HEAD:seconds") == "3"


def test_the_commits_used_last_stay(repo):
    commits = [repo.commit(str(number)) for number in range(6)]
    for commit in [*commits[:5], commits[0], commits[5]]:
        [folder] = used(Experiment({"only": Variant(command="true", ref=commit)}, repo.folder))
    assert [each for each in commits if not folder.with_name(f"{each}-1").exists()] == [commits[1]]


def test_old_runs_go_unless_they_are_being_recorded(repo):
    runs = Repository(repo.folder).cache / "runs"
    for number in range(103):
        age(write(runs / f"{number}/run.json", "").parent, days=number)
    age(write(runs / "skipped.txt", ""), days=200)
    with sole_recorder(runs / "102"):
        used(pair(repo))
    assert set(os.listdir(runs)) == {str(number) for number in [*range(100), 102]}


def test_the_caches_of_repositories_unused_for_a_month_go(repo):
    cache = Repository(repo.folder).cache
    for name, days in {"unused": 32, "used": 29, "held": 32}.items():
        age(write(cache.with_name(name) / "checkouts/a-1.lock", ""), days)
        age(cache.with_name(name), 90)
    with sole_recorder(cache.with_name("held") / "runs/one"):
        age(cache.with_name("held"), 90)
        used(pair(repo))
    assert set(os.listdir(cache.parent)) == {cache.name, "used", "held"}


@pytest.fixture
def rubies(tmp_path, monkeypatch):
    monkeypatch.setenv("RBENV_ROOT", str(tmp_path / "rbenv"))
    for version in ("7.4.2", "7.4.9", "7.4.10", "7.4.11-preview1", "7.40.0"):
        os.chmod(write(tmp_path / f"rbenv/versions/{version}/bin/ruby", f"#!/bin/sh\nprintf {version}"), 0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/rbenv/versions/7.4.2/bin:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        (".ruby-version", "7.4\n", "7.4.10"),
        (".ruby-version", "7.4.11-preview1\n", "7.4.11-preview1"),
        ("mise.toml", '[tools]\nruby = "7.4"', "7.4.10"),
        (".mise.toml", '[tools]\nruby = ["7.4.9", "7.40"]', "7.4.9"),
        ("mise.toml", '[tools]\nruby = { version = "7.40" }', "7.40.0"),
        ("mise.toml", '[tools]\nnode = "7.40"', "7.4.2"),
        ("mise.toml", "tools = [", "7.4.2"),
    ],
)
def test_a_commit_gets_the_ruby_that_it_asks_for(repo, rubies, name, text, version):
    repo.commit("A Ruby", **{name: text})
    (repo.folder / name).unlink()
    with checked_out(pair(repo)) as ready:
        found = [subprocess.check_output("ruby", env=each.environment(), text=True) for each in ready.variants.values()]
    assert found == [version, "7.4.2"]


def test_a_missing_ruby_is_the_failure_of_its_variant(repo):
    write(repo.folder / ".ruby-version", "9.9\n")
    with pytest.raises(RunFailed, match=r"Ruby 9\.9") as failure:
        used(pair(repo))
    assert failure.value.variant == "branch"
