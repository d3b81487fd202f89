"""Exports as flat lists of values, to compare with room for another machine's rounding."""

import csv
import io
import json

import pytest


def values_of(export, suffix):
    """Return {place: value} for the text of a ".json" or ".csv" export, in the export's order."""
    if suffix == ".json":
        return dict(_leaves(json.loads(export)))
    rows = csv.DictReader(io.StringIO(export))
    return {(line, column): _cell(text) for line, row in enumerate(rows) for column, text in row.items()}


def assert_holds(actual, expected):
    """Check that `actual` has every value of `expected`: floats to a relative 1e-9, the rest exactly."""
    for place, value in expected.items():
        assert place in actual
        assert type(actual[place]) is type(value), place
        if isinstance(value, float):
            assert actual[place] == pytest.approx(value, rel=1e-9, abs=0), place
        else:
            assert actual[place] == value, place


def _leaves(node, place=()):
    if not isinstance(node, dict | list):
        yield place, node
        return
    yield place, type(node).__name__
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield from _leaves(child, (*place, key))


def _cell(text):
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text
