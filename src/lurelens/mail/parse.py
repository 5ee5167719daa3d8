"""Bytes to `Message`: a whole mail, or text or HTML that someone pasted."""

import codecs
import re
from email.message import Message as Part

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.attachments import read_attachment
from lurelens.mail.disguise import strip_invisible, undisguise
from lurelens.mail.html import read_html
from lurelens.mail.links import find_links
from lurelens.mail.message import Content, Message
from lurelens.mail.mime import Budget, decode_text, decode_words, header_text, parse_mime, part_bytes
from lurelens.mail.sentences import split_sentences, to_blocks

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_HEADER_BLOCK = re.compile(rb"(?:From [^\n]*\n)?(?:[!-9;-~]+:[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++")
_TRANSPORT_HEADER = re.compile(rb"^(?:received|message-id|mime-version|content-type|return-path):", re.I | re.M)
# Without those, only familiar names are headers: "Warning: your account..." is the start of a pasted text.
_TYPED_HEADERS = re.compile(
    rb"(?:From [^\n]*\n)?(?:(?:from|to|cc|bcc|subject|date|sent|sender|references|[a-z]+-[a-z-]+):"
    rb"[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++",
    re.I,
)
_HTML = re.compile(r"<(?:!doctype html|html|body|br ?/?>|/(?:p|div|a|td|span|b|font|h[1-6])>|img\s+src)", re.I)
_LETTER = re.compile(r"[^\W_]")
_PGP_MESSAGE = re.compile(
    r"-----BEGIN PGP MESSAGE-----(?:\s+(?:[A-Z]\w+: [^\n]*|[\w+/=]{4,}+(?=\r?\n)))*+\s*(?:-----END PGP MESSAGE-----)?"
)
_SHOWN_AS_TEXT = ("text/plain", "text/html", "text/enriched", "text/richtext")
_MACHINE_READABLE = ("message/delivery-status", "message/disposition-notification", "text/rfc822-headers")


def parse_message(raw: bytes, budget: Budget | None = None, depth: int = 0) -> Message:
    """Raises `UnreadableError` for what is not mail, or is past a limit."""
    limits.enforce(len(raw), limits.MESSAGE_BYTES, "bytes in a message")
    if len(raw) > limits.MESSAGE_LINES:
        limits.enforce(max(raw.count(b"\n"), raw.count(b"\r")), limits.MESSAGE_LINES, "lines in a message")
    if raw.startswith(_BYTE_ORDER_MARKS):
        raw = decode_text(raw).encode()
    raw = raw.lstrip()
    block = _HEADER_BLOCK.match(raw)
    budget = budget or Budget()
    if not (block and _TRANSPORT_HEADER.search(raw, 0, block.end())):
        typed = _TYPED_HEADERS.match(raw)
        head, body = (typed[0], raw[typed.end() :]) if typed else (b"", raw)
        if b"\0" in body[:4096]:
            raise UnreadableError("not a mail or a text: the content is binary")
        return _parse_pasted(_headers(parse_mime(head, budget, depth)), decode_text(body))
    root = parse_mime(raw, budget, depth)
    headers = _headers(root)
    reader = _PartReader(budget)
    reader.read(root, depth)
    return _assemble(headers, reader.content, reader.disguises)


def parse_text(text: str) -> Message:
    """A body with no headers, in plain text or HTML."""
    return _parse_pasted({}, text)


def compose(subject: str, sender: str, body: str) -> bytes:
    """A mail from the text columns of a table."""
    fields = {"From": sender, "Subject": subject, "Content-Type": f"{_guess_type(body)}; charset=utf-8"}
    head = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in fields.items() if value)
    return f"{head}\n{body}".encode(errors="replace")


def _guess_type(text: str) -> str:
    return "text/html" if _HTML.search(text) else "text/plain"


def _parse_pasted(headers: dict[str, list[str]], text: str) -> Message:
    reader = _PartReader(Budget())
    reader.add_body(text, _guess_type(text))
    return _assemble(headers, reader.content, reader.disguises)


