import math

import numpy as np
import pytest

from benchmarks.simulation import make_run
from rrbstats import InputError


@pytest.mark.parametrize(
    "wrong",
    [{"failures": -1}, {"resolution": math.nan}, {"position": -1}, {"schedule": "trio"}, {"causes": {"key": ()}}],
)
def test_a_part_refuses_what_cannot_be_true(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        make_run(samples={"time": np.array([1.0])}, **wrong)


def test_a_shortcut_is_the_field_of_its_part():
    run = make_run(samples={"time": np.array([1.0])}, failures=2, redirects=1, schedule="duet")
    assert (run.load.failures, run.load.redirects, run.recording.schedule) == (2, 1, "duet")
    assert (run.failures, run.schedule.shares_the_machine) == (2, True)
