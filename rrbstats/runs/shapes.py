"""The shape of a query is its text without values. This shortens one for reading."""

import re

LONGEST = 90


def short_shape(shape: str) -> str:
    """A query is known by its table and its conditions, so its list of columns and its quotes can go."""
    text = re.sub(r"^SELECT (?!COUNT|1 ).+? FROM", "SELECT … FROM", re.sub(r'["`]', "", shape), count=1)
    if (table := re.search(r" FROM (\w+)", text)) and " JOIN " not in text:
        text = text.replace(f"{table[1]}.", "")
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"


def table_of(shape: str) -> str:
    match = re.search(r"""\b(?:FROM|INTO|UPDATE) ["`]?(\w+)""", shape, re.IGNORECASE)
    return match[1] if match else ""
