"""Requests that write, logins, cookies and CSRF tokens, against a real local server."""

import shlex
import sys
from pathlib import Path

import pytest

from rrbstats import InputError, load
from rrbstats.recorder.experiment import Variant, read_experiment
from rrbstats.recorder.http_request import Answer
from rrbstats.recorder.login import LoginFailed, Visitor
from rrbstats.recorder.requests import Login, Request
from tests.factories import cli, write
from tests.recorder.login_server import PASSWORD

pytestmark = pytest.mark.slow

SERVER = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("login_server.py"))])
LOGIN = 'login = { path = "/login", body = { password = "${SECRET}" } }'
NEW_ISSUE = (
    '{ path = "/issues", method = "post", body = "subject=x", headers = { X-Kind = "bug" }, name = "new issue" }'
)


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)

    def run(*lines, warmup=2):
        text = "\n".join([f"command = '''{SERVER} {{port}}'''", "requests = 12", f"warmup = {warmup}", *lines])
        return cli("record", write(tmp_path / "e.toml", text), "--runs", 1, "--out", tmp_path / "out")

    return run


@pytest.mark.parametrize(("schedule", "threads"), [("rounds", 3), ("turns", 3), ("duet", 1)])
def test_each_load_thread_logs_in_once_and_writes(record, tmp_path, schedule, threads):
    paths = f'paths = ["/private", "/page?key=hidden", {NEW_ISSUE}, {NEW_ISSUE}, {NEW_ISSUE}, {NEW_ISSUE}]'
    assert record(f'schedule = "{schedule}"', f"load_threads = {threads}", LOGIN, paths).exit_code == 0
    runs = load(tmp_path / "out")
    assert (runs.runs[0].failures, runs.runs[0].redirects) == (0, 0)
    assert set(runs.requests_frame().endpoint) <= {"/private", "/page", "new issue"}
    writes = [line.split() for line in (tmp_path / "writes").read_text().splitlines()]
    assert len({session for session, *_ in writes}) == threads
    assert {tuple(rest) for _, *rest in writes} == {("bug", "subject=x")}
    stored = runs.runs[0].path.read_text()
    assert [word for word in ("word", "hidden", "subject=", "token", "session") if word in stored] == []


@pytest.mark.parametrize("body", ["'password=${SECRET}'", """'{"password": "${SECRET}"}'"""])
def test_a_secret_is_escaped_as_the_body_needs(record, body):
    assert record(f'login = {{ path = "/login", body = {body} }}', 'paths = ["/private"]').exit_code == 0


def test_a_wrong_password_stops_the_recording(record, monkeypatch):
    monkeypatch.setenv("SECRET", "wrong")
    outcome = record(LOGIN, 'paths = ["/private"]')
    assert outcome.exit_code == 2
    assert "the login failed: /login answered HTTP 200 with the form again" in outcome.stderr


