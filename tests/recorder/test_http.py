"""One request against a socket that answers with given bytes."""

import contextlib
import itertools
import socket
import threading
import tracemalloc
from unittest.mock import Mock

import pytest

from rrbstats.recorder.http_request import fetch, succeeded

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n"
HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n"
BROKEN = "RemoteProtocolError"


def outcome_of(pieces, timeout=20, **headers):
    def answer():
        with listener.accept()[0] as client, contextlib.suppress(ConnectionError):
            client.recv(4096)
            for piece in pieces:
                client.sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        return fetch(listener.getsockname()[1], "/", headers, timeout)


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([HINTS, OK], 200),
        ([b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 102 Processing\r\n\r\n", HINTS, HINTS, OK], 200),
        ([HINTS, OK.replace(b"200", b"500")], 500),
        ([CHUNKED, b"0\r\n\r\n"], 200),
        ([b"HTTP/1.0 200 OK\r\n\r\nuntil it closes"], 200),
        ([b"HTTP/1.1 204 No Content\r\nLink: " + b"x" * 100_000 + b"\r\n\r\n"], 204),
        ([HINTS], BROKEN),
        ([SWITCH, OK], BROKEN),
        ([OK[:-1]], BROKEN),
        ([CHUNKED], BROKEN),
        ([b"HTTP/1.1 200 OK\r\nContent-"], BROKEN),
        ([OK.replace(b"200", b"099")], BROKEN),
        ([], BROKEN),
    ],
)
def test_only_a_whole_final_answer_counts(pieces, expected):
    assert outcome_of(pieces) == expected


def test_a_switch_of_protocols_is_no_success_even_when_asked_for():
    assert outcome_of([SWITCH], Upgrade="websocket") == 101
    assert not succeeded(101)


@pytest.mark.parametrize(("start", "piece"), [(HINTS, HINTS), (CHUNKED, b"2\r\nok\r\n")])
def test_an_endless_answer_obeys_the_timeout(start, piece):
    assert outcome_of(itertools.chain([start], itertools.repeat(piece, 10**7)), timeout=0.2) == "TimeoutError"


def test_a_body_is_not_held():
    pieces = [b"HTTP/1.1 200 OK\r\n\r\n", *[b"x" * 2**20] * 64]
    tracemalloc.start()
    outcome = outcome_of(pieces)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome == 200
    assert peak < 4 * 2**20


def test_a_proxy_variable_diverts_nothing(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert outcome_of([OK]) == 200


def test_the_clients_own_fault_is_not_blamed_on_the_server(monkeypatch):
    monkeypatch.setattr(socket, "socket", Mock(side_effect=OSError(24, "Too many open files")))
    with pytest.raises(OSError, match="Too many"):
        fetch(0, "/", {}, 1)
