"""Checking commits out into our cache, and pointing an experiment's variants at them.

A checkout is a repository of its own that borrows the user's objects, so none is ever registered as their worktree.
"""

import contextlib
import fcntl
import glob
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rrbstats.commits.git import GitFailed, Repository, git
from rrbstats.commits.rubies import own_ruby
from rrbstats.errors import InputError
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Experiment, Variant
from rrbstats.recorder.process import blaming
from rrbstats.recorder.progress import notice

SUBMODULE_MODE = "160000"


def checked_out(experiment: Experiment) -> Experiment:
    """Give each variant a checkout, if any has a `ref`. Those without get a copy of the working tree."""
    if not any(variant.ref for variant in experiment.variants.values()):
        return experiment
    variants = {name: in_checkout(variant, experiment.folder) for name, variant in experiment.variants.items()}
    return msgspec.structs.replace(experiment, variants=variants)


def in_checkout(variant: Variant, folder: Path) -> Variant:
    app = (folder / variant.directory).resolve()
    repository = Repository(app)
    commit = repository.commit_of(variant.ref or "HEAD")
    content = commit if variant.ref else repository.snapshot()
    checkout = repository.cache / "checkouts" / content
    with _lock(checkout):
        if not (checkout / ".git/rrbstats").is_dir():
            shutil.rmtree(checkout, ignore_errors=True)  # An earlier attempt was interrupted.
            _check_out(repository, content, checkout)
            (checkout / ".git/rrbstats").mkdir()
    directory = checkout / app.relative_to(repository.top)
    if not directory.is_dir():
        raise InputError(f"{variant.ref or 'the working tree'}: git has no folder {app.relative_to(repository.top)}")
    _copy_files(variant.copy, app, directory)
    return msgspec.structs.replace(
        variant,
        directory=str(directory),
        env=own_ruby(directory, app) | variant.env,
        tags=variant.tags | {"commit": commit, "dirty": content != commit},
    )


def set_up(experiment: Experiment) -> None:
    """Run each variant's `setup`, unless it has already succeeded in that checkout."""
    for name, variant in experiment.variants.items():
        if not variant.setup:
            continue
        directory = experiment.folder / variant.directory
        with blaming(name):
            if "dirty" not in variant.tags:  # It runs in the user's own folder, where we keep no notes.
                run_untimed(variant.setup, "setup", variant, directory)
                continue
            checkout = Path(git(directory, "rev-parse", "--show-toplevel"))
            digest = hashlib.sha256(repr((variant.setup, str(directory))).encode()).hexdigest()[:16]
            done = checkout / ".git/rrbstats" / digest
            with _lock(checkout):
                if not done.exists():
                    notice(f"Setting up {name}.")
                    run_untimed(variant.setup, "setup", variant, directory)
                    done.touch()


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
    if commit == repository.commit_of("HEAD") and git(original, "status", "--porcelain", "--untracked-files=no"):
        raise InputError(f"{original}: the submodule has uncommitted changes, which would not be measured. Commit them")
    try:
        _check_out(repository, commit, folder)
    except GitFailed:
        raise InputError(problem) from None


def _copy_files(patterns: list[str], app: Path, directory: Path) -> None:
    """Copy them anew each time, so that no side keeps yesterday's data or keys."""
    for pattern in patterns:
        if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
            raise InputError(f"copy: {pattern!r} must lie inside the app's folder")
        names = glob.glob(pattern, root_dir=app, include_hidden=True)
        if not names and not glob.has_magic(pattern):
            raise InputError(f"copy: {app / pattern} does not exist")
        for stale in glob.glob(pattern, root_dir=directory, include_hidden=True):
            # Through a link that git keeps, this could be the user's own file.
            is_ours = (directory / stale).parent.resolve().is_relative_to(directory.resolve())
            if is_ours and not (directory / stale).is_dir():
                (directory / stale).unlink()
        for name in names:
            source, target = app / name, directory / name
            if target.exists() and target.samefile(source):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True)
            else:
                shutil.copy2(source, target)


@contextlib.contextmanager
def _lock(checkout: Path) -> Iterator[None]:
    checkout.parent.mkdir(parents=True, exist_ok=True)
    with checkout.with_suffix(".lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
