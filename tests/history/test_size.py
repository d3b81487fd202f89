"""A history that is too large is refused before all of it is read."""

import pytest

from rrbstats import InputError, trend
from rrbstats.history import series, table
from rrbstats.history.series import Benchmark, Observation, Point, gathered
from tests.factories import write


def rows(count):
    return "commit,a,b\n" + "".join(f"c{row},1.5,2.5\n" for row in range(count))


@pytest.mark.parametrize("limit", [60, 61, 62])
def test_a_table_is_whole_up_to_the_limit_and_not_parsed_beyond_it(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(table, "MOST_VALUES", limit)
    assert len(trend(write(tmp_path / "fits.csv", rows(20))).points) == 20
    for text in (rows(21), rows(30) + "too,many,cells,to,parse\n"):
        with pytest.raises(InputError, match=f"large.csv: it has more cells than the limit of {limit}"):
            trend(write(tmp_path / "large.csv", text))


def test_gathering_stops_at_the_first_series_too_many(monkeypatch):
    monkeypatch.setattr(series, "MOST_VALUES", 6)
    points = [Point("a"), Point("b")]
    observations = [Observation("a", Benchmark(name), "", 1.0) for name in "vwxyz"]
    assert len(gathered(points, observations[:3])) == 3
    unread = iter(observations)
    with pytest.raises(InputError, match="more values than the limit of 6"):
        gathered(points, unread)
    assert list(unread) == observations[4:]
