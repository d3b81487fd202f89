"""Describing a run's Ruby and tuning without giving away secrets or local paths."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from string import Template

import psutil

from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.secrets import SECRET_NAME

# Only variables known to tune Ruby, its allocator or its server are stored: any other may be a secret.
_TUNING = re.compile(
    r"RUBYOPT|RUBY_(GC|YJIT|ZJIT|THREAD|FIBER|GLOBAL_METHOD|HEAP|MN|MAX_CPU)\w*|MALLOC_\w+|TCMALLOC_\w+"
    r"|GLIBC_TUNABLES|LD_PRELOAD|DYLD_\w+|RAILS_ENV|RACK_ENV|RAILS_M(AX|IN)_THREADS|WEB_CONCURRENCY",
    re.ASCII,
)
_FOLDER_OPTION = re.compile(r"""(?<!\S)(-[dvw]*[CIX])\s*["']?[~/]\S*""")
_FOLDERS = re.compile(r"""(?<![^\s:,=])(?:(-[dvw]*r["']?)(?=[~./])|(?!-))[^\s:,=]*/""")
_JIT_FLAG = re.compile(r"--[mryz]?jit(?![\w-])")
_RUBY = re.compile(r"ruby[\d.]*")
# The loader and Ruby print these and carry on, so a variant would silently measure the baseline.
_IGNORED_SETTING = re.compile(r"^.*(cannot be preloaded|built without [YZ]JIT).*", re.MULTILINE)


def is_tuning(name: str) -> bool:
    return bool(_TUNING.fullmatch(name)) and not SECRET_NAME.search(name)


def tuning_variables(environment: dict[str, str]) -> dict[str, str | None]:
    """Return RRB's `env-NAME` entries, each path cut down to its file name."""
    entries: dict[str, str | None] = {"env-LD_PRELOAD": None}
    for name, value in sorted(environment.items()):
        if is_tuning(name):
            entries[f"env-{name}"] = _without_folders(value)
    return entries


def _without_folders(value: str) -> str:
    value = _FOLDER_OPTION.sub(r"\1...", value)
    return _FOLDERS.sub(r"\1", value)


def ignored_setting(log: str) -> str | None:
    """Return a complaint if `log` shows that the tuning did not take effect."""
    line = _IGNORED_SETTING.search(log)
    if line is None:
        return None
    return f"a setting had no effect: {line[0].strip()}"


def ruby_among(processes: list[psutil.Process]) -> str | None:
    """Return the interpreter that the server really runs on, which need not be the one on PATH."""
    for process in reversed(processes):
        with contextlib.suppress(psutil.Error):
            if is_ruby(process):
                return process.exe()
    return None


def is_ruby(process: psutil.Process) -> bool:
    return bool(_RUBY.fullmatch(os.path.basename(process.exe())))


def ruby_named_in(variant: Variant, folder: Path) -> str | None:
    """Return the interpreter that a command names; a short command ends before it can be inspected."""
    environment = variant.environment()
    for word in Template(variant.command).safe_substitute(environment).split():
        program = word.replace('"', "").replace("'", "")
        if _RUBY.fullmatch(os.path.basename(program)):
            if "/" in program:
                program = str(folder / program)
            return shutil.which(program, path=environment.get("PATH"))
    return None


def describe_ruby(interpreter: str | None, variant: Variant, folder: Path) -> dict[str, str]:
    """Return RUBY_VERSION and RUBY_DESCRIPTION, or nothing for an application that is not Ruby."""
    if interpreter is None:
        return {}
    # JIT flags change the description; libraries in RUBYOPT would load the application again.
    environment = variant.environment()
    flags = [flag for flag in environment.get("RUBYOPT", "").split() if flag.startswith("--")]
    flags += _JIT_FLAG.findall(variant.command)
    try:
        answer = subprocess.run(
            [interpreter, "--disable-gems", "-e", "puts RUBY_VERSION, RUBY_DESCRIPTION"],
            env=environment | {"RUBYOPT": " ".join(flags)},
            cwd=folder,  # A version manager's shim chooses the Ruby by folder.
            capture_output=True,
            text=True,
            timeout=30,
            check=True,
        )
        version, description = answer.stdout.splitlines()
    except (OSError, subprocess.SubprocessError, ValueError):
        return {}
    return {"RUBY_VERSION": version, "RUBY_DESCRIPTION": description}
