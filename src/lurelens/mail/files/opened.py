"""What a reader in the sandbox found in a file, and how that travels back."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import orjson

from lurelens.mail import limits
from lurelens.mail.unread import Cause

CHARACTERS = 200_000  # of text, from all the attachments of one mail
PICTURE_CHARACTERS = 5_000  # of the words in one picture
INNER_FILES = 1_000  # in all the archives and documents of one mail
UNPACKED_BYTES = 50_000_000  # of those files
LOCKED = "it is locked with a password"


class Inner(NamedTuple):
    """A file inside another."""

    name: str
    data: bytes = b""  # only its start, or nothing, if there is a `problem`
    problem: str = ""
    is_shown: bool = False  # it is a picture in a document


@dataclass
class Opened:
    text: str = ""
    urls: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)  # the text of each QR code
    hazards: list[str] = field(default_factory=list)  # words that follow the file's name, such as "has macros"
    left_out: dict[str, Cause] = field(default_factory=dict)
    pictures: list[tuple[int, int, int | None]] = field(default_factory=list)  # width, height and page
    files: list[Inner] = field(default_factory=list)
    room: int = UNPACKED_BYTES  # left for files
    was_unlocked: bool = False
    needs_aes: bool = False

    def add_text(self, text: str) -> None:
        """One character more than is wanted shows that there was more."""
        self.text += text[: CHARACTERS + 1 - len(self.text)]

    def add_file(self, inner: Inner) -> None:
        self.files.append(inner)
        self.room -= len(inner.data)
        limits.enforce(len(self.files), INNER_FILES, "files inside attachments")
        limits.enforce(UNPACKED_BYTES - self.room, UNPACKED_BYTES, "bytes unpacked from attachments")

    def leave_out(self, cause: Cause, what: str) -> None:
        self.left_out[what] = cause

    def to_bytes(self) -> bytes:
        """A line of JSON, then the bytes of the files."""
        files = [(_valid(name), len(data), problem, is_shown) for name, data, problem, is_shown in self.files]
        fields = vars(self) | {"text": _valid(self.text), "urls": list(dict.fromkeys(self.urls)), "files": files}
        return b"".join((orjson.dumps(fields), b"\n", *(inner.data for inner in self.files)))

    @classmethod
    def from_bytes(cls, reply: bytes) -> Self:
        start = reply.index(b"\n") + 1
        fields = orjson.loads(reply[:start])
        files = []
        for name, size, problem, is_shown in fields["files"]:
            files.append(Inner(name, reply[start : start + size], problem, is_shown))
            start += size
        left_out = {what: Cause(cause) for what, cause in fields["left_out"].items()}
        return cls(**fields | {"files": files, "left_out": left_out})


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
