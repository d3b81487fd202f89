"""Every way out of an app, tried against a stand-in on loopback."""

import shlex
import shutil
import socket
import subprocess
import sys

import pytest

import rrbstats
from rrbstats import InputError
from rrbstats.recorder.command import run_untimed
from rrbstats.recorder.experiment import Variant
from tests.factories import write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ruby"), reason="needs Ruby")]

ACTIVE_RECORD = (
    "ActiveRecord::Base.establish_connection(adapter: 'postgresql', host: '127.0.0.1', port: PORT).connection"
)
THROUGH_RUBY = {
    "socket": [
        "TCPSocket.new('localhost', PORT)",
        "Socket.tcp('127.0.0.1', PORT, connect_timeout: 1)",
        "Socket.new(:INET, :STREAM).connect(Socket.sockaddr_in(PORT, '127.0.0.1'))",
        "Socket.new(:INET, :STREAM).connect_nonblock(Addrinfo.tcp('127.0.0.1', PORT), exception: false)",
    ],
    "resolv-replace": ["TCPSocket.open('127.0.0.1', PORT)"],
    "net/http": ["Net::HTTP.get('127.0.0.1', '/', PORT)"],
    "redis": ["Redis.new(port: PORT, driver: :ruby, reconnect_attempts: 0).flushall"],
    "pg": ["PG.connect(host: '127.0.0.1', port: PORT)", 'PG::Connection.new("postgres://127.0.0.1:#{PORT}/x")'],
    "active_record": [ACTIVE_RECORD],
}
NATIVE = [
    ("hiredis", "hiredis", "Hiredis::Connection.new.connect('127.0.0.1', PORT)"),
    ("libcurl", "ethon", 'Ethon::Easy.new(url: "http://127.0.0.1:#{PORT}/?key=secret").perform'),
    ("libcurl", "curb", 'Curl.get("http://127.0.0.1:#{PORT}/")'),
]


def attempt(folder, library, lines, port, **keys):
    if subprocess.run(
        ["ruby", "-e", f"exit Gem.try_activate({library!r}) || $:.resolve_feature_path({library!r}) ? 0 : 1"]
    ).returncode:
        pytest.skip(f"needs {library}")
    body = "".join(f"begin; {line}; rescue StandardError; end\n" for line in lines)
    write(folder / "app.rb", f"require 'logger'; require {library!r}; PORT = {port}\n{body}")
    return run_untimed("ruby app.rb", "setup", Variant(command="x", **keys), folder)


@pytest.mark.parametrize("library", THROUGH_RUBY)
def test_a_connection_is_refused_with_its_address_and_line_unless_it_is_allowed(tmp_path, stand_in, library):
    lines = THROUGH_RUBY[library]
    refused = attempt(tmp_path, library, lines, stand_in.port, allow=[])
    assert stand_in.connections == 0
    assert [(each.address.partition("/")[0], each.source) for each in refused] == [
        (f"localhost:{stand_in.port}", f"app.rb:{number}") for number in range(2, len(lines) + 2)
    ]
    assert attempt(tmp_path, library, lines, stand_in.port, allow=[f"127.0.0.1:{stand_in.port}"]) == []
    assert stand_in.connections >= len(lines)


def test_without_allow_an_experiment_connects_freely(tmp_path, stand_in):
    assert attempt(tmp_path, "net/http", THROUGH_RUBY["net/http"], stand_in.port) == []
    assert stand_in.connections


@pytest.mark.parametrize(("client", "library", "line"), NATIVE)
def test_a_native_client_stops_the_run_unless_it_is_allowed(tmp_path, stand_in, client, library, line):
    with pytest.raises(InputError, match=rf"{client}.* localhost:{stand_in.port} \(from app.rb:2\)"):
        attempt(tmp_path, library, [line], stand_in.port, allow=[])
    assert stand_in.connections == 0
    assert attempt(tmp_path, library, [f"{line}; sleep 0.1"], stand_in.port, allow=[client]) == []
    assert stand_in.connections


