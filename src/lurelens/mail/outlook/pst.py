"""PST and OST mailboxes, through libpst's `readpst` program. The Python libraries cannot open an attached message."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.item import Item

SECONDS = 20  # and one more for each megabyte

# One file per mail; deleted items too; UTF-8; no contacts or appointments; in one process.
_OPTIONS = ("-e", "-D", "-8", "-te", "-j0", "-q")
# What readpst writes for a sender with no Internet address, which would look like a forged one.
_NO_ADDRESS = re.compile(rb'^(From: )"([^\n]*)" <MAILER-DAEMON>', re.M)


def read_pst(stream: IO[bytes], source: str) -> Iterator[Item]:
    """Each mail, folder by folder. They are unpacked into a private temporary folder, and removed as they are read."""
    program = shutil.which("readpst")
    if not program:
        raise UnreadableError("a PST file needs the readpst program: apt install pst-utils, or brew install libpst")
    with tempfile.TemporaryDirectory(prefix="lurelens-") as scratch:
        mailbox = _as_file(stream, Path(scratch))
        unpacked = Path(scratch, "mail")
        unpacked.mkdir()
        failure = _unpack(program, mailbox, unpacked)
        files = sorted(
            (file for file in Path(scratch).rglob("*.eml") if file.is_file()),
            key=lambda file: (file.parent.parts, len(file.name), file.name),
        )
        for number, file in enumerate(files, 1):
            with file.open("rb") as mail:
                raw = mail.read(
                    min(file.stat().st_size, limits.MESSAGE_BYTES + 1)
                )  # the parser refuses one that is cut
            file.unlink()
            yield Item(f"{source}#{number}", _NO_ADDRESS.sub(rb"\1\2", raw))
    if failure:
        raise UnreadableError(failure)


def _as_file(stream: IO[bytes], scratch: Path) -> Path:
    """readpst needs to seek, which a pipe or gzip stream cannot."""
    name = getattr(stream, "name", None)
    if isinstance(name, str) and os.path.isfile(name):
        return Path(name).absolute()
    copy = scratch / "mailbox.pst"
    with copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    return copy


def _unpack(program: str, mailbox: Path, folder: Path) -> str:
    """Why some mail may be missing, if it may."""
    size = mailbox.stat().st_size
    seconds = SECONDS + size // 1_000_000
    try:
        done = subprocess.run(
            [program, *_OPTIONS, "-o", folder, mailbox], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return f"over the limit of {seconds:,} seconds to unpack a PST file of this size"
    if done.returncode:
        last_line = (done.stderr or done.stdout).decode(errors="replace").strip().rpartition("\n")[2]
        return f"the PST file cannot be read to its end: {last_line[:200] or 'readpst crashed'}"
    if size < _declared_size(mailbox):  # readpst passes over what it cannot find
        return "the PST file is cut short, so mail may be missing"
    return ""


def _declared_size(mailbox: Path) -> int:
    with mailbox.open("rb") as stream:
        header = stream.read(192)
    is_ansi = header[10:11] < b"\x15"
    return int.from_bytes(header[168:172] if is_ansi else header[184:192], "little")
