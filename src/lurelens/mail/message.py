"""A message as its recipient sees it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lurelens.mail.limits import Budget
from lurelens.mail.mime.headers import header_text
from lurelens.mail.unread import Unread


@dataclass(frozen=True, slots=True)
class Attachment:
    """`name` is the sender's own text: never use it as a path."""

    name: str
    type: str
    sha256: str


class Link(NamedTuple):
    url: str  # unwrapped
    host: str  # lower-case ASCII; empty when the URL does not lead to the web
    text: str  # what the reader clicks on; empty for a bare URL
    kind: str = "link"  # or "form" for where a form is sent, or "qr" for a QR code


class Picture(NamedTuple):
    """A picture that the mail carries, kept in case its words are wanted."""

    label: str
    data: bytes
    budget: Budget  # for reading it, shared by a mail and those attached to it
    width: int
    height: int
    page: int | None = None  # `data` is then a PDF


@dataclass(slots=True)
class Carried:
    """What the files of a message turned out to be. Its views share this."""

    hazards: list[str] = field(default_factory=list)  # each says, in words, what a file could do
    pages: list[str] = field(default_factory=list)  # the labels of attached web pages
    unlocked: list[str] = field(default_factory=list)  # of archives that a password in the mail opened
    pictures: list[Picture] = field(default_factory=list)

    def add(self, other: "Carried") -> None:
        self.hazards += other.hazards
        self.pages += other.pages
        self.unlocked += other.unlocked
        self.pictures += other.pictures


@dataclass(slots=True)
class Content:
    """What is gathered from a message's parts."""

    bodies: list[str] = field(default_factory=list)  # visible text, one line per block
    links: list[Link] = field(default_factory=list)
    contacts: list[Link] = field(default_factory=list)  # mailto:, tel: and sms: links
    # Of a plain twin, when the HTML's links all pass through a click counter. They may deny trust, never earn it.
    twin_links: list[Link] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    attached: list["Message"] = field(default_factory=list)  # whole messages; their text is never mixed in
    carried: Carried = field(default_factory=Carried)
    characters_in_files: int = 0  # this much of the end of the message's text is from its attachments
    characters_in_pictures: int = 0  # and this much of that from pictures
    unread: list[Unread] = field(default_factory=list)
    unread_messages: list[str] = field(default_factory=list)  # those of `unread` that are attached messages
    hidden_characters: int = 0
    cut_words: int = 0  # words with hidden text or empty tags inside them
    images: int = 0
    form_fields: list[str] = field(default_factory=list)  # the type of each input of an HTML form
    variants: list["Variant"] = field(default_factory=list)  # emptied when the message's views are chosen from them

    def add(self, other: "Content") -> None:
        """Take in the links, fields and counts of a page."""
        self.links += other.links
        self.contacts += other.contacts
        self.form_fields += other.form_fields
        self.hidden_characters += other.hidden_characters
        self.cut_words += other.cut_words
        self.images += other.images


class Variant(NamedTuple):
    """Something that a mail program might show and the best guess does not."""

    where: str
    text: str
    content: Content  # the links and fields that go with the text
    is_html: bool = False  # the text is from HTML, so its lines are not wrapped
    is_whole: bool = False  # it is shown in place of the whole body


@dataclass(slots=True)
class Message:
    headers: dict[str, list[str]]  # lower-case name to values, topmost first; encoded words are not yet decoded
    subject: str
    sender: str
    text: str  # the subject, then the visible body
    spans: list[tuple[int, int]]  # each sentence's place in `text`
    plain_sentences: list[str]  # the same sentences with disguises undone: what models read
    disguises: list[str]  # the kinds that were undone, in words
    content: Content
    # What some client might show instead, each as a message of its own. One that says nothing new is left out.
    views: list["Message"] = field(default_factory=list)
    where: str = ""  # of a view: where its text is, in words that follow "in", such as "the plain-text alternative"

    def header(self, name: str) -> str:
        values = self.headers.get(name)
        return values[0] if values else ""

    def header_text(self, name: str) -> str:
        """The topmost header of this name, as a mail client shows it."""
        return header_text(self.header(name))
