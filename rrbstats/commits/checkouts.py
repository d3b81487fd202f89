"""Checking commits out into our cache, and pointing an experiment's variants at them.

A checkout is a repository of its own that borrows the user's objects, so none is ever registered as their worktree.
"""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rrbstats.commits.cache import own_slot
from rrbstats.commits.copying import copy_ignored
from rrbstats.commits.git import Repository
from rrbstats.commits.rubies import own_ruby, wanted_version
from rrbstats.errors import InputError
from rrbstats.git_command import GitFailed, git
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.process import blaming
from rrbstats.recorder.progress import notice

SUBMODULE_MODE = "160000"


@contextlib.contextmanager
def checked_out(experiment: Experiment, out: Path | None = None) -> Iterator[Experiment]:
    """Give each variant a checkout of its own while the block lasts, if any has a `ref` or `copy_databases`.

    Those without a `ref` get a copy of the working tree, less `out`.
    """
    if not any(variant.ref or variant.copy_databases for variant in experiment.variants.values()):
        yield experiment
        return
    with contextlib.ExitStack() as held:
        variants = {
            name: _in_checkout(each, experiment.folder, out, held) for name, each in experiment.variants.items()
        }
        folders = [experiment.folder / each.directory for each in (*experiment.variants.values(), *variants.values())]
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
    content = commit if variant.ref else repository.snapshot(without=out)
    checkout = held.enter_context(own_slot(repository.cache, content))
    if not (checkout / ".git/rrbstats").is_dir():
        shutil.rmtree(checkout, ignore_errors=True)  # An earlier attempt was interrupted.
        _check_out(repository, content, checkout)
        (checkout / ".git/rrbstats").mkdir()
    directory = checkout / app.relative_to(repository.top)
    if not directory.is_dir():
        raise InputError(f"{variant.ref or 'the working tree'}: git has no folder {app.relative_to(repository.top)}")
    copied = copy_ignored(variant.copy, app, directory, checkout)
    # Data needs no new `setup`, but a new lock file or key may.
    for_setup = [each for each in copied if ".sqlite" not in each[0]]
    (checkout / ".git/rrbstats/wanted").write_text(_digest(variant.setup, variant.env, directory, for_setup))
    env = dict(variant.env)
    if "BUNDLE_GEMFILE" in os.environ:  # It names the working tree's.
        env.setdefault("BUNDLE_GEMFILE", str(directory / Path(os.environ["BUNDLE_GEMFILE"]).name))
    # This puts the copied files into the experiment's fingerprint, so runs of older ones are not used again.
    env["RRBSTATS_COPIED"] = _digest(copied)
    tags = variant.tags | {"commit": commit, "dirty": content != commit} | repository.place_of(commit)
    return msgspec.structs.replace(variant, directory=str(directory), env=env, tags=tags)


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
    (folder / ".git/objects/info/alternates").write_text("".join(f"{store}\n" for store in repository.object_stores))
    git(folder, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--detach", commit)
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
        _check_out(repository, commit, folder)
    except GitFailed:
        raise InputError(problem) from None
