"""The requests of an experiment file, and what goes on the wire for them."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated
from urllib.parse import quote_plus, urlencode

import msgspec

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
_SECRET = re.compile(r"\$\{(\w+)\}")


class Request(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """An entry of `paths`, as a table (docs/reference/sessions.md)."""

    path: str
    method: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z]+\Z")] = "GET"
    body: str | dict[str, str | int] | None = None
    headers: dict[str, str] = {}
    name: str = ""
    status: Annotated[int, msgspec.Meta(ge=200, le=399)] | None = None
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e9)] = 1.0

    @property
    def endpoint(self) -> str:
        return self.name or self.path.partition("?")[0]

    @property
    def only_reads(self) -> bool:
        return self.method.upper() in ("GET", "HEAD")

    @property
    def secrets(self) -> set[str]:
        """The names of the environment variables that it needs."""
        bodies = self.body.values() if isinstance(self.body, dict) else [self.body or ""]
        return {name for text in (*bodies, *self.headers.values()) for name in _SECRET.findall(str(text))}

    def filled_in(self, variables: Mapping[str, str]) -> tuple[dict[str, str], bytes | None]:
        """Return its headers and body, with each ${NAME} replaced and escaped as the body's type needs."""
        headers = with_secrets(self.headers, variables)
        if self.body is None:
            return headers, None
        kind = {name.lower(): value for name, value in headers.items()}.get("content-type", "")
        if not kind:
            is_json = isinstance(self.body, str) and self.body.lstrip().startswith(("{", "["))
            kind = headers["Content-Type"] = JSON if is_json else FORM
        if isinstance(self.body, dict):
            fields = {key: _fill(each, variables) if isinstance(each, str) else each for key, each in self.body.items()}
            return headers, (json.dumps(fields) if "json" in kind else urlencode(fields)).encode()
        return headers, _fill(self.body, variables, _escape_for(kind)).encode()


class Login(Request, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The request by which each load thread logs in. `form` is the page with its CSRF token, by default `path`."""

    method: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z]+\Z")] = "POST"
    form: str = ""


def with_secrets(headers: Mapping[str, str], variables: Mapping[str, str]) -> dict[str, str]:
    return {name: _fill(value, variables) for name, value in headers.items()}


def _fill(text: str, variables: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    return _SECRET.sub(lambda match: escape(variables[match[1]]) if match[1] in variables else match[0], text)


def _escape_for(content_type: str) -> Callable[[str], str]:
    if "json" in content_type:
        return lambda text: json.dumps(text)[1:-1]
    return quote_plus if FORM in content_type else str
