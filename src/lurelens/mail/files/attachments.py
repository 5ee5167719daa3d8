"""The text, links and QR codes of an attached document or image."""

import html
import re
import time

import orjson

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files import sandbox
from lurelens.mail.files.calendar import read_calendar
from lurelens.mail.files.formats import File
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Variant
from lurelens.mail.text.body import add_text
from lurelens.mail.text.charsets import OTHER_CHARSET, meta_charset, readings
from lurelens.mail.text.html import read_html
from lurelens.mail.text.links import find_links, make_link

CHARACTERS = 200_000  # of text, from all the attachments of one mail
MARKUP_BYTES = 20_000_000  # one HTML, calendar or RTF file

_SCRIPT = re.compile(r"<script|\son(?:load|error)\s{0,9}=", re.I)
# A browser opens an attached page, and follows these where a mail client would not.
_REDIRECT = re.compile(
    r"""(?:content=["']?[\d.]{1,9}\s{0,9}[;,]\s{0,9}url\s{0,9}=|<i?frame[^<>]{0,300}?\ssrc=|xlink:href="""
    r"""|location(?:\.href)?\s{0,9}=|location\.(?:replace|assign)\()\s{0,9}["'`]?(https?:[^\s"'`<>]+)""",
    re.I,
)


def read_attachment(file: File, content: Content, disguises: list[str], budget: Budget) -> str:
    """Add to `content` what can be read of `file`. Returns what was left out, in words, if anything was."""
    sandbox.check_time(budget)
    started = time.thread_time()
    reader = _Reader(file, budget, disguises)
    try:
        getattr(reader, f"read_{file.format.replace(' ', '_')}")()
        limits.enforce(len(content.links) + len(reader.found.links), limits.LINKS, "links")
        _merge(reader.found, content)
        content.variants += (one._replace(where=f"{file.label} ({one.where})") for one in reader.found.variants)
    finally:
        budget.seconds += time.thread_time() - started
    return "; ".join(dict.fromkeys(reader.found.unread))


def _merge(found: Content, content: Content) -> None:
    """Text that repeats the mail's own, as an invitation's does, is kept once. Pages hide menus, so that is let be."""
    if found.bodies:
        seen = {line for body in content.bodies for line in body.split("\n")}
        lines = [line for body in found.bodies for line in body.split("\n") if line not in seen]
        content.bodies += ["\n".join(lines)] if lines else []
    found.hidden_characters = found.cut_words = 0
    content.add(found)


class _Reader:
    """Has a method for each format. What it finds is kept apart, so that a failure leaves nothing half added."""

    def __init__(self, file: File, budget: Budget, disguises: list[str]) -> None:
        self.file = file
        self.budget = budget
        self.disguises = disguises
        self.found = Content()

    def read_text(self) -> None:
        text, *others = readings(self.file.data[: 4 * CHARACTERS + 8], self.file.charset)
        if "\0" in text:
            raise UnreadableError("it is binary")
        self._add(text)
        self.found.variants += (Variant(OTHER_CHARSET, other, Content()) for other in others)

    def read_html(self) -> None:
        page, *others = readings(self._markup(), meta_charset(self.file.data) or self.file.charset)
        self._add_page(page)
        for other in others:
            own = Content()
            self.found.variants.append(Variant(OTHER_CHARSET, read_html(other, own, self.budget), own, is_html=True))
        self._add_links([html.unescape(url) for url in _REDIRECT.findall(page)])
        if _SCRIPT.search(page):
            self.found.unread.append("whatever its scripts would show")
        elif not (self.found.bodies or self.found.unread):
            self.found.unread.append("it shows no text")

    def read_calendar(self) -> None:
        event = read_calendar(self._markup(), self.file.charset)
        for text in event.texts:
            self._add(text)
        if event.pages:
            self._add_page("<p>".join(event.pages))
        self._add_links(event.urls)
        if event.has_files:
            self.found.unread.append("the files inside it")

    def read_rtf(self) -> None:
        self._add_page(sandbox.run("rtf", self._markup(), self.budget).decode())
        if b"\\obj" in self.file.data or not self.found.bodies:
            self.found.unread.append("its pictures and embedded objects")

    def read_pdf(self) -> None:
        document = orjson.loads(sandbox.run("pdf", self.file.data, self.budget))
        self._add(document["text"])
        self._add_links(document["urls"])
        self._add_codes(document["codes"])
        self.found.unread += document["unread"]

    def read_image(self) -> None:
        self.read_embedded_image()
        self.found.unread.append("any words in the image")

    def read_embedded_image(self) -> None:
        """The HTML around it has already counted it as an image."""
        self._add_codes(orjson.loads(sandbox.run("image", self.file.data, self.budget)))

    def _markup(self) -> bytes:
        limits.enforce(len(self.file.data), MARKUP_BYTES, "bytes in an attached page")
        return self.file.data

    def _add_page(self, page: str) -> None:
        self._add(read_html(page, self.found, self.budget), is_html=True)

    def _add(self, text: str, is_html: bool = False) -> None:
        room = CHARACTERS - self.budget.attached_characters
        if is_html and len(text) > room:  # indentation must not use up the room
            text = re.sub(r"\s{3,}", lambda gap: "\n\n" if "\n" in gap[0] else " ", text)
        if len(text) > room:
            self.found.unread.append(f"text past the limit of {CHARACTERS:,} characters from attachments")
        if text := text[:room]:
            self.budget.attached_characters += len(text)
            add_text(text, self.found, self.disguises, list(self.found.links) if is_html else None)

    def _add_links(self, urls: list[str]) -> None:
        limits.enforce(len(urls), limits.LINKS, "links")
        self.found.links += filter(None, map(make_link, urls))

    def _add_codes(self, codes: list[str]) -> None:
        for code in codes:
            # A phone opens a bare host name too.
            url = f"http://{code}" if re.fullmatch(r"(?:[\w-]+\.)+[a-zA-Z]{2,}(?:/\S*)?", code) else code
            links = [link] if (link := make_link(url)) else find_links(code)
            self.found.links += (link._replace(kind="qr") for link in links)
