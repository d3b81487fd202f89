"""GitHub's workflow commands, which put a note on a line of a pull request."""


def error_annotation(file: str, line: str, message: str) -> str:
    place = _escaped(file).replace(":", "%3A").replace(",", "%2C")
    return f"::error file={place},line={int(line)},title=rrbstats::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
