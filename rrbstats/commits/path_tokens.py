"""Telling paths that may hold a token from those with ids and slugs. In doubt a path goes: that costs only a page."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

_TOKEN_PARAMETER = re.compile(
    r"token|key(?!word)|code|secret|sign(ed|ature)|sgid|hash|digest|nonce|passw|invit|credential|jwt"
    r"|(^|_)(otp|pin|sig|sid|auth)(_|$)"
)
# What follows such a part of a path lets its holder in, whatever it looks like. "/s/" starts a short link.
_TOKEN_PLACE = re.compile(
    r"[a-z]|([a-z]+[_-])?(passwords?|resets?|recover\w*|invit\w+|join|(un)?subscribe|opt[_-]?out|confirm\w*|verif\w+"
    r"|activat\w+|unlocks?|magic|tokens?|keys?|secrets?|codes?|share[ds]?|sessions?|transfers?|o?auth|log[_-]?in"
    r"|sign[_-]?(in|up)|claims?|redeem|coupons?|referrals?|rsvp|access|private|(web)?hooks?|otp)([_-][a-z]+)?"
)
_ACTION = re.compile(r"new|edit")
_ID_PARAMETER = re.compile(r"(\w+_)?(id|uuid|guid|slug)")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FORMAT = re.compile(r"\.[a-z]{2,5}$")
# A number, a ticket such as SHOP-12, or a locale such as pt-BR.
_ID = re.compile(r"\d{1,19}|[A-Z]{2,6}-\d+|[a-z]{2}-[A-Z]{2}")
# A word of a slug, in ASCII: "2024", "2nd", "i18n", "rails7", "FAQ" or "WikiStart".
_WORD = re.compile(r"\d{0,10}|\d{1,2}[a-z]{1,2}|[a-z]\d\d[a-z]|([a-z]{1,20}|[A-Z]{1,3}|([A-Z][a-z]{2,15}){1,4})\d{0,2}")
# With no other word beside it, "bako42" could as well be a code.
_SHORT_CODE = re.compile(r"(?=.*\d)[A-Za-z\d]{5,}")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|q[^ul]\w")


def without_tokens(paths: Iterable[str], routes: Sequence[str]) -> list[str]:
    by_start: dict[str, list[re.Pattern[str]]] = {}
    for route in routes:
        start = _start(route)
        by_start.setdefault("" if re.search("[:*]", start) else start, []).append(_pattern(route))
    return [path for path in paths if not _has_token(path, by_start.get(_start(path), []) + by_start.get("", []))]


def _start(path: str) -> str:
    return re.split("[/.]", path.lstrip("/"))[0]


def _pattern(route: str) -> re.Pattern[str]:
    """Give each parameter a group, named after its place and its name: p1_id."""
    parts = re.split(r"([:*]\w+)", route.rstrip("/"))
    for index, part in enumerate(parts):
        value = ".+?" if part.startswith("*") else "[^/]+?"
        parts[index] = f"(?P<p{index}_{part[1:]}>{value})" if index % 2 else re.escape(part)
    return re.compile("".join(parts) + r"(?:\.[a-z]{2,5})?/?")


def _has_token(path: str, routes: list[re.Pattern[str]]) -> bool:
    matches = [match for route in routes if (match := route.fullmatch(path))]
    if not matches:
        return _may_be_token(_FORMAT.sub("", path), "", "", name="id")
    # Constraints are not known, so each of the routes that spell out most of the path may be the one.
    least = min(map(_length_of_values, matches))
    return any(
        _may_be_token(value, path[: match.start(group)], path[match.end(group) :], name=group.partition("_")[2])
        for match in matches
        if _length_of_values(match) == least
        for group, value in match.groupdict().items()
    )


def _length_of_values(match: re.Match[str]) -> int:
    return sum(map(len, match.groups()))


def _may_be_token(value: str, before: str, after: str, name: str) -> bool:
    """Judge the `value` of a parameter, which may have several segments, by its name, its place and its look."""
    if _TOKEN_PARAMETER.search(name):
        return True
    is_after_place = any(map(_TOKEN_PLACE.fullmatch, before.split("/")))
    has_place = any(map(_TOKEN_PLACE.fullmatch, _FORMAT.sub("", before + value + after).split("/")))
    for segment in filter(None, map(unquote, value.split("/"))):
        if is_after_place:
            # Four digits may be a PIN.
            is_harmless = bool(re.fullmatch(r"\d{1,3}", segment) or _ACTION.fullmatch(segment))
        elif _UUID.fullmatch(segment):
            is_harmless = bool(_ID_PARAMETER.fullmatch(name)) and not has_place
        else:
            is_harmless = bool(_ID.fullmatch(segment)) or _is_slug(segment.lstrip("@"))
        if not is_harmless:
            return True
        is_after_place = is_after_place or bool(_TOKEN_PLACE.fullmatch(segment))
    return False


def _is_slug(segment: str) -> bool:
    if _SHORT_CODE.fullmatch(segment):
        return False
    return all(map(_is_word, re.split(r"[-_.+ ]", segment)))


def _is_word(text: str) -> bool:
    if not text.isascii():
        return text.isalnum()
    return bool(_WORD.fullmatch(text)) and not _UNPRONOUNCEABLE.search(text)
