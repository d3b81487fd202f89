"""The signals that the recorder itself gets: requests to stop, and Ctrl-Z."""

import contextlib
import signal
import threading
from collections.abc import Iterator

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Interrupted(KeyboardInterrupt):
    """A stop signal arrived."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)
        super().__init__(f"Interrupted by {self.signal.name}; all that it started has been stopped.")


@contextlib.contextmanager
def stop_signals_raise() -> Iterator[None]:
    """Turn the first stop signal into `Interrupted`; later ones must not cut the clean-up short."""

    def interrupt(number: int, _frame: object) -> None:
        for each in previous:
            signal.signal(each, lambda *_: None)  # With SIG_IGN, Python complains of one that is already pending.
        raise Interrupted(number)

    previous = {each: signal.getsignal(each) for each in STOP_SIGNALS}
    if previous[signal.SIGHUP] == signal.SIG_IGN:  # Under nohup.
        del previous[signal.SIGHUP]
    for each in previous:
        signal.signal(each, interrupt)
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)


@contextlib.contextmanager
def noting_suspension() -> Iterator[threading.Event]:
    """Yield an event that is set if this process is stopped and continued."""
    suspended = threading.Event()
    previous = signal.signal(signal.SIGCONT, lambda _number, _frame: suspended.set())
    try:
        yield suspended
    finally:
        signal.signal(signal.SIGCONT, previous)
