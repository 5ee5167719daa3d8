"""PST and OST mailboxes, through libpst's `readpst` program. The Python libraries cannot open an attached message."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.private_files import scratch_folder

SECONDS = 20  # and one more for each megabyte

# One file per mail; deleted items too; UTF-8; no contacts or appointments; in one process; a short log.
_OPTIONS = ("-e", "-D", "-8", "-te", "-j0", "-q", "-L3")
# What readpst writes for a sender with no Internet address, which would look like a forged one.
_NO_ADDRESS = re.compile(rb'^(From: )"([^\n]*)" <(?:MAILER-DAEMON|/O=[^\n>]*)>', re.M | re.I)
_INNER_ENVELOPE = re.compile(rb'(message/rfc822\n\n)>From "[^\n]*\n')  # an mbox line, even in an attached message
# readpst passes over a damaged item and reports success; only its log tells.
_LOST_ITEM = re.compile(
    rb"\) (?:ERROR item's desc record|pst_parse_block\(\) returned an error|ERROR error processing \w+ attachment)"
)


def read_pst(stream: IO[bytes], source: str) -> Iterator[Item]:
    """Each mail, folder by folder. They are unpacked into a private temporary folder, and removed as they are read."""
    program = shutil.which("readpst")
    if not program:
        raise UnreadableError("a PST file needs the readpst program: apt install pst-utils, or brew install libpst")
    with scratch_folder() as (scratch, holder):
        mailbox = _as_file(stream, scratch)
        unpacked = scratch / "mail"
        unpacked.mkdir()
        failure = _unpack(program, mailbox, unpacked, holder)
        files = sorted(
            (file for file in unpacked.rglob("*.eml") if file.is_file()),
            key=lambda file: (file.parent.parts, len(file.name), file.name),
        )
        for number, file in enumerate(files, 1):
            with file.open("rb") as mail:
                raw = mail.read(min(file.stat().st_size, 2 * limits.MESSAGE_BYTES))  # if cut, still too long to parse
            file.unlink()
            yield Item(f"{source}#{number}", _NO_ADDRESS.sub(rb"\1\2", _INNER_ENVELOPE.sub(rb"\1", raw)))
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


def _unpack(program: str, mailbox: Path, folder: Path, holder: int) -> str:
    """Why some mail may be missing, if it may."""
    size = mailbox.stat().st_size
    seconds = SECONDS + size // 1_000_000
    log = folder.with_name("log")
    command = [program, *_OPTIONS, "-d", str(log), "-o", str(folder), str(mailbox)]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            pass_fds=[holder] if os.name == "posix" else [],
        )
    except subprocess.TimeoutExpired:
        return f"over the limit of {seconds:,} seconds to unpack a PST file of this size"
    if done.returncode:
        last_line = (done.stderr or done.stdout).decode(errors="replace").strip().rpartition("\n")[2]
        return f"the PST file cannot be read to its end: {last_line[:200] or 'readpst crashed'}"
    with log.open("rb") as lines:
        lost = sum(1 for line in lines if _LOST_ITEM.search(line))
    log.unlink()
    if lost:
        return f"the PST file is damaged: {lost:,} of its items or attachments cannot be read"
    return "the PST file is cut short, so mail may be missing" if size < _declared_size(mailbox) else ""


def _declared_size(mailbox: Path) -> int:
    with mailbox.open("rb") as stream:
        header = stream.read(192)
    is_ansi = header[10:11] < b"\x15"
    return int.from_bytes(header[168:172] if is_ansi else header[184:192], "little")
