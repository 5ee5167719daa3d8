"""Headers as a mail client shows them."""

import re
from email.errors import HeaderParseError
from email.header import decode_header

from lurelens.mail import limits
from lurelens.mail.text.decoding import codec_name, decode_text
from lurelens.mail.text.disguise import strip_invisible

# Text that does not fit its charset costs a millisecond to guess at, so a flood of it is read by its label alone.
_CAREFUL_WORDS = 8
_CAREFUL_HEADERS = 50

_ENCODED_WORDS = re.compile(r"=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=(?:\s*=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=){0,500}", re.A)


def header_text(value: str, disguises: list[str] | None = None) -> str:
    """A value of `Message.headers`, or a piece of one, as a mail client shows it."""
    limits.enforce(len(value), limits.HEADER_CHARACTERS, "characters in a header")
    return " ".join(strip_invisible(decode_words(value), disguises).split())


def decode_raw_bytes(headers: dict[str, list[str]], charset: str | None) -> dict[str, list[str]]:
    """Bytes outside encoded words have no label of their own, so they take the body's `charset`."""
    careful = _CAREFUL_HEADERS
    decoded = dict(headers)
    for name, values in headers.items():
        for number, value in enumerate(values):
            if not value.isascii() or "\x1b" in value:
                careful -= 1
                decoded[name] = decoded[name] if decoded[name] is not values else list(values)
                is_careful = careful >= 0 or (not number and name in ("subject", "from"))
                decoded[name][number] = (
                    decode_piece(value, charset) if is_careful else value.encode("latin-1").decode(errors="replace")
                )
    return decoded


def decode_piece(value: str, charset: str | None) -> str:
    """`value` holds a byte in each character. No header is in UTF-16, whatever the body is."""
    is_wide = codec_name(charset).startswith(("utf-16", "utf_32", "utf_7"))
    return decode_text(value.encode("latin-1"), None if is_wide else charset)


def decode_words(value: str) -> str:
    words = value.count("=?")
    return _ENCODED_WORDS.sub(lambda run: _decode_run(run[0], words <= _CAREFUL_WORDS), value) if words else value


def _decode_run(run: str, is_careful: bool) -> str:
    try:
        pieces = decode_header(run)
    except HeaderParseError:
        return run
    texts = []
    for data, label in pieces:
        charset = (label or "").partition("*")[0]  # a language may follow
        if isinstance(data, bytes):
            data = decode_text(data, charset) if is_careful else data.decode(codec_name(charset), "replace")
        texts.append(data)
    return "".join(texts)
