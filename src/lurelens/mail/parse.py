"""Bytes to `Message`: a whole mail, or text or HTML that someone pasted."""

import codecs
import re
from email.message import Message as Part

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.formats import OUTLOOK_SIGNATURES, outlook_format, read_with
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Message
from lurelens.mail.mime.headers import decode_words, header_text
from lurelens.mail.mime.parts import PartReader
from lurelens.mail.mime.tree import parse_mime
from lurelens.mail.text.body import LETTER, guess_type
from lurelens.mail.text.decoding import decode_text
from lurelens.mail.text.disguise import strip_invisible, undisguise
from lurelens.mail.text.sentences import split_sentences, to_blocks

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_HEADER_BLOCK = re.compile(rb"(?:From [^\n]*\n)?(?:[!-9;-~]+:[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++")
_TRANSPORT_HEADER = re.compile(rb"^(?:received|message-id|mime-version|content-type|return-path):", re.I | re.M)
# Without those, only familiar names are headers: "Warning: your account..." is the start of a pasted text.
_TYPED_HEADERS = re.compile(
    rb"(?:From [^\n]*\n)?(?:(?:from|to|cc|bcc|subject|date|sent|sender|references|[a-z]+-[a-z-]+):"
    rb"[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++",
    re.I,
)


def parse_message(raw: bytes, budget: Budget | None = None, depth: int = 0) -> Message:
    """Raises `UnreadableError` for what is not mail, or is past a limit, and `LurelensError` for a missing extra."""
    limits.enforce(len(raw), limits.MESSAGE_BYTES, "bytes in a message")
    budget = budget or Budget()
    if raw.startswith(OUTLOOK_SIGNATURES) and (kind := outlook_format(raw)):
        raw = read_with(kind, raw, budget)
    if len(raw) > limits.MESSAGE_LINES:
        limits.enforce(max(raw.count(b"\n"), raw.count(b"\r")), limits.MESSAGE_LINES, "lines in a message")
    if raw.startswith(_BYTE_ORDER_MARKS):
        raw = decode_text(raw).encode()
    raw = raw.lstrip()
    block = _HEADER_BLOCK.match(raw)
    if not (block and _TRANSPORT_HEADER.search(raw, 0, block.end())):
        typed = _TYPED_HEADERS.match(raw)
        head, body = (typed[0], raw[typed.end() :]) if typed else (b"", raw)
        if b"\0" in body[:4096]:
            raise UnreadableError("not a mail or a text: the content is binary")
        return _parse_pasted(_headers(parse_mime(head, budget, depth)), decode_text(body))
    root = parse_mime(raw, budget, depth)
    headers = _headers(root)
    reader = PartReader(budget, parse_message)
    reader.read_message(root, depth)
    if reader.encrypted and (reader.content.bodies or reader.content.attached):
        # Judged by itself, so that a disclaimer beside it cannot vouch for it.
        reader.content.attached.append(_assemble(headers, Content(unread=reader.encrypted), []))
    return _assemble(headers, reader.content, reader.disguises)


def parse_text(text: str) -> Message:
    """A body with no headers, in plain text or HTML."""
    return _parse_pasted({}, text)


def compose(subject: str, sender: str, body: str) -> bytes:
    """A mail from the text columns of a table."""
    fields = {"From": sender, "Subject": subject, "Content-Type": f"{guess_type(body)}; charset=utf-8"}
    head = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in fields.items() if value)
    return f"{head}\n{body}".encode(errors="replace")


def _parse_pasted(headers: dict[str, list[str]], text: str) -> Message:
    reader = PartReader(Budget(), parse_message)
    reader.add_body(text, guess_type(text))
    reader.read_files()
    return _assemble(headers, reader.content, reader.disguises)


def _headers(part: Part) -> dict[str, list[str]]:
    headers: dict[str, list[str]] = {}
    for name, value in part.raw_items():
        headers.setdefault(name.lower(), []).append(value)
    return headers


def read_sentences(text: str, disguises: list[str]) -> tuple[list[tuple[int, int]], list[str]]:
    """The sentences of a message's `text`: where each is, and how it reads with disguises undone."""
    spans = [span for span in split_sentences(text) if text[span[0]].isalnum() or LETTER.search(text, *span)]
    limits.enforce(len(spans), limits.SENTENCES, "sentences")
    plain = undisguise("\n".join([text[start:end] for start, end in spans]), disguises).split("\n") if spans else []
    return spans, plain


def _assemble(headers: dict[str, list[str]], content: Content, disguises: list[str]) -> Message:
    raw_subject = headers.get("subject", [""])[0]
    limits.enforce(len(raw_subject), limits.HEADER_CHARACTERS, "characters in a header")
    subject = to_blocks(
        strip_invisible(decode_words(raw_subject), disguises).replace("\n", "").replace("\r", ""), wrapped=False
    ).replace("\n", " ")
    sender = header_text(headers.get("from", [""])[0], disguises)
    text = "\n".join(filter(None, (subject, *content.bodies)))
    spans, plain = read_sentences(text, disguises)
    if content.cut_words >= 4:
        disguises.append("words cut by empty tags")
    return Message(headers, subject, sender, text, spans, plain, list(dict.fromkeys(disguises)), content)
