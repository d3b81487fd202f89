"""A boot that is not timed. It shows which pages answer, and which code they run."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.harness import harness_folder, started
from rrbstats.recorder.http_request import Outcome
from rrbstats.recorder.process import blaming
from rrbstats.recorder.requests import Request
from rrbstats.recorder.server import Server, ServerFailed

# A server may still work on a request after it has answered.
SETTLE_SECONDS = 0.02


class Note(NamedTuple):
    """A line of ruby/reach.rb.

    A file was "loaded", "ran" at a line, ran a block there while "loading", or had its class "used". Under the
    tests it also has a "statement" at a line, and ran that "line". The database is
    "empty", or was "migrated" to a version.
    """

    kind: str
    subject: str
    line: int


class Visit(NamedTuple):
    outcome: Outcome
    seconds: float
    notes: set[Note]


class Trial(Server):
    """A server that is ready once it answers at all, and notes what runs of the `watched` files."""

    def __init__(self, variant: Variant, name: str, watched: Sequence[Path] | None = None) -> None:
        super().__init__(variant.with_placeholder("job", "1"), Path(variant.directory), name)
        self._watched = watched
        self._read = 0

    def prepare(self) -> None:
        if self.variant.prepare:
            with blaming(self.name):
                run_untimed(self.variant.prepare, "prepare", self.variant, self._folder)

    def visit(self, request: Request) -> Visit:
        self.new_notes()
        outcome, seconds = self.request(request)
        if self._watched is not None:
            time.sleep(SETTLE_SECONDS)
            self.start_ruby_stats()  # The probe answers only once the request's jobs have ended.
        return Visit(outcome, seconds, self.new_notes())

    def new_notes(self) -> set[Note]:
        notes, self._read = read_notes(self._harness, self._read)
        return notes

    def all_notes(self) -> set[Note]:
        return read_notes(self._harness, 0)[0]

    def has_no_data(self) -> bool:
        return any(note.kind == "empty" for note in self.all_notes())

    def can_profile(self) -> bool:
        with contextlib.suppress(ServerFailed):
            self.profile([])
            return True
        return False

    def _scripts(self, running: contextlib.ExitStack) -> list[str]:
        return super()._scripts(running) + ([] if self._watched is None else watch(self._harness, self._watched))

    def _is_ready(self, outcome: Outcome, is_guess: bool) -> bool:
        return isinstance(outcome, int) and outcome not in (502, 503)


def notes_of_a_command(variant: Variant, watched: Sequence[Path]) -> set[Note]:
    """Execute a command that is no server. Whether it works is for the recording to say."""
    trial = Trial(variant, "")
    trial.prepare()
    with harness_folder() as harness:
        with started(
            trial.variant.command, trial.variant, Path(variant.directory), harness, watch(harness, watched)
        ) as tree:
            tree.wait(variant.command_timeout)
        return read_notes(harness, 0)[0]


def watch(harness: Path, files: Sequence[Path]) -> list[str]:
    (harness / "watched").write_text("".join(f"{file}\n" for file in files))
    return ["reach.rb"]


def read_notes(harness: Path, start: int) -> tuple[set[Note], int]:
    """Return the whole lines from `start` on, and where they end."""
    file = harness / "reached"
    text = file.read_bytes()[start:] if file.exists() else b""
    whole = text[: text.rfind(b"\n") + 1]
    rows = (line.split("\t") for line in set(whole.decode(errors="replace").splitlines()))
    return {Note(kind, subject, int(line)) for kind, subject, line in rows}, start + len(whole)
