"""Asking a Rails app about itself."""

import subprocess
from importlib import resources
from pathlib import Path

import msgspec

from rrbstats.errors import InputError
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.secrets import masked

_MARK = "\nrrbstats:"


class Database(msgspec.Struct, frozen=True):
    """An entry of database.yml, with the environment's DATABASE_URL applied."""

    name: str
    environment: str
    adapter: str = ""
    database: str = ""
    host: str = ""
    port: str = ""
    username: str = ""
    password: str = ""


class Facts(msgspec.Struct, frozen=True):
    databases: list[Database]
    has_assets: bool
    has_puma: bool
    routes: list[str] = []
    force_ssl: bool = False
    hosts: list[str] = []


def facts_of(variant: Variant, *, boot: bool = False) -> Facts:
    """Run rails_facts.rb in a variant's folder and environment. Only with `boot` does it learn routes and hosts."""
    script = resources.files("rrbstats.commits").joinpath("rails_facts.rb").read_text()
    try:
        done = subprocess.run(
            ["ruby", "-", *["routes"] * boot],
            input=script,
            cwd=Path(variant.directory),
            env=variant.environment(),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=variant.startup_timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run the app's Ruby: {error}") from error
    if _MARK not in done.stdout:
        failure = InputError("the app does not load in production mode")
        lines = masked(done.stderr, variant.secrets()).splitlines()[:8]
        failure.add_note("\n  | ".join(["Ruby said:", *lines]))
        raise failure
    return msgspec.json.decode(done.stdout.rpartition(_MARK)[2].partition("\n")[0], type=Facts)
