"""Headers as a mail client shows them."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message as Part

from lurelens.mail import limits
from lurelens.mail.text.decoding import decode_text
from lurelens.mail.text.disguise import strip_invisible

_ENCODED_WORDS = re.compile(r"=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=(?:\s*=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=){0,500}", re.A)


def header_text(value: str, disguises: list[str] | None = None) -> str:
    """A header as a mail client shows it."""
    limits.enforce(len(value), limits.HEADER_CHARACTERS, "characters in a header")
    return " ".join(strip_invisible(decode_words(value), disguises).split())


def decode_words(value: str) -> str:
    if not value.isascii():
        value = decode_text(value.encode(errors="surrogateescape"))
    return _ENCODED_WORDS.sub(_decode_encoded_words, value) if "=?" in value else value


def _decode_encoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(decode_text(data, charset) if isinstance(data, bytes) else data for data, charset in pieces)


def file_name(part: Part) -> str:
    """Direction overrides stay in, since they are a finding; renderers make them visible."""
    for header, parameter in (("content-disposition", "filename"), ("content-type", "name")):
        value = next((value for name, value in part.raw_items() if name.lower() == header), "")
        holder = Part()
        holder[header] = value if value.isascii() else decode_words(value)
        name = holder.get_param(parameter, header=header)
        if isinstance(name, tuple):
            return decode_text(name[2].encode("latin-1", "replace"), name[0])
        if name:
            return " ".join(decode_words(name).split())
    return ""
