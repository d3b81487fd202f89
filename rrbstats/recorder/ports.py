"""A port for each server, which no other server of any recording gets."""

import contextlib
import errno
import socket
from collections.abc import Iterator

from rrbstats.recorder.http_request import LOOPBACK


@contextlib.contextmanager
def reserved_port(fixed: int = 0) -> Iterator[int]:
    """Yield the `fixed` port, or else any that is free. A fixed one that is taken raises OSError."""
    if fixed:
        yield _free(fixed)
        return
    # A port stays free until its server has booted, so another could be given it too. Holding the UDP port of the
    # same number tells the other jobs, and is not in the server's way.
    with socket.socket(type=socket.SOCK_DGRAM) as claim:
        while True:
            port = _free(0)
            try:
                claim.bind((LOOPBACK, port))
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        yield port


def _free(port: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((LOOPBACK, port))
        return int(probe.getsockname()[1])
