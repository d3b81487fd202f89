"""Set-up that the tests share with the examples in docstrings, which assume `import rrbstats`."""

import matplotlib
import pytest
from matplotlib import pyplot

import rrbstats

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _isolated(doctest_namespace, tmp_path_factory, monkeypatch):
    """Keep the user's own fetched runs out of the tests, and the tests' out of their cache."""
    doctest_namespace["rrbstats"] = rrbstats
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: cache / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.delenv("RRBSTATS_DATA", raising=False)
    yield
    pyplot.close("all")
