"""What it takes to run an app's tests in a checkout, which its files alone tell."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rrbstats._git import git
from rrbstats.commits.init_draft import as_pattern
from rrbstats.errors import InputError
from rrbstats.recorder.experiment import Experiment, Variant, read_keys, variant_of

FOLDERS = ("test", "spec")
_TEST_FILE = re.compile(r"(test|spec)/(?!system/|dummy/|fixtures/).*_\1\.rb")
_NEEDED = ("config", ".env*", ".bundle/config", "Gemfile.*", ".ruby-version", "app/assets/builds", ".rspec*")
_NOT_FOR_TESTS = re.compile(r"production|staging|deploy", re.IGNORECASE)
_ENV = {"RAILS_ENV": "test", "RACK_ENV": "test", "DISABLE_SPRING": "1", "PARALLEL_WORKERS": "1"}
# The rest of an experiment file is about its server.
_SHARED_KEYS = ("allow", "ignore", "command_timeout")


def experiment_of_tests(app: Path, file: Path | None, refs: dict[str, str]) -> Experiment:
    """The variants' own command is never used. Of a file that has none, every key holds."""
    if not (app / "config/application.rb").is_file():
        raise InputError(f"{app}: it is no Rails app. Run this in the app's folder, or write an rrbstats.toml")
    given = read_keys(file) if file else {}
    if "command" in given:
        given = {key: given[key] for key in _SHARED_KEYS if key in given}
    given.pop("limits", None)
    ignored = git(app, "ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", *_NEEDED).split("\0")
    copy = [as_pattern(name) for name in ignored if name and not _NOT_FOR_TESTS.search(name)]
    keys: dict[str, Any] = {"command": "true", "copy_databases": True}
    if (app / "app/assets/builds").is_dir() and not any(name.startswith("app/assets") for name in ignored):
        keys["setup"] = "bundle exec ruby bin/rails test:prepare"  # This builds the CSS and the JavaScript.
    keys |= given | {"copy": copy + given.get("copy", []), "env": _ENV | given.get("env", {}), "directory": "."}
    return Experiment({name: variant_of(keys | {"ref": ref}, app, str(file)) for name, ref in refs.items()}, app)


def files_of_tests(folder: Path, paths: Sequence[str] = ()) -> list[str]:
    """Return those under `paths`, or else all. Of Minitest's and RSpec's, it takes the more numerous."""
    names = git(folder, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *FOLDERS).split("\0")
    files = [name for name in names if _TEST_FILE.fullmatch(name) and (folder / name).is_file()]
    if paths:
        files = [name for name in files if any(Path(name).is_relative_to(path) for path in paths)]
    return max(([name for name in files if name.startswith(f"{kind}/")] for kind in FOLDERS), key=len)


def relative_to_app(paths: Sequence[str], app: Path) -> list[str]:
    return [os.path.relpath(Path(path).resolve(), app.resolve()) for path in paths]


def give_tests(source: Variant, *targets: Variant) -> None:
    """Put one side's tests and fixtures into checkouts, so that a change to those cannot look like one to the app."""
    origin = Path(source.directory)
    top, prefix = git(origin, "rev-parse", "--show-toplevel", "--show-prefix").split("\n")
    for target in targets:
        for folder in FOLDERS:
            shutil.rmtree(Path(target.directory, folder), ignore_errors=True)
            if git(origin, "ls-files", "--", folder):
                work_tree = git(Path(target.directory), "rev-parse", "--show-toplevel")
                git(Path(top), f"--work-tree={work_tree}", "checkout", "HEAD", "--", f"{prefix}{folder}")
