"""Writing the keys of an experiment file, with a comment on each that needs one."""

import json
import re
from typing import Any

_COMMENTS = {
    "setup": "Once for each commit, in its own checkout.",
    "copy": 'Files that git ignores, and that a checkout needs. With brackets, as in "[.]env", one may be missing.',
    "copy_databases": "Each run gets fresh copies of this machine's databases, with the schema of its own commit.",
    "allow": 'The app connects to nothing else, unless it is named here: "127.0.0.1:6379".',
    "paths": "The pages that answered. For those behind a login, add `login`, delete these, and run init again.",
    "schedule": "Both sides are up together and get each request in turn, so the machine's noise cancels.",
    "ruby_stats": "Count queries and allocations, and with `profile` find the method that got slower.",
    "headers": "What force_ssl and config.hosts ask for.",
    "env": "Add what else the app needs to boot, with harmless values.",
}


def as_toml(keys: dict[str, Any]) -> str:
    """Only `env` becomes a table with a heading. That takes in all after it, so it comes last."""
    lines = []
    for key, value in sorted(keys.items(), key=lambda item: item[0] == "env"):
        if key in _COMMENTS:
            lines += ["", f"# {_COMMENTS[key]}"]
        if key == "env":
            lines += ["[env]", *(f"{name} = {_literal(each)}" for name, each in value.items())]
        else:
            lines.append(f"{key} = {_literal(value)}")
    return "\n".join(lines) + "\n"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{name} = {_literal(each)}' for name, each in value.items())} }}"
    if isinstance(value, list):
        items = list(map(_literal, value))
        if len("".join(items)) < 90:
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"  {each},\n" for each in items) + "]"
    if isinstance(value, str) and "\n" in value and not re.search(r"'''|'\Z|[^\n -~]", value):
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False)
