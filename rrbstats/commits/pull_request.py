"""`rrbstats pr`: the working tree against its merge base, by its pages, its tests, or both."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rrbstats.api.gate import Gate, gate, names_of_parts
from rrbstats.commits.app_tests.memory import Memory
from rrbstats.commits.app_tests.setup import experiment_of_tests, files_of_tests
from rrbstats.commits.app_tests.workload import Workload
from rrbstats.commits.branch_ruling import BranchRuling
from rrbstats.commits.changes import changes_between
from rrbstats.commits.git import Repository
from rrbstats.commits.init_draft import lacks_only_pages
from rrbstats.commits.reach import try_out
from rrbstats.commits.record import check_before_starting, made_ready, recorded, usual_jobs
from rrbstats.errors import InputError, listing
from rrbstats.recorder.experiment import Experiment, read_experiment, read_keys
from rrbstats.recorder.fence import database_urls
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.progress import notice
from rrbstats.recorder.session import StoppingRule
from rrbstats.runs import Goal
from rrbstats.runs.findings import Finding, finding_that
from rrbstats.runs.limits import Limits
from rrbstats.runs.reach import Reach
from rrbstats.stats.sequential import SequentialDesign


@dataclass(frozen=True)
class PullRequest:
    """`file` is the experiment, if there is one, and `start` the commit at which the branch left its base."""

    app: Path
    file: Path | None
    start: str
    limits: Limits
    metric: str | None
    out: Path | None

    @classmethod
    def of(
        cls, file: Path | None, base: str | None, limits: Limits, metric: str | None, out: Path | None
    ) -> "PullRequest":
        app = app_folder(file)
        repository = Repository(app)
        base = base or repository.usual_base()
        start = repository.merge_base(base)
        if repository.is_same_tree(start):
            raise InputError(f"nothing differs from {base}. To measure the last commit, run `rrbstats pr HEAD~1`")
        notice(f"Comparing the working tree with {start[:10]}, where it left {base}: {repository.subject_of(start)}")
        return cls(app, file, start, limits, metric, out)

    def by_tests(self, paths: Sequence[str] = ()) -> BranchRuling:
        if self.metric:
            raise InputError("--metric: it is for pages. The tests are judged by their queries, rows and allocations")
        if paths and not files_of_tests(self.app, paths):
            raise InputError(f"{listing(paths)}: there is no test of Minitest or RSpec")
        tests, reach, findings = self._tests(paths, None)
        if tests is None and not (reach.not_run or findings):
            findings = [finding_that("no_tests", "no test did any work on both sides")]
        return self._ruling(None, tests, reach, findings)

    def by_pages(self, rounds: int, jobs: int | None) -> BranchRuling:
        """The tests take whatever the pages did not reach."""
        assert self.file
        goal = Goal(self.metric, max_regression=self.limits.default)
        experiment = in_turns(self.file, {"base": {"ref": self.start}, "branch": {"ref": ""}})
        first = experiment.variants["base"]
        by_endpoint, jobs = bool(first.is_server and first.requests), jobs or usual_jobs(experiment)
        check_before_starting(experiment, goal, by_endpoint, jobs)
        rule = StoppingRule(SequentialDesign(rounds), goal, by_endpoint, self._for_one_workload)
        with made_ready(experiment, self.out) as ready:
            ready, reach, findings = try_out(ready, changes_between(*ready.variants.values()))
            folder = self.out or Repository(self.app).cache / "runs" / f"pr-{ready.digest(rule.stored())}"
            baseline, candidate = recorded(ready, folder, rounds, rule, jobs).cohorts().values()
        if not self.out and _has_outside_data(experiment):
            # Under another name, the same command will not take these runs for its own.
            folder = folder.rename(f"{folder}-{time.time_ns()}")
        notice(f"The runs are in {folder}")
        pages = gate(
            baseline,
            candidate,
            limits=self._for_one_workload,
            metric=self.metric,
            endpoints=by_endpoint,
            explain=by_endpoint,
        )

        tests = None
        if (left := reach.left) and (self.app / "config/application.rb").is_file() and files_of_tests(self.app):
            notice(f"The tests take what the pages did not reach: {listing(left, 5)}.")
            try:
                tests, of_tests, further = self._tests((), left)
                reach, findings = reach.followed_by(of_tests), findings + further
            except (RunFailed, InputError) as error:  # What they did not reach still blocks a pass.
                reach.remarks.append(f"The tests could not be run: {error}.")
        return self._ruling(pages, tests, reach, findings)

    @property
    def _for_one_workload(self) -> Limits:
        """A name may be meant for the other."""
        return replace(self.limits, optional=list(self.limits.by_name))

    def _ruling(self, pages: Gate | None, tests: Gate | None, reach: Reach, findings: list[Finding]) -> BranchRuling:
        ruling = BranchRuling(self.limits.default, pages, tests, reach, findings)
        self.limits.check_names([name for each in ruling.gates for name in names_of_parts(each.comparison)])
        return ruling

    def _tests(self, paths: Sequence[str], only: Collection[str] | None) -> tuple[Gate | None, Reach, list[Finding]]:
        repository = Repository(self.app)
        folder = repository.cache / "runs" / f"tests-{time.time_ns()}"
        if self.out and only is None:
            folder = self.out
            if any(folder.glob("*.json*")):
                raise InputError(f"{folder}: it holds runs already. Choose a new --out")
        experiment = experiment_of_tests(self.app, self.file, {"base": self.start, "branch": ""})
        with made_ready(experiment, self.out) as ready:
            workload = Workload(ready, Memory(repository, self.app), self.limits, paths, only)
            reach, has_runs, findings = workload.record(folder)
        if not has_runs:
            return None, reach, findings
        notice(f"The runs of the tests are in {folder}")
        return gate(folder, limits=self._for_one_workload, by="variant", endpoints=True, explain=True), reach, findings


def has_pages(file: Path | None) -> bool:
    """A file without a `command` is for the tests alone."""
    return file is not None and "command" in read_keys(file)


def app_folder(file: Path | None) -> Path:
    if file:
        return (file.resolve().parent / str(read_keys(file).get("directory", "."))).resolve()
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((folder for folder in folders if (folder / "config/application.rb").is_file()), Path.cwd())


def in_turns(file: Path, variants: dict[str, dict[str, Any]]) -> Experiment:
    """Read an experiment with these variants in place of its own. Turns see waiting, and cancel the machine's noise."""
    if lacks_only_pages(file):
        raise InputError(f"{file} has no `paths` yet. `rrbstats init` finds them")
    own_keys = {name: {"schedule": "turns"} | keys for name, keys in variants.items()}
    return read_experiment(file, own_keys, defaults={"load_threads": 1, "allow": []})


def _has_outside_data(experiment: Experiment) -> bool:
    """Whether the app reads data that may change without changing the experiment's fingerprint."""
    variant = experiment.variants["base"]
    is_inside = [
        "sqlite" in url["adapter"] and not Path(url["database"]).is_absolute() for url in database_urls(variant)
    ]
    return bool(variant.allow) or not all(is_inside)
