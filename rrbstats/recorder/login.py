"""One load thread's dealings with a server: its cookies, its login and Rails's CSRF token."""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

from rrbstats.recorder.cookies import Cookies
from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.http_request import Answer, Outcome, describe, send, succeeded
from rrbstats.recorder.requests import JSON, Login, Request, with_secrets
from rrbstats.runs.statuses import REDIRECTS

MOST_HOPS = 5
SENT_TO_LOGIN = "redirect to the login page"
AS_HTTPS = 'headers = { X-Forwarded-Proto = "https" }'
CHECK_THE_KEYS = (
    "Check its `body`, and the `form` with its token. If they are right, the app may limit the rate of logins"
)
RATE_LIMITED = (
    "the app limits the rate of logins, as Rails 8's does to ten in three minutes. Each load thread logs in after each "
    "boot, so use fewer `load_threads`, and empty the cache (its database, with Solid Cache) in `prepare`"
)
_TRY_LATER = re.compile(rb"try again later|too many (attempts|requests)", re.IGNORECASE)
_LOGIN_PAGE = re.compile(r"/(log[_-]?in|sign[_-]?in|sessions?/new)/?\Z")


class LoginFailed(Exception):
    """The server did not let a load thread in."""


class Visitor:
    """Sends requests as one browser would. It keeps cookies only if the variant logs in or writes."""

    def __init__(self, variant: Variant, port: int) -> None:
        self._variant = variant
        self._port = port
        self._variables = variant.environment()
        self._headers = with_secrets(variant.headers, self._variables)
        self._has_session = variant.has_sessions
        self._cookies = Cookies()
        self._token = ""

    def begin(self) -> None:
        """Log in, if the variant does, and get the token that writing needs."""
        if self._variant.login:
            self._log_in(self._variant.login)
        elif self._has_session:
            self._read_token(self._variant.first_page or "/")

    def visit(self, request: Request, timeout: float) -> Outcome:
        answer = self._send(request, timeout)
        if self._is_sent_to_login(request, answer):
            return SENT_TO_LOGIN
        if request.status and succeeded(answer.outcome) and answer.outcome != request.status:
            return f"HTTP {answer.outcome} in place of {request.status}"
        return answer.outcome

    def _log_in(self, login: Login) -> None:
        self._read_token(login.form or login.path)
        answer = self._send(login, self._variant.request_timeout, keep_body=True)
        if problem := self._why_refused(login, answer):
            raise LoginFailed(problem)
        # Logging in starts a new session, for which the old token is void.
        for page in (_location(answer), self._variant.first_page):
            if page and self._read_token(page):
                return

    def _why_refused(self, login: Login, answer: Answer) -> str:
        is_redirect = answer.outcome in REDIRECTS
        # force_ssl sends a request to its own address, with a status that no login answers with.
        if answer.outcome in (301, 307, 308) and _location(answer) == login.path:
            return f"{login.path} was redirected to HTTPS, as force_ssl does. Add {AS_HTTPS}"
        is_sent_back = is_redirect and self._is_sent_to_login(login, answer)
        if answer.outcome == 429 or (is_sent_back and _TRY_LATER.search(self._page_at(_location(answer)).body)):
            return RATE_LIMITED
        if not succeeded(answer.outcome) or answer.outcome != (login.status or answer.outcome):
            return f"{login.path} answered {describe(answer.outcome)}. {CHECK_THE_KEYS}"
        if is_sent_back:
            return f"{login.path} sent it back to the login page. {CHECK_THE_KEYS}"
        # Rails answers a wrong password with the form again, and often with status 200.
        if not is_redirect and login.status is None and _Page(answer.body).asks_for_a_password:
            return f"{login.path} answered {describe(answer.outcome)} with the form again. {CHECK_THE_KEYS}"
        return ""

    def _read_token(self, path: str) -> bool:
        """Take the token from the page at `path`, and tell whether it had one."""
        token = _Page(self._page_at(path).body).token
        self._token = token or self._token
        return bool(token)

    def _page_at(self, path: str) -> Answer:
        """Fetch a page, or the one that it leads to on this server."""
        for _ in range(MOST_HOPS):
            answer = self._send(Request(path=path), self._variant.request_timeout, keep_body=True)
            path = _location(answer)
            if not path:
                break
        return answer

    def _send(self, request: Request, timeout: float, keep_body: bool = False) -> Answer:
        own_headers, body = request.filled_in(self._variables)
        headers = {name.lower(): (name, value) for name, value in (self._headers | own_headers).items()}
        if self._token and not request.only_reads:
            headers.setdefault("x-csrf-token", ("X-CSRF-Token", self._token))
        if not request.only_reads:  # From Rails 8.2, forgery protection goes by this header.
            headers.setdefault("sec-fetch-site", ("Sec-Fetch-Site", "same-origin"))
        # Rails chooses its answer's format by Accept. An entry that expects a redirect wants the HTML answer.
        if JSON in headers.get("content-type", ("", ""))[1] and request.status not in REDIRECTS:
            headers.setdefault("accept", ("Accept", JSON))
        if self._has_session and (kept := self._cookies.header_for(request.path)):
            given = [headers["cookie"][1]] if "cookie" in headers else []
            headers["cookie"] = "Cookie", "; ".join([kept, *given])
        answer = send(
            self._port, request.method.upper(), request.path, dict(headers.values()), body, timeout, keep_body
        )
        if self._has_session:
            self._cookies.keep(request.path, answer.values_of("set-cookie"))
        return answer

    def _is_sent_to_login(self, request: Request, answer: Answer) -> bool:
        """A write is answered with a redirect whether or not it was allowed, so only the target tells."""
        login = self._variant.login
        if request.only_reads and not login:
            return False
        target = _location(answer).partition("?")[0]
        return bool(_LOGIN_PAGE.search(target)) or (login is not None and target == (login.form or login.path))


def _location(answer: Answer) -> str:
    """Return the path that an answer redirects to, if any. Its host is dropped: load goes to our server alone."""
    locations = answer.values_of("location")
    if answer.outcome not in REDIRECTS or not locations:
        return ""
    try:
        target = urlsplit(locations[0])
    except ValueError:
        return ""
    path = "/" + target.path.lstrip("/")
    return f"{path}?{target.query}" if target.query else path


class _Page(HTMLParser):
    """What a page says of the session. Rails's meta tag has a token for any form, and a form one for itself."""

    def __init__(self, body: bytes) -> None:
        super().__init__()
        self.token = ""
        self.asks_for_a_password = False
        self.feed(body.decode(errors="replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "meta" and given.get("name") == "csrf-token":
            self.token = given.get("content") or ""
        elif tag == "input" and given.get("name") == "authenticity_token":
            self.token = self.token or given.get("value") or ""
        elif tag == "input" and given.get("type") == "password":
            self.asks_for_a_password = True