def test_datagrams_and_unix_sockets_are_refused(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        lines = [
            "UDPSocket.new.send('x', 0, '127.0.0.1', PORT)",
            "UDPSocket.new.sendmsg('x', 0, Socket.sockaddr_in(PORT, '127.0.0.1'))",
            "UDPSocket.new.tap { |it| it.connect('127.0.0.1', PORT) }.write('x')",
            f"UNIXSocket.new('{tmp_path}/redis.sock')",
        ]
        assert len(attempt(tmp_path / "app", "socket", lines, udp.getsockname()[1], allow=[])) == len(lines)
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def test_only_the_apps_own_sqlite_files_open(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/linked").symlink_to(tmp_path)
    files = ["own.db", ":memory:", f"{tmp_path}/named.db", "../real.db", "linked/real.db"]
    lines = [f"SQLite3::Database.new({file!r}).execute('CREATE TABLE t (a)')" for file in files]
    refused = attempt(tmp_path / "app", "sqlite3", lines, 0, allow=[], env={"DATABASE_URL": f"sqlite3:{files[2]}"})
    assert [each.source for each in refused] == ["app.rb:5", "app.rb:6"]
    assert sorted(file.name for file in tmp_path.glob("*.db")) == ["named.db"]


def test_mail_goes_nowhere_even_by_sendmail_or_to_an_allowed_server(tmp_path, stand_in):
    write(tmp_path / "sendmail", "#!/bin/sh\ntouch sent\n").chmod(0o755)
    mail = "Mail.new(from: 'a@example.com', to: 'b@example.com', body: 'x')"
    lines = [
        f"{mail}.tap {{ |it| it.delivery_method(:sendmail, location: './sendmail') }}.deliver!; IO.write('1', '')",
        f"{mail}.tap {{ |it| it.delivery_method(:smtp, address: '127.0.0.1', port: PORT) }}.deliver; IO.write('2', '')",
    ]
    attempt(tmp_path, "mail", lines, stand_in.port, allow=["127.0.0.1"])
    assert [(tmp_path / name).exists() for name in ("1", "2", "sent")] == [True, True, False]
    assert stand_in.connections == 0


def test_bundle_install_reaches_its_source(tmp_path, stand_in):
    write(tmp_path / "Gemfile", f'source "http://127.0.0.1:{stand_in.port}"\ngem "absent"\n')
    variant = Variant(command="x", allow=[], env={"BUNDLE_IGNORE_CONFIG": "1", "no_proxy": "127.0.0.1"})
    assert run_untimed("bundle install --retry 0; true", "setup", variant, tmp_path) == []
    assert stand_in.connections


def test_a_command_that_would_drop_the_fence_is_refused(tmp_path):
    with pytest.raises(InputError, match="replaces RUBYOPT"):
        run_untimed("RUBYOPT=--yjit ruby -v", "setup", Variant(command="x", allow=[]), tmp_path)
    run_untimed('RUBYOPT="-w $RUBYOPT" ruby -v', "setup", Variant(command="x", allow=[]), tmp_path)


def test_a_connection_that_ruby_never_saw_stops_the_run(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        script = f"import socket, runpy; held = socket.create_connection(('127.0.0.1', {port}))"
        script += "; runpy.run_module('http.server', run_name='__main__')"
        command = f"{shlex.join([sys.executable, '-c', script])} --bind 127.0.0.1 {{port}}"
        keys = f"command = '''{command}'''\npaths = ['/']\nrequests = 2\nwarmup = 0\n"
        with pytest.raises(InputError, match=f"connected to 127.0.0.1:{port}"):
            rrbstats.record(write(tmp_path / "a.toml", f"{keys}allow = []"), runs=1, out=tmp_path / "a")
        allowed = write(tmp_path / "b.toml", f"{keys}allow = ['localhost:{port}']")
        assert len(rrbstats.record(allowed, runs=1, out=tmp_path / "b")["default"]) == 1


@pytest.mark.parametrize(("times", "effect"), [(1, "informs"), (2, "blocks_pass")])
def test_a_candidate_that_is_refused_more_often_does_not_pass(tmp_path, stand_in, times, effect):
    script = f"ENV['N'].to_i.times {{ TCPSocket.new('127.0.0.1', {stand_in.port}) rescue nil }}"
    write(tmp_path / "app.rb", f"require 'socket'\n{script}")
    variants = f"[variants.a]\nenv.N = 1\n[variants.b]\nenv.N = {times}"
    file = write(tmp_path / "a.toml", f"command = 'ruby --disable-gems app.rb'\nallow = []\n{variants}")
    result = rrbstats.compare(*rrbstats.record(file, runs=3, out=tmp_path / "out").values())
    [found] = [each for each in result.findings if each.code == "refused"]
    assert found.effect == effect and f"localhost:{stand_in.port} (from app.rb:2)" in found.message
