"""Comparing words without regard to case or accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_ASCII = bytes(range(128))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def fold_to_bytes(text: str) -> bytes:
    """`fold`, in UTF-8. Most text has only signs beyond ASCII, which stay as they are, and is then far quicker."""
    data = text.encode(errors="replace")
    others = data.translate(None, _ASCII).decode()
    return data.lower() if fold(others) == others else fold(text).encode(errors="replace")
