"""The [grid] of an experiment file: a variant for every combination of some environment variables."""

import itertools
import math
from typing import Any

import msgspec

from rrbstats.errors import InputError
from rrbstats.recorder.secrets import SECRET_NAME, URL_PASSWORD

MOST_VARIANTS = 200

Grid = dict[str, list[str | int | float]]
Keys = dict[str, Any]


def with_grid(variants: dict[str, Keys], table: object) -> dict[str, Keys]:
    """Repeat each variant's keys for every combination. With no variants, the combinations stand alone."""
    grid = _checked(table)
    size = math.prod(map(len, grid.values())) * max(1, len(variants))
    if size > MOST_VARIANTS:
        raise InputError(f"it makes {size:,} variants, and the limit is {MOST_VARIANTS}")
    repeated = {}
    for name, keys in (variants or {"": {}}).items():
        env, tags = keys.get("env", {}), keys.get("tags", {})
        if not (isinstance(env, dict) and isinstance(tags, dict)):
            raise InputError(f"env and tags of the variant {name!r} must be tables")
        if both := sorted(grid.keys() & (env.keys() | tags.keys())):
            raise InputError(f"{both[0]} is also set by the variant {name!r}")
        for values in itertools.product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            label = " ".join(f"{key}={value}" for key, value in settings.items())
            repeated[f"{name} {label}".strip()] = keys | {"env": env | settings, "tags": tags | settings}
    return repeated


def _checked(table: object) -> Grid:
    try:
        grid = msgspec.convert(table, Grid)
    except msgspec.ValidationError:
        raise InputError("give each variable a list of numbers or quoted texts: WEB_CONCURRENCY = [1, 2]") from None
    if not grid:
        raise InputError("it names no variable")
    for name, values in grid.items():
        texts = [str(value) for value in values]
        if not texts or len(set(texts)) < len(texts):
            raise InputError(f"{name} needs one value or more, each once")
        if SECRET_NAME.search(name) or any(URL_PASSWORD.search(text) for text in texts):
            raise InputError(f"{name} looks like a secret, and a grid's values are stored. Set it in a variant's env")
    return grid
