"""The files that a message carries, and the files inside those, read once its body is known."""

import hashlib
import re
from collections import deque
from collections.abc import Callable

from lurelens.errors import LurelensError
from lurelens.mail import limits
from lurelens.mail.files.formats import MESSAGE_NAMES, File, file_format, read_with
from lurelens.mail.files.hazards import hazard_of
from lurelens.mail.files.opened import LOCKED, Inner
from lurelens.mail.limits import Budget
from lurelens.mail.message import Attachment, Content, Message
from lurelens.mail.mime.headers import header_text
from lurelens.mail.mime.tree import Part, parse_mime, part_bytes
from lurelens.mail.text.decoding import decode_base64
from lurelens.mail.unread import Cause, Unread

EMBEDDED_IMAGES = 200  # in the HTML of one mail
WRAPPINGS = 5  # archives and documents inside one another

_ReadParts = Callable[[Part, int], None]

_ANY_TYPE = "application/octet-stream"
_NOT_OPENED = {
    "": (Cause.UNKNOWN_KIND, ""),
    "data": (Cause.PASSED_OVER, ""),
    "encrypted": (Cause.ENCRYPTED, "it is encrypted"),
}
_MIME_ENTITY = re.compile(rb"\s*+(?:[!-9;-~]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?content-type:", re.I)
_MODULES = 40  # full blocks in even the smallest QR code
_BLOCK_ENTITIES = re.compile(r"&(?:#9608|#x2588|block);&")
_EMPTY_CELLS = re.compile(r"</(?i:td>(?:\s*+<td[^<>]*+>(?:&nbsp;|\s)*+</td>){8})")
_IMAGE_IN_HTML = re.compile(r"data:image/(?!svg)[\w.+-]{1,20};base64,([A-Za-z0-9+/\s]{100,})")


