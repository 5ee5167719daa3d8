"""The text, links, QR codes and inner files of one attached file."""

import re
import time
from collections.abc import Callable

import orjson

from lurelens.errors import LurelensError, UnreadableError
from lurelens.mail import limits
from lurelens.mail.files import pages, sandbox
from lurelens.mail.files.calendar import read_calendar
from lurelens.mail.files.formats import File
from lurelens.mail.files.opened import CHARACTERS, INNER_FILES, LOCKED, UNPACKED_BYTES, Inner, Opened
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Picture, Variant
from lurelens.mail.text.body import add_text
from lurelens.mail.text.charsets import OTHER_CHARSET, meta_charset, readings
from lurelens.mail.text.html import read_html
from lurelens.mail.text.links import find_links, make_link
from lurelens.mail.unread import Cause, Unread

MARKUP_BYTES = 20_000_000  # one HTML, calendar or RTF file

_ARCHIVES = ("zip", "rar", "sevenzip", "tar", "gzip", "bzip2", "xz")
_RTF_PACKAGE = re.compile(rb"\\objclass\s{1,9}Package|\\objupdate")


def read_attachment(
    file: File, content: Content, disguises: list[str], budget: Budget, passwords: Callable[[], list[str]]
) -> list[Inner]:
    """Add to `content` what can be read of `file`. Returns the files inside it."""
    sandbox.check_time(budget)
    started = time.thread_time()
    reader = _Reader(file, budget, disguises)
    try:
        if file.format in _ARCHIVES:
            reader.read_archive(passwords)
        else:
            getattr(reader, f"read_{file.format}")()
        limits.enforce(len(content.links) + len(reader.found.links), limits.LINKS, "links")
        _merge(reader.found, content)
        content.variants += (one._replace(where=f"{file.label} ({one.where})") for one in reader.found.variants)
    finally:
        budget.seconds += time.thread_time() - started
    return reader.inner


def _merge(found: Content, content: Content) -> None:
    """Text that repeats the mail's own, as an invitation's does, is kept once. Pages hide menus, so that is let be."""
    if found.bodies:
        seen = {line for body in content.bodies for line in body.split("\n")}
        lines = [line for body in found.bodies for line in body.split("\n") if line not in seen]
        content.bodies += ["\n".join(lines)] if lines else []
    found.hidden_characters = found.cut_words = 0
    content.add(found)
    content.unread += dict.fromkeys(found.unread)
    content.carried.add(found.carried)


