"""Findings about what a mail carries, hides or keeps from being read."""

import re
from collections.abc import Iterator

from lurelens.mail.message import Message
from lurelens.signals.codes import Finding
from lurelens.signals.sender import Sender
from lurelens.signals.wording import Wording

PREVIEW_CHARACTERS = 300  # honest templates hide a line this long, for the inbox to show
FEW_WORDS = 8  # a body shorter than this says too little to stand for what it carries

_RISKY_NAME = re.compile(
    r"\.(?:exe|scr|com|pif|bat|cmd|msi|dll|jar|js|jse|vbs|vbe|wsf|ps1|hta|lnk|url|reg|chm|iso|img|vhdx?|one|apk"
    r"|docm|xlsm|xlam|xll|pptm|mht|ace|cab)[. ]*$",
    re.I,
)
_PAGE_NAME = re.compile(r"\.(?:[sx]?html?|svg)[. ]*$", re.I)
_RISKY_TYPES = ("application/x-msdownload", "application/x-dosexec", "application/hta", "application/javascript")
_DIRECTION_OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")
_NOT_TYPED_IN = ("hidden", "submit", "button", "image", "checkbox", "radio", "reset")


def content_findings(message: Message, sender: Sender | None, wording: Wording) -> Iterator[Finding]:
    content = message.content
    for attachment in content.attachments:
        if _DIRECTION_OVERRIDE.search(attachment.name):
            yield Finding("risky_attachment", f"the name {attachment.name} is written backwards to hide its type")
        elif _RISKY_NAME.search(attachment.name[-200:].rstrip(". ")) or attachment.type in _RISKY_TYPES:
            yield Finding("risky_attachment", f"{attachment.name or attachment.type} can run code or show a login page")
        elif _PAGE_NAME.search(attachment.name[-200:]):
            yield Finding("attached_page", f"{attachment.name} is a web page, which opens in a browser")
    if "password" in content.form_fields:
        yield Finding("password_form", "a form in the mail asks for a password")
    elif any(kind not in _NOT_TYPED_IN for kind in content.form_fields):
        yield Finding("form", "the mail holds a form to fill in")
    if content.hidden_characters > PREVIEW_CHARACTERS:
        yield Finding("hidden_text", f"{content.hidden_characters:,} characters are hidden from the reader")
    if message.disguises:
        yield Finding("disguised_text", "the text is disguised with " + " and ".join(message.disguises))
    if content.unread:
        more = f", and {len(content.unread) - 10} more" if len(content.unread) > 10 else ""
        yield Finding("unread_content", "not read: " + "; ".join(content.unread[:10]) + more)
    if (content.unread or content.images) and not content.attached and _says_little(message):
        carrier = "an attachment or an encrypted part" if content.unread else "an image"
        yield Finding(
            "no_readable_body", f"the body has next to no text: its message is in {carrier}, which was not read"
        )
    elif content.hidden_characters and not content.bodies:
        yield Finding("no_readable_body", "all of the body's text is hidden, and was not read")


def _says_little(message: Message) -> bool:
    body = message.text[len(message.subject) :][:1000]
    # Scripts written without spaces have about two characters a word.
    return len(body.split()) < FEW_WORDS and (body.isascii() or len(body) < 3 * FEW_WORDS)
