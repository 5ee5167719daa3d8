"""Bytes to `Message`: a whole mail, a file by itself, or text or HTML that someone pasted."""

import codecs
import re
from functools import partial

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.formats import OUTLOOK_SIGNATURES, is_binary, lone_file_type, outlook_format, read_with
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Link, Message, Variant
from lurelens.mail.mime.fields import FAMILIAR_NAME, Fields
from lurelens.mail.mime.headers import decode_raw_bytes, decode_words, header_text
from lurelens.mail.mime.parts import PartReader
from lurelens.mail.mime.tree import parse_mime
from lurelens.mail.text.body import LETTER, guess_type
from lurelens.mail.text.decoding import decode_text
from lurelens.mail.text.disguise import ligature_letters, strip_invisible, turn_round, undisguise
from lurelens.mail.text.sentences import split_sentences, to_blocks
from lurelens.mail.unread import Cause
from lurelens.mail.views import choose_views

LONGEST_NAME = 10  # words; a From or To with more may be a lure

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BLANK_LINE = re.compile(rb"\n\r*+\n")
_ANY_FIELD = re.compile(rb"(?:>?From [^\n]*\n)?[!-9;-~]++[ \t]*+:")
_TRANSPORT_HEADER = re.compile(
    rb"[\r\n](?:received|message-id|mime-version|content-type|content-transfer-encoding|return-path)[ \t]*:"
)
_FAMILIAR_FIELD = FAMILIAR_NAME.encode() + rb":[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+"
_TYPED_HEADERS = re.compile(rb"(?:From \S+ [^\n]{0,40}\d:\d\d[^\n]{0,40}\n)?(?:%s)++" % _FAMILIAR_FIELD, re.I)
_LINES_BEFORE_HEADERS = re.compile(rb"(?:[^\n]{0,500}\n){1,5}?(?=(?:%s){2})" % _FAMILIAR_FIELD, re.I)


def parse_message(raw: bytes, budget: Budget | None = None, depth: int = 0) -> Message:
    """Raises `UnreadableError` for what is not mail, or is past a limit, and `LurelensError` for a missing extra."""
    limits.enforce(len(raw), limits.MESSAGE_BYTES, "bytes in a message")
    budget = budget or Budget()
    reader = PartReader(budget, parse_message)
    if raw.startswith(OUTLOOK_SIGNATURES) and (kind := outlook_format(raw)):
        raw = read_with(kind, raw, budget)
    elif media_type := lone_file_type(raw):
        return _parse_lone_file(raw, media_type, reader, depth)
    if len(raw) > limits.MESSAGE_LINES:
        limits.enforce(max(raw.count(b"\n"), raw.count(b"\r")), limits.MESSAGE_LINES, "lines in a message")
    if raw.startswith(_BYTE_ORDER_MARKS):
        raw = decode_text(raw).encode(errors="replace")
    raw = raw.lstrip()
    start = _start_of_mail(raw)
    if start is None:
        return _parse_pasted(raw, reader, depth)
    reader.add_stray(raw[:start])
    root = parse_mime(raw[start:], budget, depth)
    reader.read_message(root, depth)
    return _assemble(decode_raw_bytes(root.headers, reader.charset), reader)


def parse_text(text: str) -> Message:
    """A body with no headers, in plain text or HTML."""
    reader = PartReader(Budget(), parse_message)
    reader.add_body(text, guess_type(text))
    return _assemble({}, reader)


def _parse_lone_file(raw: bytes, media_type: str, reader: PartReader, depth: int) -> Message:
    """As a mail with that attachment. If it cannot be opened, there is no mail left to judge."""
    reader.files.add("", media_type, raw, None, depth)
    message = _assemble({}, reader)
    failures = [one for one in message.content.unread if one.cause in (Cause.DAMAGED, Cause.MISSING_EXTRA)]
    if failures and not (message.text or message.content.links or message.content.carried.hazards):
        raise UnreadableError(failures[0].detail)
    return message


def _start_of_mail(raw: bytes) -> int | None:
    """Where the headers of a whole mail start: an export may put a line before them. None for pasted text."""
    if _ANY_FIELD.match(raw) and _has_transport_header(raw, 0):
        return 0
    before = _LINES_BEFORE_HEADERS.match(raw)
    is_export = before and not _TYPED_HEADERS.match(raw) and not is_binary(before[0])
    return before.end() if before and is_export and _has_transport_header(raw, before.end()) else None


def _has_transport_header(raw: bytes, start: int) -> bool:
    blank = _BLANK_LINE.search(raw, start)
    return _TRANSPORT_HEADER.search(b"\n" + raw[start : blank.start() if blank else None].lower()) is not None


