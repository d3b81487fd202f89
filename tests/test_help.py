"""Shift-Tab on any public name tells what it does; where it takes arguments, also what they are, with an example."""

import dataclasses
import inspect
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString

import rrbstats
from rrbstats import plot, speedups, studies
from rrbstats.runs.shortcuts import Shortcut
from rrbstats.studies.evidence import StudyEvidence, StudyResult
from rrbstats.studies.verifying import Checked, Verification


def exported():
    for module in (rrbstats, plot, studies):
        yield from (getattr(module, name) for name in module.__all__)
    for name, function in inspect.getmembers(speedups, inspect.isfunction):
        if not name.startswith("_"):
            yield function
    yield from (StudyEvidence, StudyResult, Verification, Checked)


def members(cls):
    """Yield its methods and properties, without those of Python's own base classes."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("rrbstats")]
    for name in sorted({name for base in own for name in vars(base) if not name.startswith("_")}):
        member = getattr(cls, name, None)
        if inspect.isroutine(member) or isinstance(member, property | cached_property | Shortcut):
            yield f"{cls.__name__}.{name}", member


def public():
    for item in exported():
        if not inspect.ismodule(item):
            yield item.__name__, item
        if inspect.isclass(item):
            yield from members(item)


def described(entries):
    names = set()
    for entry in entries:
        if entry.desc:
            names |= {name.strip(" *") for name in (entry.name or entry.type).split(",")}
    return names


def fields(cls):
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")]
    return getattr(cls, "_fields", [])


def gaps(item):
    text = inspect.getdoc(item)
    if not text:
        return ["docstring"]
    if isinstance(item, property | cached_property | Shortcut):
        return []
    doc = NumpyDocString(text)
    if inspect.isclass(item):
        missing = [name for name in fields(item) if name not in described(doc["Attributes"])]
    else:
        signature = inspect.signature(item)
        if set(signature.parameters) == {"self"}:
            return []
        known = described(doc["Parameters"]) | {"self", "cls"}
        missing = [name for name in signature.parameters if name not in known]
        if inspect.unwrap(item).__annotations__.get("return") not in (None, "None") and not doc["Returns"]:
            missing.append("Returns")
    if not any(line.startswith(">>>") for line in doc["Examples"]):
        missing.append("Examples")
    return missing


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_are_documented(name):
    assert gaps(PUBLIC[name]) == []


@pytest.mark.parametrize(
    "item",
    [rrbstats.compare, rrbstats.load, rrbstats.record, rrbstats.Cohort.where, rrbstats.Run, plot.runs, studies.open],
)
def test_a_signature_has_no_type_hints(item):
    parameters = inspect.signature(item).parameters.values()
    assert {each.annotation for each in parameters} == {inspect.Parameter.empty}


def test_gaps_are_found():
    def function(size) -> int:
        """Say too little."""

    @dataclasses.dataclass
    class Result:
        """Say too little."""

        value: float

        def brief(self) -> int:
            """Say enough."""

        def silent(self): ...

    assert gaps(function) == ["size", "Returns", "Examples"]
    assert gaps(Result) == ["value", "Examples"]
    assert (gaps(Result.brief), gaps(Result.silent)) == ([], ["docstring"])
    assert gaps(property(lambda self: 1)) == ["docstring"]
