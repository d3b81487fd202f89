"""Doing several pieces of work side by side, each in a process of its own on cores of its own."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from rrbstats.errors import InputError
from rrbstats.recorder.cpu import can_pin, running_on
from rrbstats.recorder.process import RunFailed

Result = TypeVar("Result")


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if can_pin() else list(range(os.cpu_count() or 1))


def check_jobs(jobs: int) -> None:
    cores = len(usable_cores())
    if not isinstance(jobs, int) or not 1 <= jobs <= cores:
        raise InputError(f"jobs: each needs a core of its own, so give 1 to {cores}, not {jobs!r}")


def side_by_side(tasks: Sequence[Callable[[], Result]], jobs: int) -> Iterator[tuple[int, Result]]:
    """Yield each task's place and result as it ends. If one fails, the others still finish before that is raised.

    They are processes because threads would wait for each other's turn in Python while they time requests.
    """
    if jobs == 1:
        yield from enumerate(task() for task in tasks)
        return
    cores, context = usable_cores(), multiprocessing.get_context("fork")
    share = len(cores) // jobs
    places: dict[Connection, int] = {}
    workers, failures = [], []
    try:
        for place, task in enumerate(tasks):
            receiver, sender = context.Pipe(duplex=False)
            own_cores = set(cores[place * share : (place + 1) * share]) if can_pin() else set()
            workers.append(context.Process(target=_work, args=(task, own_cores, sender, [receiver, *places])))
            workers[-1].start()
            sender.close()
            places[receiver] = place
        while places:
            ready = wait(list(places))
            for receiver in [each for each in places if each in ready]:
                place, outcome = places.pop(receiver), _received(receiver)
                if isinstance(outcome, BaseException):
                    failures.append(outcome)
                else:
                    yield place, outcome  # type: ignore[misc]
    finally:
        for receiver in places:
            receiver.close()
        for worker in workers:
            worker.terminate()  # It stops its servers first, as the recorder does.
        for worker in workers:
            worker.join()
    if failures:
        raise failures[0]


def _work(task: Callable[[], object], cores: set[int], sender: Connection, receivers: list[Connection]) -> None:
    # If the recorder is killed, sending must fail. It would block for ever while a copy of its end is open here.
    for receiver in receivers:
        receiver.close()
    try:
        with running_on(cores):
            sender.send(task())
    except (KeyboardInterrupt, BrokenPipeError):
        return  # The recorder reports the one, and is gone after the other.
    except Exception as error:
        sender.send(error)


def _received(receiver: Connection) -> object:
    try:
        with receiver:
            return receiver.recv()
    except EOFError:
        return RunFailed(
            "the process of a job was killed, so its servers may still be running. Stop them first", tree=None
        )
