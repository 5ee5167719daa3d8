"""Mail programs disagree about bytes that do not fit their label, and a sender can use that."""

import codecs
import re

from lurelens.mail.text.decoding import codec_name, decode_text

OTHER_CHARSET = "the text as another charset gives it"

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_HIGH_BYTES = bytes(range(128, 256))
_META_CHARSET = re.compile(rb"""<meta[^<>]{1,200}?charset=["']?([\w-]{1,40})""", re.I)


def meta_charset(page: bytes) -> str | None:
    """The charset that an HTML page gives for itself."""
    return declared[1].decode() if (declared := _META_CHARSET.search(page, 0, 2048)) else None


def readings(data: bytes, charset: str | None) -> list[str]:
    """The texts that programs make of `data`, the likeliest first. Nearly always there is one."""
    codec = codec_name(charset)
    is_odd = "Az+-~ ".encode(codec, "replace") != b"Az+-~ " and not codec.startswith("iso2022")
    labelled = data.removeprefix(codecs.BOM_UTF8).decode(codec, "replace")
    if not is_odd and (codec == "utf-8" or data.isascii()) and "\ufffd" not in labelled:  # no room to disagree
        return [labelled]
    best = decode_text(data, charset)
    if is_odd or data.startswith(_WIDE_MARKS):  # UTF-16, UTF-7 or EBCDIC, which a program may not know or not believe
        ignored = decode_text(data.lstrip(b"\xff\xfe").replace(b"\0", b""), None if is_odd else charset)
        is_false = best.count(" ") * 4 < data.count(b" ") and data.count(b" ") * 20 > len(data)
        return list(dict.fromkeys((ignored, best) if is_false else (best, ignored)))
    data = data.removeprefix(codecs.BOM_UTF8)
    if labelled == best:
        return [best]
    lost = labelled.count("\ufffd")
    kept = len(labelled) - len(labelled.encode("ascii", "ignore")) - lost
    is_utf_8 = best.encode(errors="replace") == data and "\x1b" not in best
    if is_utf_8 and len(labelled) == len(data):  # only the label is wrong
        return [best]
    if not kept and best.encode("ascii", "ignore") == data.translate(None, _HIGH_BYTES):  # only accents were at stake
        return [best]
    return [labelled, best] if 0 < lost < kept and not is_utf_8 else [best, labelled]
