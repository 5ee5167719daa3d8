"""What a file is, by its first bytes and its name."""

import codecs
import re
from typing import Literal

from lurelens.mail.files.formats import OUTLOOK_SIGNATURES, file_format
from lurelens.mail.sources.mbox import is_mbox
from lurelens.mail.sources.tables.columns import names_a_table

Kind = Literal["gzip", "zip", "pst", "parquet", "workbook", "delimited", "json", "mbox", "emlx", "message", "unknown"]

_BY_SUFFIX: dict[str, Kind] = {
    **dict.fromkeys(("csv", "tsv", "tab"), "delimited"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "workbook"),
    **dict.fromkeys(("mbox", "mbx", "mbs"), "mbox"),
    "parquet": "parquet",
    "emlx": "emlx",
}
_SIGNATURES: dict[bytes, Kind] = {
    b"\x1f\x8b\x08": "gzip",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"!BDN": "pst",
    b"PAR1\x15": "parquet",
}
_TEXT_SUFFIXES = ("", "txt", "text")
_MESSAGE_SUFFIXES = ("eml", "msg", "html", "htm", "xhtml", "shtml", "svg")  # a .msg may be text, from other programs
_SUFFIX = re.compile(r"(?<=[^/\\])\.([a-z][a-z0-9]{0,9}|\d[a-z]{1,2})\Z")  # "00042.9f3c" and "msg.17" have none
_MAILDIR_NAME = re.compile(r"(?:\A|[/\\])\d{9,10}[._][^/\\]{1,250}\Z|[:;!]2,[a-z]{0,40}\Z")

_BLANK_LINE = re.compile(rb"\n\r?\n")
_HEADER = re.compile(
    rb"^(from|to|subject|date|received|return-path|delivered-to|message-id|mime-version|content-type) ?:", re.I | re.M
)
_EMLX = re.compile(rb"\d{1,10} *\r?\n(?=[!-9;-~]{1,80}:|From )")
_JSON = re.compile(rb'(?:\[\s*)?\{\s*"[^"\n]{0,200}"\s*:')
_CONTROL = re.compile(rb"[\x00-\x08\x10-\x19]")
_OTHER_FORMAT = re.compile(rb"\{\\rtf|BABYL OPTIONS:|// <!-- <mdb:mork|%!PS|-----BEGIN [A-Z ]*KEY")

# What mail programs keep beside the mail: Thunderbird, Dovecot, Courier, Cyrus, Apple Mail, Evolution, KMail, Claws,
# MH, mbsync and Eudora; and what file managers leave.
_INDEX = re.compile(
    r".*\.(?:msf|cmeta|ev-summary(?:-meta)?|ibex\.index(?:\.data)?|index(?:\.ids|\.sorted)?|toc|wdseml|mozeml)"
    r"|(?:msgfilterrules|popstate|rules|virtualfolders|panacea|mailviews)\.dat|(?:filter|junk)log\.html|feed(?:item)?s\.json"
    r"|dovecot[.-].*|courierimap.*|courierpop3dsizelist|maildirfolder|maildirsize|subscriptions|cyrus\.\w+"
    r"|table_of_contents|info\.plist|envelope index.*|folders\.db|thumbs\.db|desktop\.ini|~\$.*"
)


def suffix_of(name: str) -> str:
    found = _SUFFIX.search(name[-12:].lower())
    if not found or (found[1] not in _BY_SUFFIX and found[1] not in _MESSAGE_SUFFIXES and is_maildir_name(name)):
        return ""
    return found[1]


def is_maildir_name(name: str) -> bool:
    return ":2," in name[-44:] or _MAILDIR_NAME.search(name[-300:].lower()) is not None


def kind_of(name: str, head: bytes) -> Kind:
    by_suffix = _BY_SUFFIX.get(suffix := suffix_of(name))
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    if is_mbox(head):
        return "mbox"
    if by_suffix:
        return by_suffix
    start = head[:8192].removeprefix(codecs.BOM_UTF8).lstrip()
    if suffix in _TEXT_SUFFIXES and not _HEADER.match(start):
        if _JSON.match(start):
            return "json"
        if names_a_table(start.partition(b"\n")[0][:1000].decode("latin-1")):
            return "delimited"
    if _starts_like_mail(start):
        return "emlx" if _EMLX.match(start) else "message"
    if head.startswith(OUTLOOK_SIGNATURES) or file_format("", "", head) in ("pdf", "image"):
        return "message"
    is_text = not (_OTHER_FORMAT.match(start) or len(_CONTROL.findall(start)) > len(start) // 50)
    is_named_as_text = suffix in _TEXT_SUFFIXES or suffix in _MESSAGE_SUFFIXES
    return "message" if is_text and is_named_as_text and not _INDEX.fullmatch(_last(name)) else "unknown"


def why_no_mail(name: str, size: int) -> str:
    """Why a file in a folder or a ZIP is not expected to hold mail, if it is not. `holds_mail` has the last word."""
    last = _last(name)
    if _INDEX.fullmatch(last):
        return "index"
    if last.startswith("."):
        return "hidden"
    is_mailbox = suffix_of(name) in ("", "mbox", "mbx", "mbs") and not is_maildir_name(name)
    return "empty" if size == 0 and is_mailbox else ""


def is_index(name: str) -> bool:
    return _INDEX.fullmatch(_last(name)) is not None


def holds_mail(name: str, head: bytes) -> bool:
    """Whatever its name says."""
    if not head or head.startswith(b"\0\5\x16\7"):  # macOS keeps a file's attributes in "._NAME"
        return False
    if is_mbox(head) or _starts_like_mail(head[:8192].lstrip()) or head.startswith(tuple(_SIGNATURES)):
        return True
    return not is_index(name) and suffix_of(name) in (*_MESSAGE_SUFFIXES, "emlx", "mbox", "pdf", "csv", "jsonl")


def _starts_like_mail(start: bytes) -> bool:
    headers = _BLANK_LINE.split(start, maxsplit=1)[0]
    names = set()
    for header in _HEADER.finditer(headers):
        names.add(header[1].lower())
        if len(names) == 2 or (header.start() == 0 and names != {b"date"}):
            return True
    return bool(names) and headers is start and len(start) > 8000  # the rest of a long run of headers is out of sight


def _last(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2].lower()