class CarriedFiles:
    """Adds to `content`. `parse` reads an attached message."""

    def __init__(
        self,
        content: Content,
        disguises: list[str],
        budget: Budget,
        parse: Callable[[bytes, Budget, int], Message],
    ) -> None:
        self.content = content
        self.disguises = disguises
        self.budget = budget
        self.parse = parse
        self.encrypted: list[Unread] = []
        self._subject = ""
        self._embedded_images = 0
        self._waiting: deque[File] = deque()

    def add(self, name: str, media_type: str, data: bytes, charset: str | None, depth: int) -> None:
        self._list(name, media_type, data)
        label = f"attachment {name}" if name else f"an unnamed {media_type} part"
        self._queue(File(label, file_format(name, media_type, data), data, depth + 1, name, charset), media_type)

    def add_shown(self, name: str, media_type: str, data: bytes, charset: str | None) -> None:
        """Text that is read as the body, but has a name, so that mail programs offer it as a file too."""
        self._list(name, media_type, data)
        format = file_format(name, media_type, data)
        if hazard := hazard_of(name, media_type, data, format):
            self.content.carried.hazards.append(f"attachment {name} {hazard}")
        elif format not in ("text", "data") and "." in name:
            self._waiting.append(File(f"attachment {name}", format, data, 1, name, charset))

    def find_drawn_codes(self, text: str) -> None:
        """A QR code may be drawn with no picture at all, by table cells or block letters."""
        has_blocks = ("█" in text and text.count("█") > _MODULES) or _BLOCK_ENTITIES.search(text)
        if has_blocks or (len(text) > 20 * _MODULES and _EMPTY_CELLS.search(text)):
            self._waiting.append(File("a pattern of squares", "drawing", text.encode(errors="replace"), 0))

    def find_images(self, html: str, label: str) -> None:
        """A QR code may be written into the HTML itself."""
        if "data:image/" not in html:
            return
        for encoded in dict.fromkeys(_IMAGE_IN_HTML.findall(html)):
            self._embedded_images += 1
            if self._embedded_images > EMBEDDED_IMAGES:
                what = f"images inside HTML, past the limit of {EMBEDDED_IMAGES}"
                self.content.unread.append(Unread(what, Cause.PICTURE))
                return
            if file_format("", "", data := decode_base64(encoded.encode())) == "image":
                self._waiting.append(File(label, "image", data, 0, is_shown=True))

    def read_all(self, subject: str, read_parts: _ReadParts) -> None:
        """One that cannot be read is named, and the mail is still judged. A file may hold more parts of the mail."""
        self._subject = subject
        while self._waiting:
            file = self._waiting.popleft()
            try:
                self._read(file, read_parts)
            except LurelensError as error:
                unread = Unread.by_error(file.label, error)
                # A broken picture in a page or a document is not what the mail points at.
                is_broken_picture = (
                    file.is_shown and file.format == "image" and unread.detail.startswith("it is damaged:")
                )
                self._note(file, unread._replace(cause=Cause.PICTURE) if is_broken_picture else unread)

    def _list(self, name: str, media_type: str, data: bytes) -> None:
        self.content.attachments.append(Attachment(name, media_type, hashlib.sha256(data).hexdigest()))

    def _queue(self, file: File, media_type: str = "") -> None:
        if self._note_hazard(file, media_type) and not file.format:
            file = file._replace(format="data")  # its kind is known, and there is nothing to read
        self._waiting.append(file)

    def _note_hazard(self, file: File, media_type: str = "") -> bool:
        if hazard := hazard_of(file.name, media_type, file.data, file.format):
            self.content.carried.hazards.append(f"{file.label} {hazard}")
        return bool(hazard)

    def _read(self, file: File, read_parts: _ReadParts) -> None:
        if file.format == "signature":
            return
        if not file.data or file.format in _NOT_OPENED:
            self._note(file, Unread(file.label, *_NOT_OPENED[file.format if file.data else "data"]))
        elif file.format in ("mail", "msg"):
            self.content.attached.append(self.parse(file.data, self.budget, file.depth))
        elif file.format in ("tnef", "signed"):
            self._unwrap(file, read_parts)
        else:
            limits.enforce(file.wrappings, WRAPPINGS, "archives and documents inside one another")
            if file.format == "mhtml":
                self._read_saved_page(file)
            else:
                self._open(file)

    def _open(self, file: File) -> None:
        from lurelens.mail.files.attachments import read_attachment  # most mail has none

        if file.format == "html":
            self.find_drawn_codes(file.data.decode(errors="replace"))
            self.find_images(file.data.decode("latin-1"), f"an image inside {file.label}")
        bodies = self.content.bodies
        before = len(bodies)
        inner_files = read_attachment(file, self.content, self.disguises, self.budget, self._passwords)
        self.content.characters_in_files += sum(len(body) + 1 for body in bodies[before:])
        for inner in inner_files:
            self._add_inner(inner, file)

    def _add_inner(self, inner: Inner, outer: File) -> None:
        label = outer.label if inner.is_shown else f"{inner.name or 'a file'} in {outer.label}"
        format = file_format(inner.name, "", inner.data)
        file = File(label, format, inner.data, outer.depth + 1, inner.name, None, outer.wrappings + 1, inner.is_shown)
        if inner.problem:
            self._note_hazard(file)
            self._note(file, Unread(label, Cause.LOCKED if inner.problem == LOCKED else Cause.DAMAGED, inner.problem))
            return
        if not inner.is_shown:
            self._list(inner.name, _ANY_TYPE, inner.data)
        self._queue(file)

    def _passwords(self) -> list[str]:
        from lurelens.mail.files.passwords import likely_passwords

        names = [attachment.name.rpartition(".")[0].replace("_", " ") for attachment in self.content.attachments[:10]]
        text = "\n".join((header_text(self._subject), *names, *self.content.bodies))
        return likely_passwords(text.encode(errors="replace").decode())

    def _read_saved_page(self, file: File) -> None:
        """MHTML: a page with its pictures and styles, in the form of a mail."""
        root = parse_mime(file.data.lstrip(), self.budget, file.depth)
        for part in root.walk():
            if not part.children:
                data = part_bytes(part) if root.headers else file.data
                format = file_format("", part.type if root.headers else "text/html", data)
                piece = File(file.label, format, data, file.depth + 1, "", part.charset, file.wrappings + 1, True)
                if not self._note_hazard(piece) and format != "data":
                    self._waiting.append(piece)

    def _unwrap(self, file: File, read_parts: _ReadParts) -> None:
        """winmail.dat and an S/MIME signature hold parts of this very message."""
        limits.enforce(file.depth, limits.NESTING, "levels of nested parts")
        inner = read_with(file.format, file.data, self.budget)
        if file.format == "tnef" or _MIME_ENTITY.match(inner):
            read_parts(parse_mime(inner, self.budget, file.depth), file.depth)
        else:  # a signed document, such as invoice.pdf.p7m
            name = file.name.rpartition(".")[0]
            self._queue(file._replace(format=file_format(name, "", inner), data=inner, depth=file.depth + 1, name=name))

    def _note(self, file: File, unread: Unread) -> None:
        self.content.unread.append(unread)
        if unread.cause is Cause.ENCRYPTED:
            self.encrypted.append(unread)
        elif file.format in ("mail", "msg") or file.name.lower().endswith(MESSAGE_NAMES):
            self.content.unread_messages.append(str(unread))
