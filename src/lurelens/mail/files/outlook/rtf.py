"""RTF to HTML: the original HTML where Outlook wrapped it in RTF ([MS-OXRTFEX]), or else its words and hyperlinks."""

import html
import re
from dataclasses import dataclass, replace

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.outlook import codepages

GROUP_DEPTH = 10_000

_TOKEN = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'([\da-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n\0]+)", re.S)
_NOT_SHOWN = frozenset(b"colortbl stylesheet info pict objdata header footer nonshppict listtable revtbl".split())
_CHARACTERS = {
    b"par": "\n", b"line": "\n", b"row": "\n", b"cell": "\n", b"sect": "\n", b"page": "\n", b"\n": "\n", b"\r": "\n",
    b"tab": "\t", b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"bullet": "•", b"endash": "–",
    b"emdash": "—", b"emspace": " ", b"enspace": " ", b"~": "\xa0", b"_": "-",
}  # fmt: skip
_CHARSET_CODEPAGES = {
    128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257,
    204: 1251, 222: 874, 238: 1250,
}  # fmt: skip
_HYPERLINK = re.compile(r'HYPERLINK\s+(?:"([^"]*)"|(\S+))', re.I)
_SMALLEST_HALF_POINTS = 4


def decompress(data: bytes) -> bytes:
    import compressed_rtf

    try:
        return compressed_rtf.decompress(data)
    except MemoryError:
        raise
    except Exception as error:  # the library raises nothing more specific
        raise UnreadableError(f"its RTF is damaged: {error}") from error


def to_html(rtf: bytes) -> str:
    return _Converter(b"\\fromhtml1" in rtf[:200]).convert(rtf)


def to_utf8_html(rtf: bytes) -> bytes:
    return to_html(rtf).encode()


@dataclass(slots=True)
class _Group:
    """What holds between a pair of braces."""

    destination: bytes = b""  # empty for the body
    font: int = 0
    fallback: int = 1  # the characters after a Unicode escape that stand in for it
    rtf_only: bool = False  # not part of the wrapped HTML
    hidden: bool = False
    tiny: bool = False
    closing: str = ""


class _Converter:
    def __init__(self, wraps_html: bool) -> None:
        self.wraps_html = wraps_html
        self.group = _Group()
        self.outer: list[_Group] = []
        self.codepage = 1252
        self.font_codepages: dict[int, int] = {}
        self.pieces: list[str] = []
        self.undecoded = bytearray()  # a character may span several tokens
        self.instruction: list[str] = []  # of the field being read
        self.to_skip = 0
        self.is_optional = False  # the next word names a destination that is ignored if unknown

    def convert(self, rtf: bytes) -> str:
        position = 0
        while token := _TOKEN.search(rtf, position):
            position = token.end()
            word, number, escaped, symbol, brace, text = token.groups()
            if text or escaped or symbol in (b"\\", b"{", b"}"):
                data = text or symbol or bytes([int(escaped, 16)])
                self.undecoded += data[self.to_skip :]
                self.to_skip = max(0, self.to_skip - len(data))
                continue
            if self.undecoded:
                self._flush()
            self.to_skip = 0
            if brace:
                self._open() if brace == b"{" else self._close()
            elif word == b"bin":
                position += max(0, int(number or 0))
            else:
                self._control(word or symbol, int(number) if number else None)
        self._flush()
        # Characters beyond the first 65,536 come as two escapes.
        return "".join(self.pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def _open(self) -> None:
        limits.enforce(len(self.outer), GROUP_DEPTH, "levels of nested RTF groups")
        self.outer.append(self.group)
        self.group = replace(self.group, closing="")

    def _close(self) -> None:
        self.pieces.append(self.group.closing)
        self.group = self.outer.pop() if self.outer else _Group(b"skip")

    def _control(self, word: bytes, number: int | None) -> None:
        group = self.group
        is_optional, self.is_optional = self.is_optional, word == b"*"
        if group.destination == b"skip":
            return
        if word == b"fonttbl" or word == (b"htmltag" if self.wraps_html else b"fldinst"):
            group.destination = word
        elif is_optional or word in _NOT_SHOWN:
            group.destination = b"skip"
            if word in (b"pict", b"shppict") and not self.wraps_html:
                self.pieces.append("<img>")
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word == b"u" and number is not None:
            self._write(chr(number % 65536))
            self.to_skip = group.fallback
        elif word == b"fldrslt" and not self.wraps_html:
            self._start_link()
        else:
            self._set(word, 1 if number is None else number)

    def _set(self, word: bytes, value: int) -> None:
        group = self.group
        match word:
            case b"htmlrtf":
                group.rtf_only = bool(value)
            case b"f" | b"deff":
                group.font = value
            case b"fcharset" if value in _CHARSET_CODEPAGES:
                self.font_codepages[group.font] = _CHARSET_CODEPAGES[value]
            case b"ansicpg":
                self.codepage = value
            case b"uc":
                group.fallback = max(0, value)
            case b"v":
                group.hidden = bool(value)
            case b"fs":
                group.tiny = value < _SMALLEST_HALF_POINTS
            case b"plain":
                group.hidden = group.tiny = False

    def _start_link(self) -> None:
        if target := _HYPERLINK.search("".join(self.instruction)):
            self.pieces.append(f'<a href="{html.escape(target[1] or target[2] or "")}">')
            self.group.closing = "</a>"
        self.instruction.clear()

    def _flush(self) -> None:
        if self.group.destination not in (b"skip", b"fonttbl"):
            in_tag = self.group.destination == b"htmltag"
            codepage = self.codepage if in_tag else self.font_codepages.get(self.group.font, self.codepage)
            self._write(codepages.decode(bytes(self.undecoded), codepage))
        self.undecoded.clear()

    def _write(self, text: str) -> None:
        group = self.group
        if group.destination == b"htmltag":
            self.pieces.append(text)
        elif group.destination == b"fldinst":
            self.instruction.append(text)
        elif group.destination:
            return
        elif self.wraps_html:
            self.pieces.append("" if group.rtf_only else html.escape(text, quote=False))
        else:
            shown = html.escape(text, quote=False).replace("\n", "<p>")
            is_hidden = (group.hidden or group.tiny) and text != "\n"
            self.pieces.append(f"<span hidden>{shown}</span>" if is_hidden else shown)
