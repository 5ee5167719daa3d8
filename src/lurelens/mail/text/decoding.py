"""Bytes to text."""

import binascii
import logging
import re
from encodings.aliases import aliases
from functools import lru_cache

import webencodings

SHORTEST_TO_GUESS = 16  # bytes

# Labels that mail programs honour and browsers do not.
_MAIL_ONLY = re.compile(r"(?:unicode-1-1-)?utf-?7|utf-?32(?:[bl]e)?|(?:cp|ms|ibm)\d{3}|iso-2022-(?:kr|jp-\w+)|hz[\w-]*")
# A guess among Latin code pages is wrong more often than Windows-1252 is, so only these guesses are taken.
_GUESSABLE = "cp1251 cp1253 cp1255 cp1256 koi8_r cp932 shift_jis euc_jp gb18030 gbk gb2312 big5 cp949 euc_kr".split()
_NEVER_GUESSED = frozenset(
    {*aliases.values(), "cp720", "cp737", "cp856", "cp874", "cp875", "cp1006", "koi8_t", "koi8_u"}
    | {"windows-1250", "windows-1254", "iso-8859-1", "iso-8859-5", "iso-8859-7", "maccyrillic", "ibm855", "ibm866"}
    | {"utf-16", "utf-32"}
).difference(_GUESSABLE)
_NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
_BASE64_RUN = re.compile(rb"([^=]*)(=*)")

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode_text(data: bytes, charset: str | None = None) -> str:
    """By byte order mark, else the first that fits of: UTF-8, `charset`, a guess at another script, Windows-1252."""
    label = codec_name(charset)
    if label == "utf-8" and "\ufffd" not in (text := data.decode("utf-8-sig", "replace")):
        return text
    from bs4.dammit import UnicodeDammit  # slow to import, and most mail is what it says it is

    # Other bytes are hardly ever valid UTF-8 by chance, but seven-bit ones (UTF-7, ISO-2022-JP) always are.
    likely = [label, "utf-8"] if data.isascii() else ["utf-8", label]
    if len(data) < SHORTEST_TO_GUESS:
        likely.append("windows-1252")
    doubted = [] if data.isascii() else [name for name in _NEVER_GUESSED if name != label]
    return UnicodeDammit(data, user_encodings=likely, exclude_encodings=doubted).unicode_markup or ""


@lru_cache(maxsize=256)
def codec_name(charset: str | None) -> str:
    """Python's name for what a label means in mail; UTF-8 for an unknown one."""
    label = (charset or "").strip().lower()[:40]
    encoding = webencodings.lookup(label)
    if encoding and encoding.name not in ("replacement", "x-user-defined"):
        return encoding.codec_info.name
    name = label.replace("-", "_")
    known = name in aliases or name in aliases.values()
    return aliases.get(name, name) if known and _MAIL_ONLY.fullmatch(label) else "utf-8"


def decode_base64(encoded: bytes) -> bytes:
    """Goes on after padding, as mail programs do."""
    padding = encoded.find(b"=")
    if padding < 0 or not encoded[padding:].strip(b"=\r\n"):
        return _decode_run(encoded)
    decoded, pending = bytearray(), bytearray()
    for run in _BASE64_RUN.finditer(encoded.translate(None, _NOT_BASE64)):
        pending += run[1]
        if len(pending) % 4 > 1 and len(pending) % 4 + len(run[2]) >= 4:
            decoded += _decode_run(bytes(pending))
            pending.clear()
    return bytes(decoded) + _decode_run(bytes(pending))


def _decode_run(encoded: bytes) -> bytes:
    # The library gives up on a length one past a multiple of four, which a sender can arrange.
    try:
        return binascii.a2b_base64(encoded + b"==")
    except binascii.Error:
        return binascii.a2b_base64(encoded + b"A==")
