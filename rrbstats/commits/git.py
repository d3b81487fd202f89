"""Reading the user's repository. Git may fetch objects that it lacks, but those we make go to a store of our own."""

import os
import re
import shutil
import tempfile
from functools import cached_property, partial
from pathlib import Path

from rrbstats._git import GitFailed, git
from rrbstats.commits.cache import cache_for
from rrbstats.errors import InputError

USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# With one author and date, the same files always make the same commit, and its checkout is used again.
_SNAPSHOT = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "rrbstats"), ("EMAIL", "rrbstats"), ("DATE", "2000-01-01T00:00:00Z"))
}


class Repository:
    """The repository that holds `folder`."""

    def __init__(self, folder: Path) -> None:
        try:
            self.top = Path(git(folder, "rev-parse", "--show-toplevel"))
        except GitFailed as error:
            raise InputError(f"{error}. Comparing commits needs a git repository") from None

    @cached_property
    def cache(self) -> Path:
        """Our own folder for this repository's checkouts and runs."""
        return cache_for(self.top)

    @property
    def objects(self) -> Path:
        return self._git_path("objects")

    @property
    def is_shallow(self) -> bool:
        return git(self.top, "rev-parse", "--is-shallow-repository") == "true"

    def commit_of(self, ref: str) -> str:
        try:
            return git(self.top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except (GitFailed, ValueError):
            raise InputError(f"{self.top}: {ref!r} names no commit{self._why_missing()}") from None

    def usual_base(self) -> str:
        """Return the branch that a pull request would go into."""
        target = os.environ.get("GITHUB_BASE_REF")
        for ref in (f"origin/{target}", target) if target else USUAL_BASES:
            if git(self.top, "rev-list", "--ignore-missing", "-1", "--end-of-options", ref, "--"):
                return ref
        raise InputError(
            f"{self.top}: name the branch to compare with, as in `rrbstats pr develop`{self._why_missing()}"
        )

    def merge_base(self, ref: str) -> str:
        try:
            return git(self.top, "merge-base", self.commit_of(ref), self.commit_of("HEAD"))
        except GitFailed:
            raise InputError(f"{self.top}: {ref!r} and HEAD have no commit in common{self._why_missing()}") from None

    def first_parents(self, good: str, bad: str) -> list[str]:
        """Return the commits from `good` to `bad`, both included, as the history of bad's own branch has them."""
        first, last = self.commit_of(good), self.commit_of(bad)
        later = git(self.top, "rev-list", "--first-parent", "--reverse", "--parents", last, f"^{first}").splitlines()
        if not later or later[0].split()[1:2] != [first]:
            raise InputError(
                f"{good!r} is not an earlier commit among the first parents of {bad!r}{self._why_missing()}"
            )
        return [first, *(line.split()[0] for line in later)]

    def subject_of(self, commit: str) -> str:
        return git(self.top, "log", "-1", "--no-show-signature", "--format=%s", commit)

    def place_of(self, commit: str) -> dict[str, str | int]:
        """Return what orders commits: their time and, since a rebase gives many the same, their ancestors' number."""
        committed_at = git(self.top, "log", "-1", "--no-show-signature", "--format=%cI", commit)
        return {"committed_at": committed_at, "commit_number": int(git(self.top, "rev-list", "--count", commit))}

    def snapshot(self, store: Path, without: Path | None = None) -> str:
        """Return HEAD, or else a commit of our own that adds the uncommitted changes and the untracked files.

        The objects that the repository lacks for it are put in the folder `store`.
        """
        head = self.commit_of("HEAD")
        self._check_submodules()
        with tempfile.TemporaryDirectory() as scratch:
            index = Path(scratch, "index")
            if self._git_path("index").exists():
                # Git trusts a file's time only if it is older than the index, so the copy must keep that.
                shutil.copy2(self._git_path("index"), index)
            places = {
                "GIT_INDEX_FILE": index,
                "GIT_OBJECT_DIRECTORY": store,
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{self.objects}"',
            }
            variables = {name: str(place) for name, place in places.items()} | _SNAPSHOT
            in_scratch = partial(git, self.top, "-c", "core.splitIndex=false", "--literal-pathspecs", **variables)
            # In a sparse checkout, git would otherwise refuse new files outside the chosen folders.
            is_sparse = git(self.top, "config", "--type=bool", "--default=false", "core.sparseCheckout") == "true"
            in_scratch("add", "--all", *(["--sparse"] if is_sparse else []))
            if without and self.top in without.resolve().parents:
                in_scratch("reset", "--quiet", "--", str(without.resolve()))
            tree = in_scratch("write-tree", "--missing-ok")  # A partial clone fetches them for the checkout.
            if tree == git(self.top, "rev-parse", f"{head}^{{tree}}"):
                return head
            return in_scratch("commit-tree", "--no-gpg-sign", "-m", "Uncommitted changes", tree)

    def is_same_tree(self, commit: str) -> bool:
        """Whether the working tree holds just what `commit` does."""
        head = self.commit_of("HEAD")
        with tempfile.TemporaryDirectory() as store:
            return self.snapshot(Path(store)) == head and not git(self.top, "diff-tree", "--name-only", commit, head)

    def write_files(self, commit: str, checkout: Path) -> None:
        """Fill the empty repository `checkout` with all the files of `commit`, or refuse.

        Git does it with the user's configuration, which has their filters and the remotes that missing content is on.
        """
        settings = {
            **dict.fromkeys(("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "maintenance.auto"), "false"),
            "core.hooksPath": str(checkout / ".git/unused-hooks"),
        }
        if shutil.which("git-lfs"):
            settings |= {"filter.lfs.process": "git-lfs filter-process", "lfs.fetchInclude": "", "lfs.fetchExclude": ""}
        # Unless a filter is required, git takes its failure as a reason to write the file unfiltered.
        keys = "\n".join([git(self.top, "config", "--list", "--name-only"), *settings])
        for name in re.findall(r"(?m)^filter\.(.+)\.(?:smudge|process)$", keys):
            settings[f"filter.{name}.required"] = "true"
        try:
            git(
                self.top,
                *(part for key, value in settings.items() for part in ("-c", f"{key}={value}")),
                f"--work-tree={checkout}",
                *("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
                GIT_INDEX_FILE=str(checkout / ".git/index"),
                GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{checkout / ".git/objects"}"',
                GIT_LFS_SKIP_SMUDGE="0",
            )
        except GitFailed as error:
            what, cause = self._unfetched(commit), str(error).removeprefix(f"{self.top}: ")
            raise InputError(
                f"{self.top}: cannot check out {what} of {commit[:10]}: {cause}\n{_remedy(commit, cause)}"
            ) from None
        if missing := missing_files(checkout):
            raise InputError(f"{self.top}: cannot check out {missing[0]} of {commit[:10]}. {_remedy(commit, '')}")
        for name in git(checkout, "ls-files", "-z", ":(attr:filter=lfs)").split("\0"):
            if _is_lfs_pointer(checkout / name):
                raise InputError(f"{self.top / name}: only a pointer to it was checked out. {_remedy(commit, 'lfs')}")

    def _unfetched(self, commit: str) -> str:
        """Name a file that a partial clone lacks. Git's own message has only a hash."""
        try:
            objects = git(self.top, "rev-list", "--objects", "--no-walk", "--missing=print", commit).splitlines()
            entries = git(self.top, "ls-tree", "-r", "-z", "--full-tree", commit).split("\0")
        except GitFailed:
            return "the files"
        absent = {line[1:] for line in objects if line.startswith("?")}
        return next((each.partition("\t")[2] for each in entries if each and each.split()[2] in absent), "the files")

    def _check_submodules(self) -> None:
        for line in git(self.top, "status", "--porcelain=v2", "--ignore-submodules=none").splitlines():
            # The third field of a submodule is S, then C for another commit, M for changes, and U for new files.
            if match := re.match(r"1 .. S.(?:M.|.U)(?: \S+){5} (.*)", line):
                raise InputError(
                    f"{self.top / match[1]}: the submodule has uncommitted changes. Commit them to measure them"
                )

    def _git_path(self, name: str) -> Path:
        return self.top / git(self.top, "rev-parse", "--git-path", name)

    def _why_missing(self) -> str:
        return f". {DEEPEN}" if self.is_shallow else ""


def missing_files(checkout: Path) -> list[str]:
    return git(checkout, "ls-files", "--deleted").splitlines()


def _is_lfs_pointer(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER)


def _remedy(commit: str, cause: str) -> str:
    if re.search(r"\blfs\b", cause):
        return f"Install Git LFS if you lack it, and run `git lfs fetch origin {commit}`"
    return "If this is a partial clone, run `git fetch --refetch --no-filter` where its remote can be reached"
