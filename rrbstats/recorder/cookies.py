"""A load thread's cookies."""

import re
from email.message import Message
from http.cookiejar import CookieJar
from types import SimpleNamespace
from urllib.parse import quote
from urllib.request import Request

from rrbstats.recorder.http_request import LOOPBACK

# There is one server, and in production mode it names its real domain while it is reached at 127.0.0.1.
_DOMAIN = re.compile(r";\s*domain=[^;]*", re.IGNORECASE)


class Cookies:
    def __init__(self) -> None:
        self._jar = CookieJar()

    def header_for(self, path: str) -> str:
        request = _request(path)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def keep(self, path: str, set_cookie_headers: list[str]) -> None:
        headers = Message()
        for value in set_cookie_headers:
            headers["Set-Cookie"] = _DOMAIN.sub("", value)
        self._jar.extract_cookies(SimpleNamespace(info=lambda: headers), _request(path))  # type: ignore[arg-type]


def _request(path: str) -> Request:
    # Nothing is sent to this address. It says https so that an app with force_ssl gets its secure cookies back.
    return Request(f"https://{LOOPBACK}{quote(path, safe='/%?')}")
