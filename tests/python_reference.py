"""docs/reference/python.md, from the docstrings of the public names. `make docs` stores it."""

import inspect
from functools import cached_property
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

import rrbstats

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "python.md"
HEAD = "# Python reference\n\n`make docs` writes this page from the docstrings."


def members(thing):
    """Return the public names of a module, or the methods and properties that rrbstats gives a class."""
    if inspect.ismodule(thing):
        own = [name for name, each in vars(thing).items() if getattr(each, "__module__", None) == thing.__name__]
        return {name: getattr(thing, name) for name in getattr(thing, "__all__", own) if not name.startswith("_")}
    bases = reversed(thing.__mro__) if inspect.isclass(thing) else []
    return {
        name: getattr(thing, name)
        for base in bases
        if base.__module__.startswith("rrbstats")
        for name, member in vars(base).items()
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property | cached_property))
        if member.__doc__ and name != "document"
    }


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])


def paragraphs(name, thing, first_names):
    yield f"{'#' * (name.count('.') + 1)} {name}"
    # A method that several classes inherit is described once.
    first = first_names.setdefault(thing, name)
    if first != name:
        yield f"See [{first}](#{first.lower().replace('.', '')})."
        return
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        yield f"`{name.rpartition('.')[2]}{arguments(thing)}`"
    for section, content in NumpyDocString(inspect.getdoc(thing) or "").items():
        if not content or section in ("Signature", "See Also", "index"):
            continue
        if section == "Examples":
            yield "\n".join(["```pycon", *content, "```"])
        elif isinstance(content[0], str):
            yield "\n".join(content)
        else:
            yield f"**{section}**"
            yield "\n".join(map(bullet, content))
    for member_name, member in members(thing).items():
        yield from paragraphs(f"{name}.{member_name}", member, first_names)


def bullet(entry):
    label = ": ".join(filter(None, [entry.name, entry.type]))
    return f"- `{label}`: {' '.join(line.strip() for line in entry.desc)}".removesuffix(": ")


def text():
    first_names = {}
    entries = (paragraphs(f"rrbstats.{name}", thing, first_names) for name, thing in members(rrbstats).items())
    return "\n\n".join([HEAD, *(paragraph for entry in entries for paragraph in entry)]) + "\n"
