"""`rrbstats hotspots`: running an app's tests once, to see its N+1s."""

import time
from collections.abc import Sequence
from pathlib import Path

from rrbstats.analysis.hotspots import Hotspot, in_work
from rrbstats.commits.app_tests.memory import Memory
from rrbstats.commits.app_tests.setup import experiment_of_tests, files_of_tests
from rrbstats.commits.app_tests.workload import in_lockstep
from rrbstats.commits.git import Repository
from rrbstats.commits.record import made_ready
from rrbstats.errors import InputError, listing
from rrbstats.runs.units import count


def hotspots_of_tests(app: Path, file: Path | None, paths: Sequence[str], seconds: float) -> tuple[list[Hotspot], str]:
    """Also return which tests those are of. What each test ran is remembered, which shortens `pr`'s search."""
    experiment, files = experiment_of_tests(app, file, {"the app": ""}), files_of_tests(app, paths)
    if not files:
        raise InputError(f"{listing(paths) or app}: there is no test of Minitest or RSpec")
    memory, work, passed, is_cut_short = Memory(Repository(app), app), [], 0, False
    with made_ready(experiment) as ready, in_lockstep(ready, files) as sides:
        deadline = time.monotonic() + seconds
        for test in sides.spread_out():
            if is_cut_short := bool(passed) and time.monotonic() > deadline:
                break
            [answer] = sides.run(test.name)
            if not answer.failure:
                passed += 1
                memory.remember(test.name, test.file, (key for piece in answer.pieces for key in piece.keys))
                work += [piece.work for piece in answer.pieces if piece.work.queries]
        sides.runners[0].refusals()
    if not passed:
        raise InputError(f"no test passes. {listing(sides.failures.values(), 1)}")
    memory.save()
    where = f"the {count(passed, 'test')} that ran within --seconds" if is_cut_short else count(passed, "test")
    return in_work(work), where + (f" ({len(sides.failures)} more failed)" if sides.failures else "")
