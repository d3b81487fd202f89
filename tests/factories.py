"""Small result files for tests, and the way to the real ones."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.simulation import START, request_times
from rrbstats.cli import main

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT.parent / "shared" / "samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="other people's result files are not distributed")


def rrb(threads=((0.1, 0.2), (0.3, 0.4)), *, startup=(), settings=None, environment=None, **top):
    return {
        "version": 3,
        "settings": {"warmup_iterations": 100, "random_seed": 16541799507913229037, **(settings or {})},
        "environment": {"RUBY_VERSION": "2.5.0", **(environment or {})},
        "startup": {"times": list(startup)},
        "warmup": {"times": []},
        "requests": {"times": [list(thread) for thread in threads]},
        **top,
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_runs(folder, count=5, *, scale=1.0, seed=0, first=0, step=120, shape=(4, 100), **details):
    """Write healthy runs. Two calls with `first` 0 and 60 interleave."""
    rng = np.random.default_rng([seed, first])
    for index in range(count):
        times = request_times(rng, scale=scale, threads=shape[0], requests=shape[1])
        write(folder / f"rails_ruby_bench_{START + first + step * index}.json", rrb(times.tolist(), **details))
    return folder


def hyperfine(**commands):
    return {"results": [{"command": name, "times": list(times)} for name, times in commands.items()]}


def codes(result):
    return [caveat.code for caveat in result.caveats]


def message(result, code):
    return next(caveat.message for caveat in result.caveats if caveat.code == code)


def why_in_doubt(gate):
    """Return the first reason of a gate that more runs would not settle."""
    assert gate.status == "inconclusive"
    assert gate.reasons[0].code not in ("not_ruled_out", "too_early")
    return gate.reasons[0].summary


def cli(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
