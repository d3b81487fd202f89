"""Keeping secrets out of the output that the recorder quotes."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

SECRET_NAME = re.compile(r"SECRET|TOKEN|PASSWORD|KEY|CREDENTIAL", re.IGNORECASE)
# Masking a shorter value of a variable that is only named like a secret, such as "1", would garble the output.
SHORTEST_UNSENT = 8
URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")
_RUBY_ESCAPES = dict(zip('"\\\a\b\t\n\v\f\r\x1b', '"\\abtnvfre', strict=True))

# Unescaped passwords may hold "/" and "@". Digits before a path are a port.
_PRINTED_URL_PASSWORD = re.compile(r"""(://[^\s/:\["]*:)(?!\d+[/"',)])(?:\\"|[^\s"]){1,256}@""")
_STORED_URL_PASSWORD = re.compile(r"://(?P<user>[^/:\[]*):(?P<password>.+)@")
_PASSWORD_PARAMETER = re.compile(r"(?:password|pwd|token|secret|key)=([^&;\s]+)", re.IGNORECASE)
_STORED_SECRET_NAME = re.compile(rf"{SECRET_NAME.pattern}|PASS(?!ENGER)|PWD|DSN|SALT|(?<![A-Z])PW\b", re.IGNORECASE)
_QUOTED = r"""'(?:\\'|''|[^'])*'|"(?:\\.|[^"\\])*\""""
# A line of dotenv or of YAML. A quoted value may span lines.
_ASSIGNMENT = re.compile(rf"^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*[=:][ \t]*({_QUOTED}|[^\r\n]*)", re.M | re.S)
# These passwords are also ordinary output, so they are masked only after a label such as `password=`.
_USUAL_WORD = re.compile(
    r"postgres(ql)?|mysql|redis|rails|root|admin|user|pass(word)?|secret|test|development|production|localhost"
    r"|true|false|none|null",
    re.IGNORECASE,
)
_TOO_SHORT = re.compile(r".{1,3}|\d{4}")
_LABEL = r"""(?i:pass(?:word)?|pwd|secret|token)[\\"'\]]* ?(?:=>|[=:]) ?[\\"']*"""


def masked(text: str, secrets: Iterable[str], folder: Path | None = None) -> str:
    """Hide `secrets`, those in the files of the app in `folder`, and the password of any URL."""
    given = set(filter(None, secrets))
    stored = set(filter(None, _stored_in(folder))) - given if folder else set()
    ordinary = set(filter(_USUAL_WORD.fullmatch, given | stored)) | set(filter(_TOO_SHORT.fullmatch, stored))
    patterns: dict[str, str] = {}
    for secret in (given | stored) - ordinary:
        patterns |= {spelling: re.escape(spelling) for spelling in _spellings(secret)}
        if secret in stored and len(secret) < SHORTEST_UNSENT and secret.isalpha():
            patterns[secret] = rf"\b{secret}\b"  # It may be part of a longer word.
    if patterns:
        text = re.sub("|".join(patterns[each] for each in sorted(patterns, key=len, reverse=True)), "[secret]", text)
    for secret in sorted(ordinary, key=len, reverse=True):
        text = re.sub(rf"({_LABEL}){re.escape(secret)}(?!\w)", r"\1[secret]", text)
    return _PRINTED_URL_PASSWORD.sub(r"\1[secret]@", text)


def _stored_in(folder: Path) -> Iterator[str]:
    for path in [folder / "config/master.key", *folder.glob("config/credentials/*.key")]:
        yield _content(path).strip()
    for path in [*folder.glob(".env*"), folder / "config/database.yml"]:
        for name, written in _ASSIGNMENT.findall(_content(path)):
            for value in _readings(written.strip()):
                if _STORED_SECRET_NAME.search(name):
                    yield from map(str.strip, value.splitlines())
                yield from _passwords_in_url(value)


def _content(path: Path) -> str:
    try:
        # A password manager may serve .env through a pipe, which would block.
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""


def _readings(written: str) -> set[str]:
    """Return what dotenv, YAML or a shell may make of a value. They differ on comments, escapes and variables."""
    if "<%" in written:  # Of ERB, only a default is literal: ENV.fetch("PASSWORD", "default").
        literals = re.findall(_QUOTED, written[written.index("<%") : written.rfind("%>")])
        return {literal[1:-1] for literal in literals if not re.fullmatch(r".[A-Z_\d]+.", literal)}
    if re.fullmatch(_QUOTED, written, re.S):
        inner = written[1:-1]
        values = {inner, inner.replace("''", "'"), re.sub(r"\\(.)", r"\1", inner.replace("\\n", "\n"))}
    else:
        values = {re.split(r"(?:^|\s)#", written)[0].strip(), written.partition("#")[0].strip()}
    return values | {re.sub(r"(?<!\\)\$\{?\w+\}?", "", value).replace("\\$", "$") for value in values}


def _passwords_in_url(value: str) -> Iterator[str]:
    yield from _PASSWORD_PARAMETER.findall(value)
    if match := _STORED_URL_PASSWORD.search(value):
        password = match["password"]
        yield from (password, unquote(password))
        # A parser that stops at one of these characters complains of the part before it.
        yield from (f"{match['user']}:{password[: stop.start()]}" for stop in re.finditer(r"(?<=.)[/?#]", password))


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
