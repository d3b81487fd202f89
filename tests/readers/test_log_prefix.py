from hypothesis import example, given, settings
from hypothesis import strategies as st

from rrbstats.readers.formats.rails_log import _DEFAULT_PREFIX, _PREFIX


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.from_regex(_DEFAULT_PREFIX, fullmatch=True))
@example("I, [2026-12-26T09:54:02.028156 #9226]  INFO -- : [1f574181-0b97-491f-b0cc-22ebac50b52b] ")
def test_the_default_prefix_names_the_same_source_as_the_general_one(prefix):
    assert _DEFAULT_PREFIX.fullmatch(prefix).groups() == _PREFIX.fullmatch(prefix).groups()
