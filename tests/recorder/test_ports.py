import socket

from rrbstats.recorder import ports
from rrbstats.recorder.http_request import LOOPBACK


def test_a_port_is_not_given_again_while_its_server_boots(monkeypatch):
    free = ports._free
    with ports.reserved_port() as first:
        offers = [first, first]
        monkeypatch.setattr(ports, "_free", lambda port: offers.pop() if offers else free(port))
        with ports.reserved_port() as second:
            assert (offers, second == first) == ([], False)


def test_a_server_can_listen_on_its_reserved_port():
    with ports.reserved_port() as port, socket.socket() as server:
        server.bind((LOOPBACK, port))
        server.listen()
        assert server.getsockname() == (LOOPBACK, port)
