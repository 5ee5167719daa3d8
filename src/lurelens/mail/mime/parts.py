"""Walking a message's parts: first the body, then the files that it carries."""

import hashlib
import re
from collections import deque
from collections.abc import Callable
from email.message import Message as Part

from lurelens.errors import LurelensError
from lurelens.mail import limits
from lurelens.mail.files.formats import OUTLOOK_SIGNATURES, File, file_format, read_with
from lurelens.mail.limits import Budget
from lurelens.mail.message import Attachment, Content, Message
from lurelens.mail.mime.headers import file_name, header_text
from lurelens.mail.mime.tree import parse_mime, part_bytes
from lurelens.mail.text.body import add_text, guess_type
from lurelens.mail.text.decoding import decode_base64, decode_text
from lurelens.mail.text.html import read_html

EMBEDDED_IMAGES = 200  # in the HTML of one mail

_SHOWN_AS_TEXT = ("text/plain", "text/html", "text/enriched", "text/richtext")
_MACHINE_READABLE = ("message/delivery-status", "message/disposition-notification", "text/rfc822-headers")
_MESSAGE_NAMES = (".eml", ".msg")
_MIME_ENTITY = re.compile(rb"\s*(?:[!-9;-~]+:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?content-type:", re.I)
_IMAGE_IN_HTML = re.compile(r"data:image/(?!svg)[\w.+-]{1,20};base64,([A-Za-z0-9+/\s]{100,})")


class PartReader:
    """Gathers the `Content` of one message. `parse` reads a message attached to it."""

    def __init__(self, budget: Budget, parse: Callable[[bytes, Budget, int], Message]) -> None:
        self.budget = budget
        self.parse = parse
        self.content = Content()
        self.disguises: list[str] = []
        self.encrypted: list[str] = []
        self._characters = 0
        self._embedded_images = 0
        self._files: deque[File] = deque()

    def read_message(self, root: Part, depth: int) -> None:
        self._read(root, depth)
        self.read_files()

    def add_body(self, text: str, media_type: str) -> None:
        is_html = media_type == "text/html"
        if is_html:
            self._find_images(text, "an image inside the HTML")
            text = read_html(text, self.content)
        self._characters += len(text)
        limits.enforce(self._characters, limits.TEXT_CHARACTERS, "characters of text")
        add_text(text, is_html, self.content, self.disguises)

    def read_files(self) -> None:
        """One that cannot be read is named, and the mail is still judged."""
        while self._files:
            file = self._files.popleft()
            try:
                self._read_file(file)
            except LurelensError as error:
                self._note_unread(file, str(error))

    def _read(self, part: Part, depth: int) -> None:
        media_type = part.get_content_type()
        if part.is_multipart():
            children: list[Part] = part.get_payload()  # type: ignore[assignment]
            if media_type == "multipart/alternative":
                self._read_alternatives(children, depth + 1)
            else:
                for child in children:
                    self._read(child, depth + 1)
            return
        data = part_bytes(part)
        # A multipart whose boundary never comes is shown as it is.
        is_text = media_type in _SHOWN_AS_TEXT or media_type.startswith("multipart/")
        has_name = not is_text or "name" in f"{part['content-type']}{part['content-disposition']}".lower()
        name = file_name(part) if has_name else ""
        is_message = name.lower().endswith(_MESSAGE_NAMES) or data.startswith(OUTLOOK_SIGNATURES)
        if media_type in _MACHINE_READABLE and not is_message and (not name or name.lower().endswith(".txt")):
            return
        if is_text and not is_message and part.get_content_disposition() != "attachment":
            text = decode_text(data, part.get_content_charset())
            self.add_body(text, media_type if media_type in _SHOWN_AS_TEXT else guess_type(text))
            return
        media_type = header_text(media_type)
        self.content.attachments.append(Attachment(name, media_type, hashlib.sha256(data).hexdigest()))
        label = f"attachment {name}" if name else f"an unnamed {media_type} part"
        self._files.append(
            File(label, file_format(name, media_type, data), data, depth + 1, name, part.get_content_charset())
        )

    def _read_alternatives(self, parts: list[Part], depth: int) -> None:
        """Clients show the richest form. If that has no words, the plain one is all there is to read."""
        rank = {"text/html": 2, "text/plain": 0}
        bodies = [part for part in parts if part.get_content_type() in rank or part.is_multipart()]
        before = len(self.content.bodies)
        for part in sorted(bodies, key=lambda part: -rank.get(part.get_content_type(), 2)):
            self._read(part, depth)
            if len(self.content.bodies) > before:
                break
        for part in parts:
            if part not in bodies:
                self._read(part, depth)

    def _find_images(self, html: str, label: str) -> None:
        """A QR code may be written into the HTML itself."""
        if "data:image/" not in html:
            return
        for encoded in dict.fromkeys(_IMAGE_IN_HTML.findall(html)):
            self._embedded_images += 1
            if self._embedded_images > EMBEDDED_IMAGES:
                self.content.unread.append(f"images inside HTML, past the limit of {EMBEDDED_IMAGES}")
                return
            if file_format("", "", data := decode_base64(encoded.encode())) == "image":
                self._files.append(File(label, "embedded image", data, 0))

    def _read_file(self, file: File) -> None:
        if file.format == "signature":
            return
        if not file.data or file.format in ("", "encrypted"):
            self._note_unread(file, "it is encrypted" if file.format == "encrypted" else "")
        elif file.format in ("mail", "msg"):
            self.content.attached.append(self.parse(file.data, self.budget, file.depth))
        elif file.format in ("tnef", "signed"):
            self._unwrap(file)
        else:
            from lurelens.mail.files.attachments import read_attachment  # most mail has none

            if file.format == "html":
                self._find_images(file.data.decode("latin-1"), f"an image inside {file.label}")
            if left_out := read_attachment(file, self.content, self.disguises, self.budget):
                self._note_unread(file, left_out)

    def _unwrap(self, file: File) -> None:
        """winmail.dat and an S/MIME signature hold parts of this very message."""
        limits.enforce(file.depth, limits.NESTING, "levels of nested parts")
        inner = read_with(file.format, file.data, self.budget)
        if file.format == "tnef" or _MIME_ENTITY.match(inner):
            self._read(parse_mime(inner, self.budget, file.depth), file.depth)
        else:  # a signed document, such as invoice.pdf.p7m
            name = file.name.rpartition(".")[0]
            self._files.append(File(file.label, file_format(name, "", inner), inner, file.depth + 1, name))

    def _note_unread(self, file: File, reason: str) -> None:
        note = f"{file.label} ({reason})" if reason else file.label
        self.content.unread.append(note)
        if file.format == "encrypted":
            self.encrypted.append(note)
        elif file.format in ("mail", "msg") or file.name.lower().endswith(_MESSAGE_NAMES):
            self.content.unread_messages.append(note)
