"""The short output has a finding only where it could change the answer."""

import pytest

import rrbstats

RUNS = rrbstats.studies.recorded("slower-page")


@pytest.fixture(scope="module")
def sides():
    return [rrbstats.load(RUNS).where(variant=name) for name in ("main", "branch")]


def test_one_full_collection_cannot_turn_a_clear_verdict(sides):
    result = rrbstats.compare(*sides)
    [found] = [each for each in result.findings if each.sway < 1]
    assert found.code == "few_full_collections" and 0 < found.sway < result.deciding.least_loss
    assert found.code not in str(result) and found.code in str(result.full())


def test_it_is_shown_where_a_gate_only_just_passes(sides):
    edge = rrbstats.compare(*sides).deciding.worst_loss
    assert "few_full_collections" in str(rrbstats.gate(*sides, edge + 0.001))
    assert "few_full_collections" not in str(rrbstats.gate(*sides, edge + 0.05))