def _parse_pasted(raw: bytes, reader: PartReader, depth: int) -> Message:
    typed = _TYPED_HEADERS.match(raw)
    headers = parse_mime(typed[0], reader.budget, depth).headers if typed else {}
    if typed and ("subject" in headers or "from" in headers):
        raw = raw[typed.end() :]
    else:
        headers = {}
    if is_binary(raw):
        raise UnreadableError("not a mail or a text: the content is binary")
    reader.add_encoded_body(raw, None, "text/unknown")
    headers = decode_raw_bytes(headers, None)
    for name, values in headers.items():  # what looks like a header may be the text's first line
        if name not in ("subject", "from", "references") and not name.startswith("x-"):
            _add_long_names(values, "the first lines", reader.content)
    return _assemble(headers, reader)


def _add_long_names(values: list[str], where: str, content: Content) -> None:
    for value in values:
        if value.count("@") < 2 and len(value) > 50 and (text := header_text(value)).count(" ") >= LONGEST_NAME:
            content.variants.append(Variant(where, text, Content()))


def read_sentences(text: str, disguises: list[str]) -> tuple[list[tuple[int, int]], list[str]]:
    """The sentences of a message's `text`: where each is, and how it reads with disguises undone."""
    spans = [span for span in split_sentences(text) if text[span[0]].isalnum() or LETTER.search(text, *span)]
    limits.enforce(len(spans), limits.SENTENCES, "sentences")
    plain = undisguise("\n".join([text[start:end] for start, end in spans]), disguises).split("\n") if spans else []
    return spans, plain


def _assemble(headers: Fields, reader: PartReader) -> Message:
    subjects = headers.get("subject", [""])
    reader.files.read_all(subjects[0], reader.read_message)
    content, disguises = reader.content, reader.disguises
    first_subject, *other_subjects = dict.fromkeys(subjects)
    limits.enforce(len(other_subjects), limits.VIEWS, "different ways to show the message")
    subject = _subject(first_subject, disguises)
    sender = header_text(headers.get("from", [""])[0], disguises)
    build = partial(_message, reader.budget, headers, sender)
    if reader.files.encrypted and (content.bodies or content.attached):
        # Judged by itself, so that a disclaimer beside it cannot vouch for it.
        content.attached.append(build(subject, Content(unread=reader.files.encrypted), []))
    message = build(subject, content, disguises)
    _add_long_names(headers.get("from", []), "the sender's name", content)
    if content.variants:
        characters = sum(len(variant.text) for variant in content.variants)
        reader.budget.spend("characters of text in other views", characters, limits.TEXT_CHARACTERS)
        for where, own, own_disguises in choose_views(message.text, content):
            message.views.append(build(subject, own, own_disguises, where))
        content.variants.clear()
    for other in other_subjects:
        own = Content(links=content.links, contacts=content.contacts, attachments=content.attachments)
        message.views.append(build(_subject(other, []), own, [], "a second Subject"))
    reader.budget.spend("views of a message and those attached to it", len(message.views), limits.ALL_VIEWS)
    for view in message.views:
        view.content.carried = content.carried
        _count_links({*view.content.links, *content.links}, reader.budget)  # a view is judged beside the mail's links
    _count_links({*content.links, *content.twin_links}, reader.budget)
    return message


def _count_links(links: set[Link], budget: Budget) -> None:
    budget.spend("links in all views and attached messages", len(links), 2 * limits.LINKS)
    budget.spend("characters of links in all views", sum(len(link.url) for link in links), limits.LINK_CHARACTERS)
    budget.spend(
        "characters of hosts in all views", sum(map(len, {link.host for link in links})), limits.HOST_CHARACTERS
    )


def _subject(value: str, disguises: list[str]) -> str:
    limits.enforce(len(value), limits.HEADER_CHARACTERS, "characters in a header")
    text = strip_invisible(turn_round(decode_words(value)), disguises)
    return to_blocks(text.replace("\n", "").replace("\r", ""), wrapped=False).replace("\n", " ")


def _message(
    budget: Budget, headers: Fields, sender: str, subject: str, content: Content, disguises: list[str], where: str = ""
) -> Message:
    text = "\n".join(filter(None, (subject, *content.bodies)))
    budget.spend("characters in all views", len(text), limits.ALL_CHARACTERS)
    budget.spend("letters from ligatures spelt out", ligature_letters(text), limits.LIGATURE_LETTERS)
    spans, plain = read_sentences(text, disguises)
    if content.cut_words >= 4:
        disguises.append("words cut by empty tags")
    return Message(headers, subject, sender, text, spans, plain, list(dict.fromkeys(disguises)), content, where=where)
