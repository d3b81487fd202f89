"""Running a checkout on the Ruby that it asks for, and not on the one that the user's shell has chosen."""

import glob
import os
import re
import subprocess
import tomllib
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
_VERSION = r"(\d[\w.-]*)"


def own_ruby(checkout: Path) -> dict[str, str | int | float]:
    """Return the variables that give `checkout` its Ruby. It needs none if the shell already has that one."""
    variables: dict[str, str | int | float] = {}
    wanted = wanted_version(checkout)
    if not wanted:
        return variables
    installed, on_path = _installed(), _version_on_path(checkout)
    # "3.4" stands for the newest release of 3.4, so not for 3.40 or a preview.
    fitting = [each for each in (on_path, *installed) if re.fullmatch(rf"{re.escape(wanted)}(\.\d+)*", each)]
    if not fitting:
        raise RunFailed(
            f"a commit asks for Ruby {wanted}, and no version manager has it. Install it, so that it runs on that", None
        )
    newest = max(fitting, key=lambda version: [int(number) for number in re.findall(r"\d+", version)])
    if newest == on_path:
        return variables
    programs = installed[newest]
    variables["PATH"] = f"{programs}{os.pathsep}{os.environ.get('PATH', '')}"
    gems = subprocess.check_output([programs / "ruby", "-e", "print Gem.default_dir"], text=True)
    return variables | {name: gems for name in _OF_THE_SHELLS_RUBY if name in os.environ}


def wanted_version(folder: Path) -> str:
    def text_of(name: str) -> str:
        return (folder / name).read_text(errors="replace") if (folder / name).is_file() else ""

    match = (
        re.search(_VERSION, text_of(".ruby-version"))
        or re.search(_VERSION, _ruby_of_mise(text_of(".mise.toml")))
        or re.search(_VERSION, _ruby_of_mise(text_of("mise.toml")))
        or re.search(rf"(?m)^ruby +{_VERSION}", text_of(".tool-versions"))
    )
    return match[1] if match else ""


def _ruby_of_mise(text: str) -> str:
    try:
        ruby = tomllib.loads(text)["tools"]["ruby"]
        if isinstance(ruby, list):
            ruby = ruby[0]  # The first is the one on the PATH.
        return str(ruby["version"] if isinstance(ruby, dict) else ruby)
    except (tomllib.TOMLDecodeError, LookupError, TypeError):
        return ""


def _installed() -> dict[str, Path]:
    """Return the folder of each version's programs."""
    found: dict[str, Path] = {}
    for place in _PLACES:
        before, _, after = os.path.expandvars(os.path.expanduser(f"{place}/bin/ruby")).partition("{}")
        for ruby in glob.glob(f"{glob.escape(before)}*{after}"):
            found.setdefault(ruby.removeprefix(before).removesuffix(after), Path(ruby).parent)
    return found


def _version_on_path(folder: Path) -> str:
    """A version manager's shim chooses by the folder."""
    return subprocess.run("ruby -e 'print RUBY_VERSION'", shell=True, cwd=folder, capture_output=True, text=True).stdout
