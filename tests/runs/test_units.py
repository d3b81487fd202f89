"""Numbers as people read them."""

import pytest

from rrbstats.runs.units import significant


@pytest.mark.parametrize(
    ("value", "text"), [(9.99996, "10.00"), (9.9994, "9.999"), (0.012, "0.01200"), (99999.9, "100,000")]
)
def test_four_digits_are_counted_after_rounding(value, text):
    assert significant(value) == text