class _Reader:
    """Has a method for each format. What it finds is kept apart, so that a failure leaves nothing half added."""

    def __init__(self, file: File, budget: Budget, disguises: list[str]) -> None:
        self.file = file
        self.budget = budget
        self.disguises = disguises
        self.found = Content()
        self.inner: list[Inner] = []

    def read_text(self) -> None:
        text, *others = readings(self.file.data[: 4 * CHARACTERS + 8], self.file.charset)
        if "\0" in text:
            raise UnreadableError("it is binary")
        self._add(text)
        self.found.variants += (Variant(OTHER_CHARSET, other, Content()) for other in others)

    def read_html(self) -> None:
        page, *others = readings(self._markup(), meta_charset(self.file.data) or self.file.charset)
        text = self._add_page(page)
        for other in others:
            own = Content()
            self.found.variants.append(Variant(OTHER_CHARSET, read_html(other, own, self.budget), own, is_html=True))
        self._add_links(pages.redirects(page))
        if hazard := pages.page_hazard(page, text, self.found.form_fields):
            self._add_hazard(hazard)
        elif self.found.bodies or self.found.links or self.found.images:  # Apple Mail leaves blank pages between files
            self.found.carried.pages.append(self.file.label)
        if pages.has_script(page):
            self._leave_out(Cause.PASSED_OVER, "whatever its scripts would show")
        elif not self.found.bodies:
            self._leave_out(Cause.PICTURE if self.found.images else Cause.PASSED_OVER, "it shows no text")

    def read_calendar(self) -> None:
        event = read_calendar(self._markup(), self.file.charset)
        for text in event.texts:
            self._add(text)
        if event.pages:
            self._add_page("<p>".join(event.pages))
        self._add_links(event.urls)
        if event.has_files:
            self._leave_out(Cause.UNKNOWN_KIND, "the files inside it")

    def read_rtf(self) -> None:
        self._add_page(sandbox.run("rtf", self._markup(), self.budget).decode())
        if _RTF_PACKAGE.search(self.file.data):
            self._add_hazard("has a file or an object inside it that opens at a click or by itself")
        if b"\\obj" in self.file.data or not self.found.bodies:
            cause = Cause.UNKNOWN_KIND if b"\\objdata" in self.file.data else Cause.PICTURE
            self._leave_out(cause, "its pictures and embedded objects")

    def read_pdf(self) -> None:
        self._take(self._open("pdf"))

    def read_compound(self) -> None:
        self._take(self._open("compound"))

    def read_drawing(self) -> None:
        self._take(self._open("drawing"))

    def read_image(self) -> None:
        self._take(self._open("image"))
        if not self.file.is_shown:
            self._leave_out(Cause.PICTURE, "any words in the image")

    def read_archive(self, passwords: Callable[[], list[str]]) -> None:
        """Most are not locked, so the mail is searched for passwords only when one proves to be."""
        opened = self._open(self.file.format, passwords() if self.file.format == "sevenzip" else [])
        if self.file.format == "zip" and any(inner.problem == LOCKED for inner in opened.files):
            try:
                opened = self._open("aes zip" if opened.needs_aes else "zip", passwords())
            except LurelensError as error:  # the names are known all the same
                self.found.unread.append(Unread.by_error(self.file.label, error))
        self._take(opened)

    def _open(self, reader: str, passwords: list[str] | None = None) -> Opened:
        if passwords is not None:
            self._count([])  # a mail that is past a limit unpacks nothing more
        name = self.file.name.encode(errors="replace").decode()
        order = b"" if passwords is None else orjson.dumps([name, passwords]) + b"\n"
        return Opened.from_bytes(sandbox.run(reader, order + self.file.data, self.budget))

    def _count(self, files: list[Inner]) -> None:
        self.budget.spend("files inside attachments", len(files), INNER_FILES)
        self.budget.spend("bytes unpacked from attachments", sum(len(file.data) for file in files), UNPACKED_BYTES)

    def _take(self, opened: Opened) -> None:
        if opened.files:
            self._count(opened.files)
        self.inner = opened.files
        self._add(opened.text)
        self._add_links(opened.urls)
        self._add_codes(list(dict.fromkeys(opened.codes)))
        for hazard in dict.fromkeys(opened.hazards):
            self._add_hazard(hazard)
        for what, cause in opened.left_out.items():
            self._leave_out(cause, what)
        if not self.found.bodies and any(inner.is_shown for inner in opened.files):
            self._leave_out(Cause.PICTURE, "any words in its pictures")
        self.found.carried.pictures += (
            Picture(self.file.label, self.file.data, self.budget.for_picture_words, *size) for size in opened.pictures
        )
        self.found.carried.unlocked += [self.file.label] if opened.was_unlocked else []

    def _add_hazard(self, hazard: str) -> None:
        self.found.carried.hazards.append(f"{self.file.label} {hazard}")

    def _leave_out(self, cause: Cause, what: str) -> None:
        self.found.unread.append(Unread(self.file.label, cause, what))

    def _markup(self) -> bytes:
        limits.enforce(len(self.file.data), MARKUP_BYTES, "bytes in an attached page")
        return self.file.data

    def _add_page(self, page: str) -> str:
        text = read_html(page, self.found, self.budget)
        self._add(text, is_html=True)
        return text

    def _add(self, text: str, is_html: bool = False) -> None:
        room = CHARACTERS - self.budget.attached_characters
        if is_html and len(text) > room:  # indentation must not use up the room
            text = re.sub(r"\s{3,}", lambda gap: "\n\n" if "\n" in gap[0] else " ", text)
        if len(text) > room:
            self._leave_out(Cause.PASSED_OVER, f"text past the limit of {CHARACTERS:,} characters from attachments")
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
