"""A mail's words, made fit to quote in a page or a header."""

import re

from lurelens.safe_text import defang, printable

_URL = re.compile(r"(?:https?://|www\.)\S+", re.I)


def inert(text: str) -> str:
    """One line with its URLs defanged and its control characters spelt out."""
    return printable(_URL.sub(lambda url: defang(url[0]), text))
