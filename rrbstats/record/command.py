"""Timing one execution of a command that is not a server."""

import threading
from pathlib import Path

from rrbstats.record import arrival, environment
from rrbstats.record.experiment import Variant
from rrbstats.record.measurement import Measurement
from rrbstats.record.process import ProcessTree, RunFailed


def measure_command(variant: Variant, folder: Path) -> Measurement:
    """Make one run of a variant that has no paths."""
    tuning = arrival.applied_tuning(variant, processes=[])  # A command may end before it can be inspected.
    complaint = arrival.lost_setting(variant, tuning)
    if complaint:
        raise RunFailed(complaint, tree=None)
    seconds = time_command(variant.command, variant, folder)
    interpreter = environment.ruby_named_in(variant, folder)
    return Measurement(seconds, environment.describe_ruby(interpreter, variant, folder), tuning=tuning)


def time_command(command: str, variant: Variant, folder: Path) -> float:
    """Return the seconds that `command` takes, in the environment of `variant`."""
    with ProcessTree(command, folder, variant.environment()) as tree:
        # Popen.wait(timeout) polls, which would round the time up by as much as 50 ms.
        timer = threading.Timer(variant.command_timeout, tree.root.kill)
        timer.daemon = True
        timer.start()
        try:
            status = tree.root.wait()
            seconds = tree.age()
        finally:
            timer.cancel()
        if seconds >= variant.command_timeout:
            raise RunFailed(
                f"`{command}` did not end within {variant.command_timeout:g} s (command_timeout). "
                "If it is a server, add `paths`",
                tree,
            )
        if status:
            raise RunFailed(f"`{command}` failed: {tree.ending()}", tree)
        complaint = environment.ignored_setting(tree.log_head())
        if complaint:
            raise RunFailed(complaint, tree)
    return seconds
