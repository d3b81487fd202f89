"""Which paths `init` takes from a log or from the routes."""

import base64
import random

import pytest

from rrbstats import InputError
from rrbstats.commits import paths
from tests.factories import write

UUID = "3f2b8c1e-9d4a-4b6f-8e2a-1c5d7f9b0a34"
SIGNED = "eyJfcmFpbHMiOnsiZGF0YSI6WzEsIkpYIl19fQ==--9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"


def test_a_log_gives_weighted_pages_without_queries(tmp_path):
    lines = ['Started GET "/issues/7?token=secret" for 127.0.0.1'] * 2 + ["method=GET path=/issues/8 format=html"]
    lines += [
        '{"method":"GET","path":"/"}',
        'Started POST "/login" for',
        'Started GET "/assets/a.css" for',
        'Started GET "/up" for',
    ]
    found = paths.from_log(write(tmp_path / "production.log", "\n".join(lines)))
    assert [(each.path, each.weight) for each in found] == [("/issues/7", 3), ("/", 1)]


def test_routes_give_lists_and_records_first():
    routes = [
        "/books/new",
        "/books/:id/edit",
        "/books/:id",
        "/books",
        "/a/:x/:y",
        "/files/*path",
        "/logout",
        "/up",
        "/",
    ]
    assert [each.path for each in paths.from_routes(routes)] == [
        "/",
        "/books/1",
        "/books",
        "/books/new",
        "/books/1/edit",
    ]


def kept(folder, requested, routes=()):
    log = write(folder / "production.log", "".join(f'Started GET "{path}" for ::1\n' for path in ["/", *requested]))
    return [each.path for each in paths.from_log(log, routes)][1:]


@pytest.mark.parametrize("knows_routes", [False, True])
@pytest.mark.parametrize(
    ("path", "route"),
    [
        (f"/passwords/{SIGNED}/edit", "/passwords/:token/edit"),
        (f"/password_resets/{UUID}/edit", "/password_resets/:id/edit"),
        (f"/users/{UUID}/unsubscribe", "/users/:id/unsubscribe"),
        ("/invitations/bakoti", "/invitations/:id"),
        ("/join/blue-horse-lamp", "/join/:join_code"),
        ("/verify/4821", "/verify/:id"),
        ("/s/abode", "/s/:id"),
        ("/x7Kp2Q", "/:id"),
        ("/rooms/bako42", "/rooms/:id"),
        ("/feeds/9f86d081884c7d659a2feaa0c55ad015.atom", "/feeds/:id"),
        ("/api/live_4eC39HqLyjWDarjtT1/books", "/api/:account/books"),
        (f"/files/a/{SIGNED}/b", "/files/*path"),
        ("/people/ann%40example.com", "/people/:id"),
    ],
)
def test_a_path_with_a_token_is_left_out(tmp_path, path, route, knows_routes):
    assert kept(tmp_path, [path], [route] * knows_routes) == []


@pytest.mark.parametrize("value", [UUID, "12", "plain"])
def test_the_name_of_a_parameter_gives_a_token_away(tmp_path, value):
    assert kept(tmp_path, [f"/carts/{value}"], ["/carts/:id", "/carts/:token"]) == []
    assert kept(tmp_path, [f"/carts/{value}"], ["/carts/:id", "/:locale/:token"]) == [f"/carts/{value}"]


@pytest.mark.parametrize("knows_routes", [False, True])
@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("/books/1234567.json", "/books/:id"),
        (f"/books/{UUID}/edit", "/books/:id/edit"),
        ("/posts/12-how-to-reset-a-password-in-rails7", "/posts/:slug"),
        ("/projects/shop/wiki/WikiStart", "/projects/:project_id/wiki/:id"),
        ("/tags/caf%C3%A9", "/tags/:name"),
        ("/files/docs/v1.2/readme.md", "/files/*path"),
        ("/passwords/new", "/passwords/new"),
        ("/invitations/12", "/invitations/:id"),
    ],
)
def test_ids_and_slugs_are_kept(tmp_path, path, route, knows_routes):
    assert kept(tmp_path, [path], [route, "/passwords/:token"] * knows_routes) == [path]


@pytest.mark.parametrize("encode", [base64.urlsafe_b64encode, base64.b32encode, lambda data: data.hex().encode()])
def test_random_tokens_are_known_by_their_look(tmp_path, encode):
    rng = random.Random(0)
    assert kept(tmp_path, [f"/books/{encode(rng.randbytes(15)).decode()}" for _ in range(1000)]) == []


def test_a_log_of_only_tokens_is_refused_without_showing_one(tmp_path):
    with pytest.raises(InputError, match="may hold a token") as error:
        paths.from_log(write(tmp_path / "production.log", f'Started GET "/passwords/{SIGNED}/edit" for ::1'))
    assert SIGNED not in str(error.value)
