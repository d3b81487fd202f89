"""Recording what a session lacks, with a bar in a terminal or a notebook, and a line a step in a log."""

import re
import sys
import time
import warnings

from rrbstats.errors import listing
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.session import Session
from rrbstats.recorder.signals import Interrupted, stop_signals_raise
from rrbstats.report.document import one_line
from rrbstats.runs.units import count


def notice(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)


def record_with_progress(session: Session, rounds: int) -> None:
    if session.set_aside:
        moved = count(len(session.set_aside), "run")
        notice(f"Moved {moved} of rounds that were not whole to {session.set_aside[0].parent}.")
    try:
        with stop_signals_raise():
            _record(session, rounds)
    except (RunFailed, Interrupted) as error:
        kept = count(len(session.finished), "finished run")
        error.add_note(f"{kept} kept in {session.folder}; the same command resumes.")
        raise


def _record(session: Session, rounds: int) -> None:
    with warnings.catch_warnings(action="ignore"):  # Without ipywidgets it warns, and draws its bar as text.
        from tqdm.auto import tqdm

    total = rounds * len(session.experiment.variants)
    done = sum(number <= rounds for number, _ in session.finished)
    if done:
        notice(f"Resuming: {done} of {total} runs are already recorded, and are taken to be of the same application.")
    warned = set()
    is_log = not sys.stderr.isatty() and "ipykernel" not in type(sys.stderr).__module__
    with tqdm(total=total, initial=done, unit="run", smoothing=0, disable=is_log, leave=False) as bar:
        begun, made = time.monotonic(), 0
        for batches in session.pending(rounds):
            what = "; ".join(f"round {number}, {listing(names, 3)}" for number, names in batches)
            bar.set_description(one_line(what))
            for number, name, text in session.record(batches):
                # A warning comes again in each round, with other figures.
                warning = (name, re.sub(r"\d+", "", text.partition("\n")[0]))
                if warning not in warned:
                    warned.add(warning)
                    bar.write(f"Warning: {one_line(name)}, round {number}: {text}", file=sys.stderr)
            runs = sum(len(batch.names) for batch in batches)
            made += runs
            bar.update(runs)
            if is_log:
                left = bar.format_interval((time.monotonic() - begun) / made * (total - done - made))
                notice(f"[{done + made}/{total}] {what}; {'at most ' if session.rule else ''}{left} left")
