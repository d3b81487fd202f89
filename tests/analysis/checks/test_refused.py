"""Refused connections block a pass only where the candidate makes more of them."""

import numpy as np
import pytest

from rrbstats import Run, gate
from rrbstats.runs import Recording, Round
from rrbstats.runs.parts import Refusal


def side(counts, time, source):
    runs = []
    for number, times in enumerate(counts):
        refused = [Refusal("cache:6379", source, times)] if times else []
        recording = Recording(round=Round("r", number), refused=(*refused, Refusal("mail:25", "", 50)))
        runs.append(Run(samples={"time": np.array([time + number % 3 / 100])}, recording=recording))
    return runs


@pytest.mark.parametrize(
    ("before", "after", "paired", "passes"),
    [
        ([2] * 10, [2] * 10, True, True),
        ([2] * 10, [1] * 10, True, True),
        ([2] * 10, [3] * 8 + [2] * 2, True, True),
        ([2] * 10, [3] * 9 + [2], True, False),
        ([0] * 10, [0] * 9 + [1], True, False),
        ([1, 2, 3], [2, 3, 4], False, True),
        ([1, 2, 3], [3, 3, 4], False, False),
    ],
)
def test_more_refusals_block_a_pass(before, after, paired, passes):
    outcome = gate(side(before, 10, "old.rb:1"), side(after, 9, "new.rb:1"), paired=paired)
    assert [each.code for each in outcome.reasons] == ([] if passes else ["refused"])
    [cache] = [each for each in outcome.comparison.findings if "cache:6379" in each.message]
    assert "new.rb:1" in cache.message
    assert outcome.reasons == ([] if passes else [cache])
