"""Windows code pages."""

from lurelens.mail.text.decoding import decode_text

_LABELS = {
    932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 866: "ibm866", 1200: "utf-16le", 10000: "macintosh",
    20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 38598: "iso-8859-8", 50220: "iso-2022-jp", 50221: "iso-2022-jp",
    50222: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030", 65001: "utf-8",
    **{number: f"windows-{number}" for number in (874, *range(1250, 1259))},
    **{28590 + part: f"iso-8859-{part}" for part in (*range(1, 10), 13, 15)},
}  # fmt: skip


def decode(data: bytes, codepage: int) -> str:
    return decode_text(data, _LABELS.get(codepage, "windows-1252"))
