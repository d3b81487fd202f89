"""Keeping secrets out of the output that the recorder quotes."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

SECRET_NAME = re.compile(r"SECRET|TOKEN|PASSWORD|KEY|CREDENTIAL", re.IGNORECASE)
# Masking a shorter value of a variable that is only named like a secret, such as "1", would garble the output.
SHORTEST_UNSENT = 8
URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")
_RUBY_ESCAPES = dict(zip('"\\\a\b\t\n\v\f\r\x1b', '"\\abtnvfre', strict=True))


def masked(text: str, secrets: Iterable[str]) -> str:
    every_spelling = {spelling for secret in secrets if secret for spelling in _spellings(secret)}
    for spelling in sorted(every_spelling, key=len, reverse=True):
        text = text.replace(spelling, "[secret]")
    return text


def _spellings(secret: str) -> set[str]:
    """Return the ways in which a secret is sent or printed. A log may show a request's body through `inspect`."""
    as_sent = {secret, quote_plus(secret), quote(secret, safe=""), html.escape(secret).replace("&#x27;", "&#39;")}
    as_sent |= {json.dumps(secret, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)}
    # Rails's to_json also escapes what is special in HTML.
    as_sent |= {re.sub("[&<>]", lambda match: f"\\u{ord(match[0]):04x}", text) for text in as_sent}
    return as_sent | {_inspected(text, form) for text in as_sent for form in ("text", "unicode", "bytes")}


def _inspected(text: str, form: str) -> str:
    """Spell text as Ruby's String#inspect does: under a UTF-8 locale, under another, or for a binary string."""
    escaped = "".join(_inspected_character(character, form) for character in text)
    return re.sub(r"#(?=[{$@])", r"\\#", escaped)


def _inspected_character(character: str, form: str) -> str:
    if character in _RUBY_ESCAPES:
        return "\\" + _RUBY_ESCAPES[character]
    if character.isprintable() and (character.isascii() or form == "text"):
        return character
    if form == "bytes" or character == "\x7f":
        return "".join(f"\\x{byte:02X}" for byte in character.encode(errors="surrogateescape"))
    return f"\\u{ord(character):04X}" if ord(character) <= 0xFFFF else f"\\u{{{ord(character):X}}}"
