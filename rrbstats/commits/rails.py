"""Running our scripts in a Rails app's checkout, with its Ruby and behind the fence."""

import shlex
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec

from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Variant

SCRIPTS = Path(__file__).with_name("ruby")
Answer = TypeVar("Answer")


def run_script(name: str, argument: str | Path, variant: Variant, purpose: str) -> None:
    command = shlex.join(["bundle", "exec", "ruby", str(SCRIPTS / name), str(argument)])
    run_untimed(command, purpose, variant, Path(variant.directory), shown_as="Ruby")


def ask(name: str, form: type[Answer], variant: Variant, purpose: str) -> Answer:
    with tempfile.NamedTemporaryFile() as file:
        run_script(name, file.name, variant, purpose)
        return msgspec.json.decode(file.read(), type=form)
