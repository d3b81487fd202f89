"""The recorder's end of ruby/test_runner.rb: one boot of an app that runs its tests on order, and counts their work."""

import contextlib
import os
import select
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from rrbstats.recorder import fence
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.harness import harness_folder, started
from rrbstats.recorder.process import ProcessTree, RunFailed
from rrbstats.recorder.trial import Note, read_notes, watch
from rrbstats.runs.parts import Refusal
from rrbstats.runs.work import Work

POLL_SECONDS = 0.2


class Piece(msgspec.Struct):
    """A piece of work, what it ran of the watched files, and the `keys` of all the methods that it ran."""

    work: Work
    notes: set[Note]
    keys: list[str]


class Answer(msgspec.Struct):
    """To an order to load a file, its `tests` with their lines; to one to run a test, its `pieces`."""

    failure: str = ""
    tests: list[tuple[str, int]] = []
    pieces: list[Piece] = []


class Runner:
    """Give several their orders before asking for the answers, and they work side by side."""

    def __init__(self, name: str, variant: Variant, harness: Path, tree: ProcessTree, pipes: Sequence[int]) -> None:
        self.name, self._variant, self._harness, self._tree = name, variant, harness, tree
        self._orders, self._answers = pipes
        self._test = ""

    def order(self, **keys: str | int) -> None:
        self._test = str(keys.get("run", ""))
        os.write(self._orders, msgspec.json.encode(keys) + b"\n")

    def answer(self) -> Answer:
        text, deadline = bytearray(), self._tree.age() + self._variant.command_timeout
        while not text.endswith(b"\n"):
            if select.select([self._answers], [], [], POLL_SECONDS)[0]:
                text += os.read(self._answers, 2**20)
            elif self._tree.has_ended() or self._tree.age() > deadline:
                self.refusals()
                ending = self._tree.ending() if self._tree.has_ended() else "it hangs (command_timeout)"
                raise RunFailed(f"{self.name}: {self._test or 'loading the tests'} failed: {ending}", self._tree)
        answer, seen = msgspec.json.decode(text, type=Answer), Counter[str]()
        for piece in answer.pieces:
            piece.work = msgspec.structs.replace(piece.work, test=self._test, number=seen[piece.work.name])
            seen[piece.work.name] += 1
        answer.failure = self._tree.masked(answer.failure)
        return answer

    def notes(self) -> set[Note]:
        """Return what was noted as the watched files loaded."""
        return read_notes(self._harness, 0)[0]

    def refusals(self) -> list[Refusal]:
        if complaint := fence.native_client(self._harness, self._variant, self._tree.members()):
            raise RunFailed(f"{self.name}: {complaint}", tree=None)
        return fence.refusals(self._harness)


@contextlib.contextmanager
def booted(name: str, variant: Variant, framework: str, watched: Sequence[Path] = ()) -> Iterator[Runner]:
    """`framework` is the tests' folder: "test" or "spec". This does not wait for the boot."""
    with harness_folder() as harness, contextlib.ExitStack() as open_pipes:
        watch(harness, watched)
        pipes = []
        for pipe in (harness / "orders", harness / "answers"):
            os.mkfifo(pipe)
            pipes.append(os.open(pipe, os.O_RDWR))
            open_pipes.callback(os.close, pipes[-1])
        command = shlex.join(["exec", "bundle", "exec", "ruby", str(harness / "test_runner.rb"), framework])
        with started(command, variant, Path(variant.directory), harness) as tree:
            yield Runner(name, variant, harness, tree, pipes)
