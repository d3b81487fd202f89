"""The study definitions, recorded runs and notebooks that come with the package."""

from functools import cache
from pathlib import Path

import msgspec

from rrbstats.errors import InputError
from rrbstats.studies.arguments import named
from rrbstats.studies.schema import Definition


def bundled(name: str) -> Path:
    """Return "data" or "notebooks": inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def recorded(experiment: str) -> Path:
    """Return the folder of runs of one of this project's experiments, for `rrbstats.load`.

    Parameters
    ----------
    experiment
        Its name, such as "allocators". The error for an unknown one lists them all.

    Returns
    -------
    pathlib.Path
        The folder. Its runs have the keys "variant" and "round".

    Examples
    --------
    >>> rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
    <Cohort 'runs': 30 runs>
    """
    folders = {path.parent.name: path for path in sorted(bundled("data").glob("replications/*/runs"))}
    return named(folders, experiment, "no experiment is called")


def read_definition(path: Path) -> Definition:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Definition)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: {error}") from error


@cache
def _definitions() -> dict[str, Definition]:
    found = {path.stem: read_definition(path) for path in bundled("data").glob("studies/*.json")}
    return dict(sorted(found.items(), key=lambda item: item[1].number))


def names() -> list[str]:
    """Return the studies' names, in the order of their notebooks.

    Returns
    -------
    list of str
        Each is a name for `open`.

    Examples
    --------
    >>> rrbstats.studies.names()[:2]
    ['allocators', 'ruby-2-6-jit']
    """
    return list(_definitions())


def definition_of(name: str) -> Definition:
    return named(_definitions(), name, "no study is called")
