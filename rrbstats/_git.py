"""Running git."""

import os
import subprocess
from pathlib import Path

from rrbstats.errors import InputError

# Inside a hook these point at the user's repository, whatever folder git is run in.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitFailed(InputError):
    """git refused."""


def git(folder: Path, *arguments: str, **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK} | variables
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise InputError("git is not installed") from None
    if done.returncode:
        raise GitFailed(f"{folder}: git: {done.stderr.strip().removeprefix('fatal: ')}")
    return done.stdout.removesuffix("\n")
