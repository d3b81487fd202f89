"""Checking commits out into our cache, and pointing an experiment's variants at them.

A checkout is a repository of its own that borrows the user's objects, so none is ever registered as their worktree.
"""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rrbstats._git import GitFailed, git
from rrbstats.commits.cache import IS_COMMIT, own_slot, prune
from rrbstats.commits.copying import check_patterns, copy_ignored
from rrbstats.commits.git import Repository, missing_files
from rrbstats.commits.rubies import own_ruby, wanted_version
from rrbstats.errors import InputError
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.process import blaming
from rrbstats.recorder.progress import notice
from rrbstats.report.files import write_atomically

SUBMODULE_MODE = "160000"
# The list of the files that `copy` brought. It is written last, so a checkout without it is unfinished.
_COPIED = ".git/rrbstats/copied"
_SQLITE_JOURNALS = ("-wal", "-shm", "-journal")


@contextlib.contextmanager
def checked_out(experiment: Experiment, out: Path | None = None, always: bool = False) -> Iterator[Experiment]:
    """Give each variant a checkout of its own while the block lasts, if any has a `ref` or `copy_databases`.

    Those without a `ref` get a copy of the working tree, less `out`.
    """
    if not always and not any(variant.ref or variant.copy_databases for variant in experiment.variants.values()):
        yield experiment
        return
    apps = [experiment.folder / variant.directory for variant in experiment.variants.values()]
    # Pruning ends first, while our own checkouts are still held.
    with contextlib.ExitStack() as held, contextlib.ExitStack() as pruning:
        for cache in {Repository(app).cache for app in apps}:
            pruning.callback(prune, cache)
        variants = {
            name: _in_checkout(each, experiment.folder, out, held) for name, each in experiment.variants.items()
        }
        folders = [*apps, *(Path(variant.directory) for variant in variants.values())]
        # Where all ask for the user's own Ruby, the shell's is the right one, whatever its exact version.
        has_one_ruby = len(set(map(wanted_version, folders))) == 1
        for name, variant in variants.items():
            with blaming(name):
                ruby = {} if has_one_ruby else own_ruby(Path(variant.directory))
            variants[name] = msgspec.structs.replace(variant, env=ruby | variant.env)
        yield msgspec.structs.replace(experiment, variants=variants)


def _in_checkout(variant: Variant, folder: Path, out: Path | None, held: contextlib.ExitStack) -> Variant:
    app = (folder / variant.directory).resolve()
    repository = Repository(app)
    commit = repository.commit_of(variant.ref or "HEAD")
    check_patterns(variant.copy, app)
    with tempfile.TemporaryDirectory() as store:
        content = commit if variant.ref else repository.snapshot(Path(store), without=out)
        checkout = held.enter_context(own_slot(repository.cache, content))
        directory = checkout / app.relative_to(repository.top)
        copied = _refreshed(variant.copy, app, directory, checkout)
        if copied is None:
            shutil.rmtree(checkout, ignore_errors=True)
            shutil.copytree(store, checkout / ".git/objects", dirs_exist_ok=True)
            _check_out(repository, content, checkout)
            if not directory.is_dir():
                raise InputError(
                    f"{variant.ref or 'the working tree'}: git has no folder {app.relative_to(repository.top)}"
                )
            (checkout / ".git/rrbstats").mkdir()
            copied = copy_ignored(variant.copy, app, directory, checkout)
    if content == commit:
        (checkout / IS_COMMIT).touch()
    write_atomically(checkout / _COPIED, json.dumps([str(directory / name) for name, _, _ in copied]))
    # New data needs no new `setup`, but a new lock file or key may, and so may a database that comes or goes.
    for_setup = [each[0] if ".sqlite" in each[0] else each for each in copied if not each[0].endswith(_SQLITE_JOURNALS)]
    (checkout / ".git/rrbstats/wanted").write_text(_digest(variant.setup, variant.env, directory, for_setup))
    env = dict(variant.env)
    if "BUNDLE_GEMFILE" in os.environ:  # It names the working tree's.
        env.setdefault("BUNDLE_GEMFILE", str(directory / Path(os.environ["BUNDLE_GEMFILE"]).name))
    # This puts the copied files into the experiment's fingerprint, so runs of older ones are not used again.
    env["RRBSTATS_COPIED"] = _digest(copied)
    tags = variant.tags | {"commit": commit, "dirty": content != commit} | repository.place_of(commit)
    return msgspec.structs.replace(variant, directory=str(directory), env=env, tags=tags)


def _refreshed(patterns: list[str], app: Path, directory: Path, checkout: Path) -> list[tuple[str, int, int]] | None:
    """Copy into a cached checkout, and return what was copied. Return None if it has to be made anew."""
    if not (checkout / _COPIED).exists() or not directory.is_dir():
        return None
    earlier = json.loads((checkout / _COPIED).read_text())
    (checkout / _COPIED).unlink()
    try:
        if missing_files(checkout):
            return None
    except GitFailed:
        return None
    copied = copy_ignored(patterns, app, directory, checkout)
    # To delete a file that has left `copy` is not enough, since `setup` may have built something from it.
    unwanted = set(earlier) - {str(directory / name) for name, _, _ in copied}
    return None if any(map(os.path.exists, unwanted)) else copied


def set_up(experiment: Experiment) -> None:
    """Run each variant's `setup`, unless the same one was the last to succeed in that checkout."""
    for name, variant in experiment.variants.items():
        if not variant.setup:
            continue
        directory = experiment.folder / variant.directory
        with blaming(name):
            if "dirty" not in variant.tags:  # It runs in the user's own folder, where we keep no notes.
                run_untimed(variant.setup, "setup", variant.with_placeholder("job", "1"), directory)
                continue
            checkout = Path(git(directory, "rev-parse", "--show-toplevel"))
            wanted, done = (checkout / ".git/rrbstats/wanted").read_text(), checkout / ".git/rrbstats/done"
            if not done.exists() or done.read_text() != wanted:
                notice(f"Setting up {name}.")
                done.unlink(missing_ok=True)
                run_untimed(variant.setup, "setup", variant.with_placeholder("job", "1"), directory)
                done.write_text(wanted)


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _check_out(repository: Repository, commit: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    form = git(repository.top, "rev-parse", "--show-object-format")
    git(folder, "init", "--quiet", "--template=", f"--object-format={form}")
    (folder / ".git/objects/info/alternates").write_text(f"{repository.objects}\n")
    repository.write_files(commit, folder)
    (folder / ".git/HEAD").write_text(f"{commit}\n")
    for entry in filter(None, git(folder, "ls-files", "--stage", "-z").split("\0")):
        details, _, path = entry.partition("\t")
        mode, wanted, _ = details.split()
        if mode == SUBMODULE_MODE:
            _check_out_submodule(repository.top / path, wanted, folder / path)


def _check_out_submodule(original: Path, commit: str, folder: Path) -> None:
    problem = (
        f"{original}: the submodule lacks commit {commit[:10]}. Run `git submodule update --init`, and fetch in it"
    )
    if not (original / ".git").exists():
        raise InputError(problem)
    repository = Repository(original)
    try:
        repository.commit_of(commit)
    except InputError:
        raise InputError(problem) from None
    _check_out(repository, commit, folder)
