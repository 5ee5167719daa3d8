"""Documents that are a ZIP of XML parts: .docx, .xlsx, .pptx and OpenDocument."""

import re
import zipfile
from xml.parsers import expat

from lurelens.errors import LockedError, UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.formats import file_format
from lurelens.mail.files.office.fields import read_fields
from lurelens.mail.files.opened import LOCKED, Inner, Opened
from lurelens.mail.unread import Cause

XML_BYTES = 12_000_000  # of one document, its sheets aside
SHEET_BYTES = 3_000_000  # of all the sheets and cell texts of a workbook, which are mostly numbers
PICTURES = 20

_CELLS = re.compile(r"xl/(?:worksheets/[^/]+|sharedstrings)\.xml")
_NO_WORDS = re.compile(
    r"docprops/|customxml/|meta-inf/|.*/(?:theme|slidelayouts|slidemasters|notesmasters|glossary|pivotcache|charts)/"
    r"|(?:.*/)?(?:styles\w*|settings|meta|numbering|fonttable|calcchain)\.xml"
)
_MACROS = re.compile(r"(?:^|/)vbaproject[^/]*\.bin|^xl/macrosheets/|^(?:basic|scripts)/.*/(?!script-l)[^/]+$")
_EMBEDDED = re.compile(r"/embeddings/|^object \d+$|\.(?:mht|mhtml|html?|rtf|docx)$")
_REMOTE = re.compile(r"(?:mhtml:)?(?:https?://|(?:file:/*)?\\\\)[^/\\]+\.|ms-\w+:|script:", re.I)
_FETCHED_ON_OPENING = ("attachedTemplate", "oleObject", "frame", "subDocument")
_PLAIN_DOCUMENT = re.compile(r"[^?#!]*\.(?:dotx|docx|xlsx?|pptx)(?:[?!]|$)", re.I)  # honest templates and linked charts
_BLOCKS = frozenset(("p", "h", "si", "is", "comment"))
_GAPS = frozenset(("tab", "br", "s", "line-break"))


def read_package(archive: zipfile.ZipFile) -> Opened:
    opened = Opened()
    xml_bytes, sheet_room, pictures = 0, SHEET_BYTES, 0
    for member in sorted(archive.infolist(), key=_reading_order):
        name = member.filename.lower()
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("it is packed by a method that is not read")
        if name == "meta-inf/manifest.xml" and b"encryption-data" in _start(archive, member, 100_000):
            raise LockedError(LOCKED)
        if _MACROS.search(name):
            opened.hazards.append("has macros")
        elif _CELLS.fullmatch(name):
            xml = _start(archive, member, sheet_room)
            sheet_room -= len(xml)
            _Part(opened).read(xml)
            if len(xml) < member.file_size:
                opened.leave_out(Cause.PASSED_OVER, "the later rows of its sheets")
        elif name.endswith((".xml", ".rels")):
            if not _NO_WORDS.match(name):
                xml_bytes += member.file_size
                limits.enforce(xml_bytes, XML_BYTES, "bytes of XML in a document")
                _Part(opened, is_open_document=name.endswith("content.xml")).read(archive.read(member))
        elif _EMBEDDED.search(name):
            opened.add_file(Inner(member.filename, _start(archive, member, opened.room + 1)))
        elif "thumbnail" not in name and file_format("", "", _start(archive, member, 16)) == "image":
            if (pictures := pictures + 1) <= PICTURES:
                opened.add_file(Inner(member.filename, _start(archive, member, opened.room + 1), is_shown=True))
            else:
                opened.leave_out(Cause.PICTURE, f"its pictures after the first {PICTURES}")
    return opened


def _reading_order(member: zipfile.ZipInfo) -> tuple[bool, str]:
    """The list of an OpenDocument file's parts comes first, and slide 2 before slide 10."""
    name = member.filename
    return not name.startswith("META-INF/"), re.sub(r"\d+", lambda number: number[0].zfill(6), name)


def _start(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    with archive.open(member) as stream:
        return stream.read(size)


class _Part:
    """Goes by the local names of elements, which the three programs share."""

    def __init__(self, opened: Opened, is_open_document: bool = False) -> None:
        self.opened = opened
        self.is_open_document = is_open_document
        self.words: list[str] = []
        self.instructions: list[str] = []
        self.into: list[str] | None = None

    def read(self, xml: bytes) -> None:
        """`xml` may be cut short."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._add, _refuse_entities
        parser.Parse(xml)
        self.opened.add_text("".join(self.words))
        read_fields("".join(self.instructions), self.opened)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "t" or (self.is_open_document and tag in _BLOCKS):
            self.into = self.words
        elif tag in ("instrText", "f"):
            self.into = self.instructions
        elif tag in _GAPS:
            self.words.append(" ")
        elif tag in ("fldChar", "fldSimple"):
            self.instructions += ("\n", attributes.get("w:instr", ""))
        elif tag == "ddeLink":
            self.opened.hazards.append("has a field that starts a program")
        elif tag == "a" and "xlink:href" in attributes:
            self.opened.urls.append(attributes["xlink:href"])
        elif tag in ("Default", "Override") and attributes.get("ContentType", "").endswith(".vbaProject"):
            self.opened.hazards.append("has macros")
        elif tag == "Relationship" and attributes.get("TargetMode") == "External":
            self._add_target(attributes.get("Type", "").rpartition("/")[2], attributes.get("Target", ""))

    def _add_target(self, kind: str, target: str) -> None:
        if kind == "hyperlink" and not target.lower().startswith(("file:", "\\\\")):  # the author's own folders
            self.opened.urls.append(target)
        elif kind in _FETCHED_ON_OPENING and _REMOTE.match(target) and not _PLAIN_DOCUMENT.match(target):
            self.opened.hazards.append("fetches a template or an object from a server when it is opened")
            self.opened.urls.append(target)

    def _end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag in _BLOCKS and self.words and self.words[-1] != "\n\n":
            self.words.append("\n\n")
        if tag in _BLOCKS or not self.is_open_document:
            self.into = None

    def _add(self, text: str) -> None:
        if self.into is not None:
            self.into.append(text)


def _refuse_entities(*_: object) -> None:
    raise UnreadableError("it is damaged: it declares XML entities")
