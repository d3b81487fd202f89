"""One HTTP request to 127.0.0.1 and its answer. The socket is our own, so no proxy setting can divert it."""

import socket
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import h11

from rrbstats.runs import statuses

LOOPBACK = "127.0.0.1"
CHUNK_BYTES = 2**16
MAX_HEADER_BYTES = 2**20
MOST_KEPT_BYTES = 2**22

# An HTTP status, or the name of the error that came in its place.
Outcome = int | str
TIMED_OUT = TimeoutError.__name__


class Answer(NamedTuple):
    """The final answer to a request. Header names are in lower case."""

    outcome: Outcome
    headers: Sequence[tuple[bytes, bytes]] = ()
    body: bytes = b""

    def values_of(self, header: str) -> list[str]:
        return [value.decode("latin-1") for name, value in self.headers if name == header.encode()]


def fetch(port: int, path: str, headers: dict[str, str], timeout: float) -> Outcome:
    return send(port, "GET", path, headers, None, timeout).outcome


def send(
    port: int,
    method: str,
    path: str,
    headers: dict[str, str],
    body: bytes | None,
    timeout: float,
    keep_body: bool = False,
) -> Answer:
    """Request `path` on a new connection, as RRB does, and read the whole answer within `timeout` seconds.

    A fault of the client's own, such as too many open files, is raised: it says nothing about the server.
    """
    deadline = time.perf_counter() + timeout
    protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEADER_BYTES)
    request = _encode_request(protocol, port, method, path, headers, body)
    try:
        with socket.socket() as connection:
            connection.settimeout(timeout)
            connection.connect((LOOPBACK, port))
            connection.sendall(request)
            return _read_answer(protocol, connection, deadline, keep_body)
    except (ConnectionError, TimeoutError, h11.RemoteProtocolError) as error:
        return Answer(type(error).__name__)


def can_send(name: str, value: str) -> bool:
    """Whether a request can carry this header."""
    text = name + value
    if not (text.isascii() and text.isprintable()):
        return False
    try:
        _encode_request(h11.Connection(h11.CLIENT), 80, "GET", "/", {name: value}, None)
    except h11.LocalProtocolError:
        return False
    return True


def succeeded(outcome: Outcome) -> bool:
    return isinstance(outcome, int) and statuses.succeeded(outcome)


def describe(outcome: Outcome) -> str:
    return f"HTTP {outcome}" if isinstance(outcome, int) else outcome


def tally(outcomes: Counter[Outcome]) -> str:
    return ", ".join(f"{count} x {describe(outcome)}" for outcome, count in outcomes.most_common())


def _encode_request(
    protocol: h11.Connection, port: int, method: str, path: str, headers: dict[str, str], body: bytes | None
) -> bytes:
    defaults = {"Host": f"{LOOPBACK}:{port}", "Accept-Encoding": "identity", "Connection": "close"}
    if body is not None or method not in ("GET", "HEAD"):
        defaults["Content-Length"] = str(len(body or b""))
    # Of names that differ only in letter case, the last counts.
    fields = {name.lower(): (name, value.strip()) for name, value in [*defaults.items(), *headers.items()]}
    target = quote(path, safe="%/?:@!$&'()*+,;=[]")
    # Latin-1 sends a cookie back as it came.
    encoded = [(name.encode(), value.encode("latin-1")) for name, value in fields.values()]
    request = protocol.send(h11.Request(method=method, target=target, headers=encoded))
    if body:
        request += protocol.send(h11.Data(data=body))
    return request + protocol.send(h11.EndOfMessage())


def _read_answer(protocol: h11.Connection, connection: socket.socket, deadline: float, keep_body: bool) -> Answer:
    """Return the last answer, passing over interim ones. Unless it is kept, the body is let go piece by piece."""
    answer, body = Answer(0), bytearray()
    while True:
        event = protocol.next_event()
        if event is h11.NEED_DATA:
            protocol.receive_data(_receive(connection, deadline))
        elif isinstance(event, h11.InformationalResponse | h11.Response):
            answer = Answer(event.status_code, event.headers)
        elif isinstance(event, h11.Data) and keep_body and len(body) < MOST_KEPT_BYTES:
            body += event.data
        elif isinstance(event, h11.EndOfMessage) or event is h11.PAUSED:  # It pauses after 101 Switching Protocols.
            return answer._replace(body=bytes(body))


def _receive(connection: socket.socket, deadline: float) -> bytes:
    seconds_left = deadline - time.perf_counter()
    if seconds_left <= 0:
        raise TimeoutError
    connection.settimeout(seconds_left)
    return connection.recv(CHUNK_BYTES)
