"""Which paths an app's experiment should request: those of its log, or else those of its routes."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rrbstats.commits.path_tokens import without_tokens
from rrbstats.errors import InputError
from rrbstats.readers.content import read_blocks
from rrbstats.readers.traffic import HEALTH_PATH
from rrbstats.recorder.requests import Request

MOST_TRIED = 150
# Rails's own line, and lograge's as keys or as JSON.
_GET = re.compile(r'(?:Started GET "|\bmethod=GET path=|"method": ?"GET", ?"path": ?")(/[^\s"?#\\]*)')
_NO_PAGE = re.compile(
    r"/(assets|packs|vite|rails|cable)(/|$)|.*\.(css|js|map|ico|png|jpe?g|gif|svg|woff2?|txt)$|.*(log|sign)_?out"
)
_ID = re.compile(r"(?<=/)(\d+|[0-9a-f-]{32,36})(?=[/.]|$)")


def from_log(log: Path, routes: Sequence[str] = ()) -> list[Request]:
    """Paths that differ only in their ids are one page: its most requested path stands for them all.

    Paths that may hold a token are left out. The app's GET `routes`, such as "/books/:id", help to tell.
    """
    counts: Counter[str] = Counter()
    try:
        for lines in read_blocks(log):
            counts.update(match[1] for match in map(_GET.search, lines) if match and _is_page(match[1]))
    except (InputError, OSError) as error:
        raise InputError(f"{log}: {getattr(error, 'strerror', error)}") from None
    if not counts:
        raise InputError(f"{log}: it has no GET request of Rails or lograge")
    harmless = without_tokens([path for path, _ in counts.most_common()], routes)
    if not harmless:
        raise InputError(f"{log}: the path of every GET request in it may hold a token, so none can be kept")
    weights: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for path in harmless:
        weights[examples.setdefault(_ID.sub(":id", path), path)] += counts[path]
    return [Request(path=path, weight=weight) for path, weight in weights.most_common(MOST_TRIED)]


def from_routes(routes: list[str]) -> list[Request]:
    """A route with one id is tried with the id 1. Lists and single records come first, since they read most data."""
    paths = [re.sub(r":(\w+_)?id\b", "1", route, count=1) or "/" for route in routes]
    usable = [path for path in dict.fromkeys(paths) if not re.search(r"[:*]", path) and _is_page(path)]
    usable.sort(key=lambda path: (_ID.sub("", path).rstrip("/").count("/"), path.endswith(("/new", "/edit"))))
    return [Request(path=path) for path in usable[:MOST_TRIED]]


def _is_page(path: str) -> bool:
    return not (_NO_PAGE.match(path) or HEALTH_PATH.fullmatch(path))