def test_a_write_needs_no_login_to_get_its_token(record, tmp_path):
    # A warmup's length is drawn at random, so only a run without one has an exact count.
    assert record('paths = [{ path = "/notes", method = "POST", body = { text = "a b" } }]', warmup=0).exit_code == 0
    assert (tmp_path / "writes").read_text().count("text=a+b") == 12


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (NEW_ISSUE, "redirect to the login page"),
        ('{ path = "/notes", method = "POST", status = 302 }', "200 in place of 302"),
    ],
)
def test_a_write_that_was_turned_away_is_a_failure(record, entry, words):
    outcome = record(f"paths = [{entry}]")
    assert (outcome.exit_code, words in outcome.stderr) == (2, True)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('paths = [{ path = "/", body = "${NO_SUCH_SECRET}" }]', "NO_SUCH_SECRET, which is not set"),
        ('paths = [{ path = "/", methd = "POST" }]', "unknown field `methd`"),
        ('paths = [{ path = "/", method = "GET /x" }]', "method"),
        ('paths = [{ path = "http://example.com/" }]', "must start with '/'"),
        ('paths = ["/"]\nlogin = { path = "/login", form = "http://example.com/" }', "must start with '/'"),
        ('paths = ["/"]\nlogin = { path = "/login", bdy = "" }', "Did you mean 'body'"),
        ("ruby_stats = true", "it is for a server"),
    ],
)
def test_mistakes(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        read_experiment(write(tmp_path / "e.toml", f'command = "x"\n{keys}'))


def test_the_methods_of_one_path_are_endpoints_apart(tmp_path):
    keys = 'command = "x"\npaths = ["/a?b", { path = "/a", method = "post" }, { path = "/b", method = "POST" }]'
    [variant] = read_experiment(write(tmp_path / "e.toml", keys)).variants.values()
    assert [request.endpoint for request in variant.choices] == ["/a", "POST /a", "/b"]


def test_pages_that_the_mix_leaves_out_are_named(record, tmp_path):
    pages = [f"/page{number}" for number in range(13)]
    outcome = record(f"paths = {pages}", 'ready_path = "/login"')
    [run] = load(tmp_path / "out")
    [caveat] = [caveat for caveat in run.caveats if caveat.code == "never_requested"]
    assert "some runs will have no timed request for /page0" in outcome.stderr
    assert min(set(pages) - set(run.requests.endpoints.names)) in caveat.message


def test_a_secret_in_the_servers_output_is_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "a&b")
    experiment = write(tmp_path / "e.toml", f"command = 'echo \"a&b a%26b\"; false'\npaths = ['/']\n{LOGIN}")
    assert "| [secret] [secret]" in cli("record", experiment, "--out", tmp_path / "out").stderr


def visitor(monkeypatch, answers, **keys):
    """Return a visitor whose server answers by method and path, and the headers that it gets."""
    sent = []

    def send(port, method, path, headers, *_):
        sent.append(headers)
        status, own_headers, body = answers.get((method, path), (200, {}, b""))
        return Answer(status, [(name.encode(), value.encode()) for name, value in own_headers.items()], body)

    monkeypatch.setattr("rrbstats.recorder.login.send", send)
    return Visitor(Variant(command="true", paths=["/"], login=Login(path="/session"), **keys), 0), sent


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((308, {"location": "https://127.0.0.1/session"}, b""), "X-Forwarded-Proto"),
        ((302, {"location": "/session/new"}, b""), "ten in three minutes"),
        ((429, {}, b""), "ten in three minutes"),
    ],
)
def test_a_refused_login_names_its_cause(monkeypatch, answer, cause):
    answers = {("POST", "/session"): answer, ("GET", "/session/new"): (200, {}, b"<p>Try again later.</p>")}
    with pytest.raises(LoginFailed, match=cause):
        visitor(monkeypatch, answers)[0].begin()


def test_a_write_has_the_headers_that_rails_goes_by(monkeypatch):
    browser, sent = visitor(monkeypatch, {})
    browser.visit(Request(path="/a", method="POST", body='{"a": 1}'), 1)
    browser.visit(Request(path="/a", method="POST", body={"a": 1}), 1)
    assert [(each["Sec-Fetch-Site"], each.get("Accept")) for each in sent] == [
        ("same-origin", "application/json"),
        ("same-origin", None),
    ]


def test_cookies_keep_to_their_path_and_expire(monkeypatch):
    cookies = {
        "/a": "a=1; domain=example.com; path=/; secure",
        "/b": "b=2; path=/admin",
        "/c": "a=x; domain=example.com; max-age=0",
    }
    browser, sent = visitor(
        monkeypatch, {("GET", path): (200, {"set-cookie": each}, b"") for path, each in cookies.items()}
    )
    for path in ("/a", "/b", "/admin/users", "/c", "/"):
        browser.visit(Request(path=path), 1)
    assert [each.get("Cookie") for each in sent] == [None, "a=1", "b=2; a=1", "a=1", None]
