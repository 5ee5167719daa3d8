"""Walking a message's parts: the body is read, and the files are set aside for `CarriedFiles`."""

import re
from collections.abc import Callable

from lurelens.mail import limits
from lurelens.mail.files.formats import MESSAGE_NAMES, OUTLOOK_SIGNATURES
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Message, Variant
from lurelens.mail.mime.carried import CarriedFiles
from lurelens.mail.mime.fields import file_name
from lurelens.mail.mime.headers import header_text
from lurelens.mail.mime.tree import Part, other_bytes, part_bytes
from lurelens.mail.text.body import add_text, guess_type
from lurelens.mail.text.charsets import OTHER_CHARSET, meta_charset, readings
from lurelens.mail.text.html import read_html

_SHOWN_AS_TEXT = ("text/plain", "text/html", "text/enriched", "text/richtext")
_NOT_BODIES = (
    "text/calendar",
    "text/x-vcalendar",
    "text/vcard",
    "text/x-vcard",
    "text/directory",
    "text/css",
    "text/rtf",
)
_MACHINE_READABLE = ("message/delivery-status", "message/disposition-notification", "text/rfc822-headers")
_REPORT_FIELD = re.compile(
    rb"^(?:\w++-[\w-]++|from|to|cc|subject|date|received|references|action|status):.*(?:\n[ \t].*)*", re.I | re.M
)
_FLOWED = re.compile(r"""delsp\s*=\s*"?yes""", re.I)


class PartReader:
    """Gathers the `Content` of one message. `parse` reads a message attached to it.

    Where a method takes `aside`, the text is not the best guess at what is shown, and `aside` says where it is.
    """

    def __init__(self, budget: Budget, parse: Callable[[bytes, Budget, int], Message]) -> None:
        self.budget = budget
        self.content = Content()
        self.charset: str | None = None  # the first that a body declares
        self.disguises: list[str] = []
        self.files = CarriedFiles(self.content, self.disguises, budget, parse)

    def read_message(self, root: Part, depth: int) -> None:
        self._read(root, depth, "")

    def add_encoded_body(self, data: bytes, charset: str | None, media_type: str, aside: str = "") -> None:
        self.budget.spend("bytes of text and HTML", len(data), limits.BODY_BYTES)
        if not charset and media_type != "text/plain":
            charset = meta_charset(data)
        self.charset = self.charset or charset
        for text in readings(data, charset):
            self.add_body(text, media_type if media_type in _SHOWN_AS_TEXT else guess_type(text), aside)
            aside = aside or OTHER_CHARSET

    def add_body(self, text: str, media_type: str, aside: str = "") -> None:
        is_html = media_type == "text/html"
        page = Content()
        self.files.find_drawn_codes(text)
        if is_html:
            self.files.find_images(text, "an image inside the HTML")
            text = read_html(text, page, self.budget)
        if aside:
            self.content.variants.append(Variant(aside, text, page, is_html, is_whole=True))
        else:
            self.budget.spend("characters of text", len(text), limits.TEXT_CHARACTERS)
            self.content.add(page)
            add_text(text, self.content, self.disguises, page.links if is_html else None)
        self.content.variants += page.variants

    def add_stray(self, data: bytes) -> None:
        if data.strip():
            self.add_encoded_body(data, None, "text/unknown", "lines outside the mail's parts")

    def _read(self, part: Part, depth: int, aside: str) -> None:
        if part.type == "multipart/alternative" and part.children:
            self._read_alternatives(part.children, depth + 1, aside)
        elif part.children:
            for child in part.children:
                self._read(child, depth + 1, aside)
        else:
            self._read_leaf(part, depth, aside)
        for stray in part.stray:
            self.add_stray(stray)
        if part.twin:
            self._read(part.twin, depth, "the body as a repeated header gives it")

    def _read_leaf(self, part: Part, depth: int, aside: str) -> None:
        data = part_bytes(part)
        name = file_name(part.headers, self.charset)
        is_message = name.lower().endswith(MESSAGE_NAMES) or data.startswith(OUTLOOK_SIGNATURES)
        if part.type in _MACHINE_READABLE and not is_message and (not name or name.lower().endswith(".txt")):
            self.add_stray(_REPORT_FIELD.sub(b"", data))
            return
        # A multipart whose boundary never comes is shown as it is, and so is text of an unknown type.
        is_text = part.type in _SHOWN_AS_TEXT or part.type.startswith("multipart/") or (_is_text(part) and not name)
        if not is_text or is_message or part.header("content-disposition").lower().lstrip().startswith("attachment"):
            self.files.add(name, header_text(part.type), data, part.charset, depth)
            return
        if name:
            self.files.add_shown(name, header_text(part.type), data, part.charset)
        if part.type == "text/plain" and _FLOWED.search(part.header("content-type")):
            data = data.replace(b" \r\n", b"").replace(b" \n", b"")
        self.add_encoded_body(data, part.charset, part.type, aside)
        for other in other_bytes(part):
            self.add_encoded_body(other, part.charset, part.type, aside or "text that is not encoded as it claims")

    def _read_alternatives(self, parts: list[Part], depth: int, aside: str) -> None:
        """Clients show the last rich form. If that has no words, the next best is all there is to read."""
        content = self.content
        bodies, images, links = len(content.bodies), content.images, len(content.links)
        last_first = parts[::-1]
        for part in sorted(last_first, key=_rank):
            if aside or len(content.bodies) > bodies:
                kind = "the plain-text alternative" if part.type == "text/plain" else "another alternative"
                self._read(part, depth, aside or kind)
                continue
            if content.images > images and _rank(part) < 3:
                picture = Content(links=content.links[links:], images=content.images - images)
                content.variants.append(Variant("the HTML, which is only a picture", "", picture, True, True))
            self._read(part, depth, "")


def _is_text(part: Part) -> bool:
    return part.type.startswith("text/") and part.type not in _NOT_BODIES


def _rank(part: Part) -> int:
    """Of alternatives, the lowest is likeliest to be shown."""
    if part.type == "text/html" or part.children:
        return 0
    return 1 if part.type == "text/plain" else 2 if _is_text(part) else 3
