"""The published comparisons: their numbers, their original runs, and their replications.

>>> "allocators" in names()
True
>>> open("allocators").definition.author
'Noah Gibbs'
"""

import os

from rrbstats._signatures import hide_type_hints
from rrbstats.errors import InputError
from rrbstats.report.document import as_markdown
from rrbstats.studies.catalogue import definition_of, names, recorded
from rrbstats.studies.study import Study

__all__ = ["Study", "index", "names", "open", "recorded"]


def open(name: str, data: str | os.PathLike[str] | None = None) -> Study:
    """Open a study: a published comparison, with every kind of evidence on it.

    Parameters
    ----------
    name
        One of `names()`.
    data
        A checkout of the author's rrb_datavis. By default $RRBSTATS_DATA, else where `rrbstats fetch` puts the
        runs.

    Returns
    -------
    Study
        It works without the original runs, too; only `original` and `verify` need them.

    Examples
    --------
    >>> study = rrbstats.studies.open("ruby-2-6-jit")
    >>> list(study.definition.figures)
    ['thread_times', 'overlay', 'request_cdf']
    """
    return Study(name, definition_of(name), data)


def index(folder: str = "") -> str:
    """Return a Markdown table of each study's question and finding, linking to its notebook in `folder`.

    Parameters
    ----------
    folder
        What each link starts with, such as "notebooks/".

    Returns
    -------
    str
        A header, and one row a study.

    Examples
    --------
    >>> "[allocators](notebooks/01-allocators.ipynb)" in rrbstats.studies.index("notebooks/")
    True
    """
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"folder: {folder!r} is not a path")
    lines = ["| Study | Question | Finding |", "|---|---|---|"]
    for study in map(open, names()):
        question = as_markdown(study.definition.question)
        finding = as_markdown(study.definition.finding)
        lines.append(f"| [{study.name}]({folder}{study.notebook}) | {question} | {finding} |")
    return "\n".join(lines)


hide_type_hints(globals()[name] for name in __all__)
