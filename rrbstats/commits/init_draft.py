"""The keys of an app's experiment that its files alone tell: how to build it and start it."""

import glob
import re
from pathlib import Path
from typing import Any

from rrbstats._git import git
from rrbstats.recorder.experiment import read_keys

# None of these is production's alone.
_NEEDED_FILES = (
    *("config/master.key", "config/credentials/development.key", "config/database.yml", ".bundle/config"),
    *(".env", ".env.local", ".env.development", ".env.development.local", "Gemfile.lock"),
)
_USUAL_ENV = {
    "RAILS_ENV": "production",
    "SECRET_KEY_BASE_DUMMY": "1",
    "SECRET_KEY_BASE": "only-for-benchmarks",  # Before Rails 7.1 there is no dummy.
    "WEB_CONCURRENCY": "0",
}
# These options outrank config/puma.rb, which may name a public address or a folder of the production machine.
_PUMA = "puma --bind tcp://127.0.0.1:{port} --workers 0 --pidfile tmp/pids/{port}.pid"
_COMPILE_ASSETS = """mkdir -p tmp/pids && bundle exec ruby -e '
  require "./config/application"; Rails.application.load_tasks; Rake.application.lookup("assets:precompile")&.invoke'
"""


def draft(app: Path) -> dict[str, Any]:
    gems = next((file for file in (app / "Gemfile.lock", app / "Gemfile") if file.is_file()), None)
    has_puma = gems and re.search(r"(?m)^\s*(puma \(|gem\W+puma\b)", gems.read_text(errors="replace"))
    ignored = git(app, "ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--", *_NEEDED_FILES)
    return {
        "command": f"exec bundle exec {_PUMA}" if has_puma else f"exec {_PUMA}",
        "setup": _COMPILE_ASSETS,
        "copy": [as_pattern(name) for name in ignored.split("\0") if name in _NEEDED_FILES],
        "copy_databases": True,
        "allow": [],
        "env": _USUAL_ENV,
    }


def as_pattern(name: str) -> str:
    """A pattern may match nothing, so a machine without that file, such as CI's, can use the experiment too."""
    return f"[{name[0]}]{glob.escape(name[1:])}"


def lacks_only_pages(file: Path) -> bool:
    keys = read_keys(file)
    return not keys.get("paths") and "{port}" in str(keys.get("command"))
