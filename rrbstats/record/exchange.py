"""One HTTP request to 127.0.0.1 and its answer. The socket is our own, so no proxy setting can divert it."""

import socket
import time
from collections import Counter
from urllib.parse import quote

import h11

LOOPBACK = "127.0.0.1"
CHUNK_BYTES = 2**16
MAX_HEADER_BYTES = 2**20

# An HTTP status, or the name of the error that came in its place.
Outcome = int | str
TIMED_OUT = TimeoutError.__name__


def fetch(port: int, path: str, headers: dict[str, str], timeout: float) -> Outcome:
    """Request `path` on a new connection, as RRB does, and read the whole answer within `timeout` seconds.

    A fault of the client's own, such as too many open files, is raised: it says nothing about the server.
    """
    deadline = time.perf_counter() + timeout
    protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEADER_BYTES)
    request = _encode_request(protocol, port, path, headers)
    try:
        with socket.socket() as connection:
            connection.settimeout(timeout)
            connection.connect((LOOPBACK, port))
            connection.sendall(request)
            return _read_answer(protocol, connection, deadline)
    except (ConnectionError, TimeoutError, h11.RemoteProtocolError) as error:
        return type(error).__name__


def can_send(name: str, value: str) -> bool:
    """Whether a request can carry this header."""
    text = name + value
    if not (text.isascii() and text.isprintable()):
        return False
    try:
        _encode_request(h11.Connection(h11.CLIENT), 80, "/", {name: value})
    except h11.LocalProtocolError:
        return False
    return True


def succeeded(outcome: Outcome) -> bool:
    return isinstance(outcome, int) and 200 <= outcome < 400


def describe(outcome: Outcome) -> str:
    return f"HTTP {outcome}" if isinstance(outcome, int) else outcome


def tally(outcomes: Counter[Outcome]) -> str:
    return ", ".join(f"{count} x {describe(outcome)}" for outcome, count in outcomes.most_common())


def _encode_request(protocol: h11.Connection, port: int, path: str, headers: dict[str, str]) -> bytes:
    defaults = {"Host": f"{LOOPBACK}:{port}", "Accept-Encoding": "identity", "Connection": "close"}
    # Of names that differ only in letter case, the last counts.
    fields = {name.lower(): (name, value.strip()) for name, value in [*defaults.items(), *headers.items()]}
    target = quote(path, safe="%/?:@!$&'()*+,;=[]")
    head = h11.Request(method="GET", target=target, headers=list(fields.values()))
    return protocol.send(head) + protocol.send(h11.EndOfMessage())


def _read_answer(protocol: h11.Connection, connection: socket.socket, deadline: float) -> int:
    """Return the last status, having passed over interim answers and let the body go piece by piece."""
    status = 0
    while True:
        event = protocol.next_event()
        if event is h11.NEED_DATA:
            protocol.receive_data(_receive(connection, deadline))
        elif isinstance(event, h11.InformationalResponse | h11.Response):
            status = event.status_code
        elif isinstance(event, h11.EndOfMessage) or event is h11.PAUSED:  # It pauses after 101 Switching Protocols.
            return status


def _receive(connection: socket.socket, deadline: float) -> bytes:
    seconds_left = deadline - time.perf_counter()
    if seconds_left <= 0:
        raise TimeoutError
    connection.settimeout(seconds_left)
    return connection.recv(CHUNK_BYTES)