def _headers(part: Part) -> dict[str, list[str]]:
    headers: dict[str, list[str]] = {}
    for name, value in part.raw_items():
        headers.setdefault(name.lower(), []).append(value)
    return headers


class _PartReader:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.content = Content()
        self.disguises: list[str] = []
        self.characters = 0

    def read(self, part: Part, depth: int) -> None:
        media_type = part.get_content_type()
        if part.is_multipart():
            children: list[Part] = part.get_payload()  # type: ignore[assignment]
            if media_type == "multipart/alternative":
                self._read_alternatives(children, depth + 1)
            else:
                for child in children:
                    self.read(child, depth + 1)
            return
        if media_type in _MACHINE_READABLE:
            return
        data = part_bytes(part)
        # A multipart whose boundary never comes is shown as it is.
        is_text = media_type in _SHOWN_AS_TEXT or media_type.startswith("multipart/")
        name = (
            _file_name(part)
            if not is_text or "name" in f"{part['content-type']}{part['content-disposition']}".lower()
            else ""
        )
        if is_text and part.get_content_disposition() != "attachment" and not name.lower().endswith(".eml"):
            text = decode_text(data, part.get_content_charset())
            self.add_body(text, media_type if media_type in _SHOWN_AS_TEXT else _guess_type(text))
        else:
            shown_type = header_text(media_type)
            read_attachment(
                name, shown_type, data, self.content, lambda raw: parse_message(raw, self.budget, depth + 1)
            )

    def _read_alternatives(self, parts: list[Part], depth: int) -> None:
        """Clients show the richest form. If that has no words, the plain one is all there is to read."""
        rank = {"text/html": 2, "text/plain": 0}
        bodies = [part for part in parts if part.get_content_type() in rank or part.is_multipart()]
        before = len(self.content.bodies)
        for part in sorted(bodies, key=lambda part: -rank.get(part.get_content_type(), 2)):
            self.read(part, depth)
            if len(self.content.bodies) > before:
                break
        for part in parts:
            if part not in bodies:
                self.read(part, depth)

    def add_body(self, text: str, media_type: str) -> None:
        is_html = media_type == "text/html"
        if is_html:
            text = read_html(text, self.content)
        self.characters += len(text)
        limits.enforce(self.characters, limits.TEXT_CHARACTERS, "characters of text")
        if "-----BEGIN PGP MESSAGE" in text:
            text = _PGP_MESSAGE.sub("", text)
            self.content.unread.append("PGP-encrypted text")
        text = strip_invisible(text, self.disguises)
        # In HTML, a URL that is a link's label leads to the link's target, not to itself.
        labels = (
            " ".join(link.text for link in self.content.links if "://" in link.text or "www." in link.text)
            if is_html
            else ""
        )
        shown_only = set(find_links(labels))
        self.content.links += (link for link in find_links(text) if link not in shown_only)
        limits.enforce(len(self.content.links), limits.LINKS, "links")
        if _LETTER.search(text):
            self.content.bodies.append(to_blocks(text, wrapped=not is_html))


def _file_name(part: Part) -> str:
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


def _assemble(headers: dict[str, list[str]], content: Content, disguises: list[str]) -> Message:
    raw_subject = headers.get("subject", [""])[0]
    limits.enforce(len(raw_subject), limits.HEADER_CHARACTERS, "characters in a header")
    subject = to_blocks(
        strip_invisible(decode_words(raw_subject), disguises).replace("\n", "").replace("\r", ""), wrapped=False
    ).replace("\n", " ")
    sender = header_text(headers.get("from", [""])[0], disguises)
    text = "\n".join(filter(None, (subject, *content.bodies)))
    spans = [span for span in split_sentences(text) if _LETTER.search(text, *span)]
    limits.enforce(len(spans), limits.SENTENCES, "sentences")
    plain = undisguise("\n".join([text[start:end] for start, end in spans]), disguises).split("\n") if spans else []
    if content.cut_words >= 4:
        disguises.append("words cut by empty tags")
    return Message(headers, subject, sender, text, spans, plain, list(dict.fromkeys(disguises)), content)
