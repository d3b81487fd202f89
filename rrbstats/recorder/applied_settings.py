"""Which tuning variables reached the application: a wrapper, or the system, may strip them on the way."""

import re
import subprocess
import sys
from pathlib import Path

import psutil

from rrbstats.recorder import process_marks
from rrbstats.recorder.environment import is_tuning
from rrbstats.recorder.experiment import Variant

SHELL = "/bin/sh"
_WHOLE_BLOCK = re.compile(r"(?:[^\0=]+=[^\0]*\0)*")
_WORD = re.compile(r"[^\s:]+")


def applied_tuning(variant: Variant, processes: list[psutil.Process]) -> dict[str, str]:
    """Return the variant's tuning variables as `processes` have them, or else as the shell gets them."""
    given = {name: value for name, value in variant.environment().items() if is_tuning(name)}
    if not given:
        return {}
    environments = _environments(processes) or [_through_shell(given)]
    applied = {}
    for name, value in given.items():
        found = [each[name] for each in environments if name in each]
        if any(_includes(each, value) for each in found):
            applied[name] = value
        elif found:
            applied[name] = found[0]
    return applied


def lost_setting(variant: Variant, applied: dict[str, str]) -> str | None:
    """Return a complaint if a tuning variable of the variant's own `env` did not arrive."""
    for name, value in variant.env.items():
        if is_tuning(name) and applied.get(name, "") != str(value):
            complaint = f"a setting had no effect: {name} was removed or replaced before it reached the application"
            if name.startswith("DYLD_"):
                complaint += ". macOS strips DYLD_* from its own programs: set it in the command, just before `ruby`"
            return complaint
    return None


def _includes(found: str, given: str) -> bool:
    """Whether all of `given` is in `found`. Bundler, for one, adds to RUBYOPT."""
    return set(_WORD.findall(given)) <= set(_WORD.findall(found))


def _environments(processes: list[psutil.Process]) -> list[dict[str, str]]:
    """Return the environment of each process, or none at all if one cannot be read."""
    environments = []
    for process in processes:
        try:
            variables = process.environ()
            if not _is_intact(process, variables):
                return []
        except (psutil.Error, OSError, SystemError):  # psutil raises the last on macOS.
            return []
        environments.append(variables)
    return environments


def _is_intact(process: psutil.Process, variables: dict[str, str]) -> bool:
    """Whether `variables` are the real ones: a long process title, such as Puma's, is written over them."""
    if sys.platform != "linux":
        return process_marks.VARIABLE in variables
    block = Path(f"/proc/{process.pid}/environ").read_text(encoding="latin-1")
    return _WHOLE_BLOCK.fullmatch(block) is not None


def _through_shell(given: dict[str, str]) -> dict[str, str]:
    """Return those of `given` that are still set inside the shell."""
    script = "echo " + " ".join(f"${{{name}+{name}}}" for name in given)
    answer = subprocess.run([SHELL, "-c", script], env=given, capture_output=True, text=True, errors="replace")
    if answer.returncode:
        return given
    return {name: value for name, value in given.items() if name in answer.stdout.split()}
