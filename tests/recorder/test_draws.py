from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rrbstats.recorder.draws import Draw
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.requests import Request


def variant(weights, **keys):
    paths = [Request(path=f"/{place % 5}", weight=weight) for place, weight in enumerate(weights)]
    return Variant(command="true", paths=paths, **keys)


def paths_of(mix):
    return [request.path for thread in mix for request in thread]


@given(st.lists(st.floats(0.1, 50), min_size=1, max_size=12), st.integers(0, 300), st.integers(1, 8), st.text())
def test_each_path_is_requested_in_its_proportion(weights, requests, threads, key):
    counts = Counter(paths_of(Draw(f"{key}.").timed(variant(weights, requests=requests, load_threads=threads))))
    assert counts.total() == requests
    for page in range(5):
        assert abs(counts[f"/{page}"] - requests * sum(weights[page::5]) / sum(weights)) < 1 + 1e-9


def test_the_requests_that_are_left_over_favour_no_path():
    three = variant([1, 1, 1], requests=4)
    counts = Counter(path for number in range(900) for path in paths_of(Draw(f"r {number}").timed(three)))
    assert list(counts.values()) == pytest.approx([1200] * 3, rel=0.04)


def test_each_round_has_its_own_order_and_warmup_which_all_variants_share():
    one, other = variant([1] * 5, requests=20), variant([1] * 5, requests=20, env={"A": 1})
    draws = [Draw(f"r {number}") for number in range(30)]
    assert len({tuple(paths_of(draw.timed(one))) for draw in draws}) == 30
    lengths = [len(paths_of(draw.warmup(one))) for draw in draws]
    assert 100 <= min(lengths) < 120 and 180 < max(lengths) <= 200
    assert all((draw.warmup(one), draw.timed(one)) == (draw.warmup(other), draw.timed(other)) for draw in draws)
    assert draws[0].warmup(variant([1], warmup=0)) == []
