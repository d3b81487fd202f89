import pytest
from hypothesis import settings

from tests.factories import write_runs

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.register_profile("thorough", deadline=None, max_examples=5000, database=None)
settings.load_profile("quick")


@pytest.fixture
def two_rubies(tmp_path):
    """A folder of interleaved runs in which 2.10.0 takes 30% less time than 2.9.0."""
    folder = tmp_path / "results"
    write_runs(folder, environment={"RUBY_VERSION": "2.9.0"})
    return write_runs(folder, scale=0.7, first=60, environment={"RUBY_VERSION": "2.10.0"})
