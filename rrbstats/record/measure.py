"""One run of a variant: prepare it, then measure its server or its command."""

from pathlib import Path

from rrbstats.record import schedules
from rrbstats.record.command import measure_command, time_command
from rrbstats.record.experiment import Variant
from rrbstats.record.measurement import Measurement
from rrbstats.record.process import RunFailed
from rrbstats.record.server import Server
from rrbstats.record.signals import noting_suspension


def measure(variant: Variant, folder: Path) -> Measurement:
    """Make one run of `variant`, whose directory is relative to `folder`."""
    while True:  # Ctrl-Z stops the recorder but not its clock, so such a run is made again.
        with noting_suspension() as suspended:
            try:
                found = _measure_once(variant, folder / variant.directory)
                if not suspended.is_set():
                    return found
            except RunFailed:
                if not suspended.is_set():
                    raise


def _measure_once(variant: Variant, folder: Path) -> Measurement:
    if variant.prepare:
        try:
            time_command(variant.prepare, variant, folder)
        except RunFailed as error:
            error.happened_in("prepare")
            raise
    if not variant.is_server:
        return measure_command(variant, folder)
    [found] = schedules.rounds([Server(variant, folder)])
    return found
