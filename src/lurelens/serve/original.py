"""Finding, in a stored message, the mail that its report is about, and that mail's headers."""

import re
from collections.abc import Iterator
from contextlib import suppress

from lurelens.errors import LurelensError
from lurelens.mail.limits import Budget
from lurelens.mail.message import Message
from lurelens.mail.mime.tree import parse_mime, part_bytes
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.compose import compose
from lurelens.render.excerpt import shorten
from lurelens.report import Report

SHOWN_CHARACTERS = 100_000

_HEADERS = re.compile(rb"(?:From [^\n]*\n)?[!-9;-~]+[ \t]*:.*?(?=\n\r*\n|\Z)", re.S)


def header_blocks(raw: bytes, report: Report) -> dict[str, str]:
    """By title. A mail that was forwarded inline has no headers of its own."""
    if _is_inner(report):
        blocks = {"The mail": _inner_headers(raw, report), "The message around it": _headers(raw)}
    else:
        blocks = {"": _headers(raw)}
    return {title: shorten(text, SHOWN_CHARACTERS) for title, text in blocks.items() if text}


def judged_message(raw: bytes, report: Report) -> bytes:
    """The message that the analyst saw. Their label for a forwarded mail must not be learnt for the note around it."""
    if not _is_inner(report):
        return raw
    # One that is quoted, or inside an Outlook file, has no bytes of its own, so it is rebuilt from its text.
    body = report.text.removeprefix(report.subject).lstrip("\n")
    return _cut_out(raw, report, Budget(), 0) or compose(report.subject, report.sender, body)


def _is_inner(report: Report) -> bool:
    return any(finding.code == "attached_message" for finding in report.findings)


def _is_about(report: Report, message: Message) -> bool:
    """The copies of a campaign have one text, so the Message-ID counts too."""
    message_id = report.envelope.message_id.strip("<>") if report.envelope else ""
    has_text = any(view.text == report.text for view in (message, *message.views))
    return has_text and message_id in message.header_text("message-id")


def _cut_out(raw: bytes, report: Report, budget: Budget, depth: int) -> bytes | None:
    with suppress(LurelensError):
        message = parse_message(raw)
        if _is_about(report, message):
            return raw
        for part in parse_mime(raw, budget, depth).walk() if message.content.attached else ():
            is_file = not part.is_multipart() and (part.get_content_maintype() != "text" or part.get_filename())
            if is_file and (found := _cut_out(part_bytes(part), report, budget, depth + 1)):
                return found
    return None


def _headers(raw: bytes) -> str:
    if as_sent := _HEADERS.match(raw[: 8 * SHOWN_CHARACTERS].lstrip()):
        return as_sent[0].decode(errors="backslashreplace").replace("\r\n", "\n").rstrip()
    return _as_parsed(next(_messages_in(raw), None))  # an Outlook file keeps them in a form of its own


def _inner_headers(raw: bytes, report: Report) -> str:
    if found := _cut_out(raw, report, Budget(), 0):
        return _headers(found)
    return _as_parsed(next((message for message in _messages_in(raw) if _is_about(report, message)), None))


def _messages_in(raw: bytes) -> Iterator[Message]:
    """The outer one first."""
    with suppress(LurelensError):
        messages = [parse_message(raw)]
        for message in messages:
            yield message
            messages += message.content.attached


def _as_parsed(message: Message | None) -> str:
    headers = message.headers if message else {}
    return "\n".join(f"{name}: {value}" for name, values in headers.items() for value in values)
