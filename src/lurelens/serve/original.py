"""Finding, in a stored message, the mail that its report is about, and that mail's headers."""

import re
from contextlib import suppress

from lurelens.errors import LurelensError
from lurelens.mail.limits import Budget
from lurelens.mail.mime.tree import parse_mime, part_bytes
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.compose import compose
from lurelens.report import Report

SHOWN_CHARACTERS = 100_000

_HEADERS = re.compile(rb"(?:From [^\n]*\n)?[!-9;-~]+[ \t]*:.*?(?=\n\r*\n|\Z)", re.S)


def header_blocks(raw: bytes, report: Report) -> dict[str, str]:
    """By title. A mail that was forwarded inline has no headers of its own."""
    if not _is_inner(report):
        blocks = {"": raw}
    else:
        blocks = {"The mail": _find_by_text(raw, report.text, Budget(), 0) or b"", "The message around it": raw}
    return {title: text for title, message in blocks.items() if (text := _headers(message))}


def _headers(raw: bytes) -> str:
    if as_sent := _HEADERS.match(raw[: 8 * SHOWN_CHARACTERS].lstrip()):
        text = as_sent[0].decode(errors="backslashreplace").replace("\r\n", "\n").rstrip()
    else:  # an Outlook file keeps them in a form of its own
        text = ""
        with suppress(LurelensError):
            headers = parse_message(raw).headers
            text = "\n".join(f"{name}: {value}" for name, values in headers.items() for value in values)
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}\n[… the download has the rest]"


def _is_inner(report: Report) -> bool:
    return any(finding.code == "attached_message" for finding in report.findings)


def judged_message(raw: bytes, report: Report) -> bytes:
    """The message that the analyst saw. Their label for a forwarded mail must not be learnt for the note around it."""
    if not _is_inner(report):
        return raw
    # One that is quoted, or inside an Outlook file, has no bytes of its own, so it is rebuilt from its text.
    body = report.text.removeprefix(report.subject).lstrip("\n")
    return _find_by_text(raw, report.text, Budget(), 0) or compose(report.subject, report.sender, body)


def _find_by_text(raw: bytes, text: str, budget: Budget, depth: int) -> bytes | None:
    with suppress(LurelensError):
        message = parse_message(raw)
        if message.text == text:
            return raw
        for part in parse_mime(raw, budget, depth).walk() if message.content.attached else ():
            is_file = not part.is_multipart() and (part.get_content_maintype() != "text" or part.get_filename())
            if is_file and (found := _find_by_text(part_bytes(part), text, budget, depth + 1)):
                return found
    return None
