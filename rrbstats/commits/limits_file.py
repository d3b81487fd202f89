"""The table [limits] of rrbstats.toml, which `gate`, `pr` and `trend` share."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from rrbstats.errors import InputError
from rrbstats.recorder.experiment import read_keys
from rrbstats.runs.limits import Limits, matches

_PERCENTAGE = re.compile(r"\s*(\d+(\.\d+)?)\s*%\s*")


def read_limits(file: Path | None, default: float, given: Mapping[str, float]) -> Limits:
    """`given` outranks the file. A name in the file may be meant for another command, if the app has such a page."""
    keys = read_keys(file) if file else {}
    table = keys.get("limits", {})
    if not (file and table):
        return Limits(default, given)
    if not isinstance(table, dict):
        raise InputError(f'{file}: limits: write it as a table, with lines such as "/issues" = "20%"')
    by_name = {}
    for name, text in table.items():
        if not (match := _PERCENTAGE.fullmatch(str(text))):
            raise InputError(f'{file}: limits: {name!r} has {text!r}. Put the name in quotes, and write "20%"')
        by_name[name] = float(match[1]) / 100
    pages = [
        each if isinstance(each, str) else each.get("name") or each.get("path", "") for each in keys.get("paths", [])
    ]
    names = [
        *(page.partition("?")[0].lower() for page in pages),
        *_names_in(file.parent / str(keys.get("directory", "."))),
    ]
    optional = [name for name in by_name.keys() - given if any(matches(name.lower(), each) for each in names)]
    return Limits(default, by_name | dict(given), optional)


def _names_in(app: Path) -> Iterator[str]:
    """Yield the app's classes, methods and actions in lower case, going by how Rails names their files."""
    for path in (*app.glob("app/*/**/*.*"), *app.glob("lib/**/*.rb")):
        root, *folders, name = path.relative_to(app).parts
        folders = [each.replace("_", "") for each in folders[root == "app" :] if each != "concerns"]
        if path.suffix != ".rb":
            yield from (f"{'::'.join(folders)}{kind}#{name.partition('.')[0]}" for kind in ("controller", ""))
        elif path.is_file():
            owner = "::".join([*folders, path.stem.replace("_", "")])
            methods = re.findall(r"def (?:self\.)?([\w?!=]+)", path.read_text(errors="replace"))
            yield from (owner, *(f"{owner}{mark}{method}" for method in methods for mark in "#."))
