"""Running a checkout on the Ruby that it asks for, and not on the one that the user's shell has chosen."""

import os
import re
import subprocess
from pathlib import Path

from rrbstats.recorder.process import RunFailed

# Where rbenv, asdf, mise, chruby, RVM and GitHub's runners keep a version.
_PLACES = (
    *("$RBENV_ROOT/versions/{}", "~/.rbenv/versions/{}", "~/.asdf/installs/ruby/{}"),
    *("~/.local/share/mise/installs/ruby/{}", "~/.rubies/ruby-{}", "/opt/rubies/ruby-{}", "~/.rvm/rubies/ruby-{}"),
    *("$RUNNER_TOOL_CACHE/Ruby/{}/x64", "$RUNNER_TOOL_CACHE/Ruby/{}/arm64"),
)
# These would lead it to the gems of the shell's Ruby.
_OF_THE_SHELLS_RUBY = ("GEM_HOME", "GEM_PATH")


def own_ruby(checkout: Path) -> dict[str, str | int | float]:
    """Return the variables that give `checkout` its Ruby. It needs none if the shell already has that one."""
    variables: dict[str, str | int | float] = {}
    wanted = wanted_version(checkout)
    if not wanted or f"{_version_on_path(checkout)}.".startswith(f"{wanted}."):
        return variables
    for place in _PLACES:
        programs = Path(os.path.expandvars(os.path.expanduser(place.format(wanted))), "bin")
        if (programs / "ruby").exists():
            variables["PATH"] = f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"
            gems = subprocess.check_output([programs / "ruby", "-e", "print Gem.default_dir"], text=True)
            return variables | {name: gems for name in _OF_THE_SHELLS_RUBY if name in os.environ}
    raise RunFailed(
        f"a commit asks for Ruby {wanted}, and no version manager has it. Install it, so that it runs on that", None
    )


def wanted_version(folder: Path) -> str:
    for name, pattern in ((".ruby-version", r"(?:ruby-)?(\d[\w.-]*)"), (".tool-versions", r"(?m)^ruby +(\d[\w.-]*)")):
        if (folder / name).is_file() and (match := re.search(pattern, (folder / name).read_text(errors="replace"))):
            return match[1]
    return ""


def _version_on_path(folder: Path) -> str:
    """A version manager's shim chooses by the folder."""
    return subprocess.run("ruby -e 'print RUBY_VERSION'", shell=True, cwd=folder, capture_output=True, text=True).stdout
