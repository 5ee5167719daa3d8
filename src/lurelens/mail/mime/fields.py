"""The header block of a part, and the parameters of its Content- headers. Each byte is held as one character."""

import re
from functools import lru_cache
from urllib.parse import unquote

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.mime.headers import decode_piece, decode_words

Fields = dict[str, list[str]]

# A text may well start with "Warning:" or "Sign-in:", so after an odd line only these names are taken for headers.
FAMILIAR_NAME = (
    r"(?:from|to|cc|bcc|subject|date|sent|sender|references|received|reply-to|in-reply-to|message-id|mime-version"
    r"|return-path|delivered-to|importance|precedence|organization|user-agent|errors-to|"
    r"authentication-results|dkim-signature"
    r"|(?:x|content|list|arc|resent|received|thread)-[\w-]{1,80})"
)

_BLANK_LINE = re.compile(rb"\n\r*+\n")
_VALUE = r"[^\n]*+(?:\n[ \t][^\n]*+)*+"
_FIELD = re.compile(rf"(?:([!-9;-~]++)[ \t]*+:[ \t]*+)?({_VALUE})\n?")
_FAMILIAR_FIELD = re.compile(rf"^{FAMILIAR_NAME}[ \t]*:", re.I | re.M)
_SHORT_FIELD = re.compile(rf"^{FAMILIAR_NAME}:(?:[ \t]*+\S++){{0,5}}+[ \t\r]*+$", re.I | re.M)
_ENVELOPE = re.compile(r">?From \S+ .{0,40}\d:\d\d.{0,40}")
_COMMENT = re.compile(r"\([^()]*\)")
_MEDIA_TYPE = re.compile(r"""[\s"']*+([\w.+-]++)\s*+(?:/\s*+([^\s;"',]++))?""")
_PARAMETER = re.compile(r"""[;\s]([\w-]++)(?:\*(\d{1,4}))?(\*)?\s*+=\s*+(?:"((?:\\.|[^"\\])*+)"?|([^;\r\n]*+))""", re.S)
_ESCAPE = re.compile(r'\\(["\\])')


def read_fields(source: bytes, start: int, end: int, budget: Budget) -> tuple[Fields, bytes, int]:
    """The headers, any odd lines among them that a program might show, and where the body starts."""
    if source.startswith((b"\n", b"\r\n"), start, end):
        return {}, b"", source.index(b"\n", start) + 1
    blank = _BLANK_LINE.search(source, start, end)
    head_end, body_start = blank.span() if blank else (end, end)
    head = source[start:head_end].decode("latin-1")
    headers: Fields = {}
    stray_start = stray_end = lines = 0
    for lines, line in enumerate(_FIELD.finditer(head)):
        name, value = line.groups()
        if name:
            headers.setdefault(name.lower(), []).append(value.rstrip("\r"))
        elif value and stray_end < len(head) and (headers or not _ENVELOPE.fullmatch(value)):
            is_encoded = blank and "base64" in headers.get("content-transfer-encoding", [""])[0].lower()
            if not (stray_end or _FAMILIAR_FIELD.search(head, line.end()) or (is_encoded and end - body_start > 8)):
                body_start = start + line.start()  # the blank line was left out
                break
            stray_start = stray_start if stray_end else line.start()
            stray_end = len(head) if headers else line.end()
        if lines > limits.HEADER_LINES:
            break
    budget.spend("header lines", lines, limits.HEADER_LINES)
    budget.spend("bytes of headers", body_start - start, limits.HEADER_BYTES)
    for name in ("content-type", "content-disposition", "content-transfer-encoding"):
        for value in headers.get(name, ()):
            limits.enforce(len(value), limits.CONTENT_HEADER_CHARACTERS, f"characters in a {name} header")
    return headers, _SHORT_FIELD.sub("", head[stray_start:stray_end]).encode("latin-1"), body_start


def media_type(headers: Fields, default: str) -> str:
    if "content-type" not in headers:
        return default
    match = _MEDIA_TYPE.match(_COMMENT.sub("", headers["content-type"][0]).lower())
    if match and match[2]:
        return f"{match[1]}/{match[2]}"
    if match and match[1] == "multipart":
        return "multipart/mixed"
    return "application/octet-stream" if file_name(headers) else "text/unknown"


@lru_cache(maxsize=512)
def parameter(header: str, name: str) -> str:
    value, _ = _parameter(header, name)
    return (_COMMENT.sub("", value) if name == "charset" else value).strip()


def _parameter(header: str, name: str) -> tuple[str, str | None]:
    """Its value, and the charset that it gives for itself (RFC 2231)."""
    pieces: dict[int, str] = {}
    charset = plain = None
    for found, number, is_encoded, quoted, bare in _PARAMETER.findall(header) if name in header.lower() else ():
        if found.lower() != name:
            continue
        value = _ESCAPE.sub(r"\1", quoted).replace("\r", "").replace("\n", "") if quoted else bare.strip()
        if not (number or is_encoded):
            plain = plain or value
            continue
        if is_encoded and not int(number or 0) and value.count("'") >= 2:
            charset, _, value = value.split("'", 2)
        pieces.setdefault(int(number or 0), unquote(value, "latin-1") if is_encoded else value)
    return "".join(pieces[number] for number in sorted(pieces)) or plain or "", charset


def file_name(headers: Fields, charset: str | None = None) -> str:
    """Direction overrides stay in, since they are a finding; renderers make them visible."""
    for header, name in (("content-disposition", "filename"), ("content-type", "name")):
        value, own_charset = _parameter(headers[header][0], name) if header in headers else ("", None)
        if value:
            return " ".join(decode_words(decode_piece(value, own_charset or charset)).split())
    return ""
