"""Paths to a stream of messages."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator

from lurelens.mail.sources import kinds
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.reader import Note, read_stream
from lurelens.mail.sources.streams import CHUNK_BYTES
from lurelens.progress import tell

STDIN = "-"

AnyPath = str | os.PathLike[str]


def read_paths(paths: Iterable[AnyPath]) -> Iterator[Item]:
    """Every message under `paths`, in order. What cannot be read becomes an item with an error."""
    for path in paths:
        for file in list_files(os.fspath(path), tell):
            yield from read_file(file)


def list_files(path: str, note: Note | None = None) -> Iterator[str]:
    """The path itself, or the files below it by name. `note` is told of all that is left out."""
    if path != STDIN and os.path.isdir(path):
        yield from _walk(path, note, ())
    elif not (kinds.is_index(path) and os.path.isfile(path)) or _holds_mail(path):
        yield path
    elif note:  # as in `scan Mail/*`
        note(f"skipped {path} (index)")


def _walk(folder: str, note: Note | None, ancestors: tuple[str, ...]) -> Iterator[str]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors:  # a link back to a folder above
        return
    try:
        children = list_children(folder, note)
    except OSError:
        yield folder  # opening it names the cause
        return
    for child in children:
        yield from _walk(child, note, (*ancestors, real_path)) if os.path.isdir(child) else [child]


def list_children(folder: str, note: Note | None = None) -> list[str]:
    """The files and folders in it that may hold mail."""
    names = sorted(os.listdir(folder))
    is_maildir = _is_maildir(folder)
    reasons = {name: _why_skipped(os.path.join(folder, name), name, is_maildir) for name in names}
    if note and (skipped := [f"{name} ({reason})" for name, reason in reasons.items() if reason]):
        note(f"{folder}: skipped {', '.join(skipped)}")
    return [os.path.join(folder, name) for name, reason in reasons.items() if not reason]


def _why_skipped(path: str, name: str, in_maildir: bool) -> str:
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            if in_maildir and name == "tmp":
                return "mail still being delivered" if os.listdir(path) else ""
            if name.endswith(".mozmsgs"):  # Thunderbird's copies for desktop search
                return "index"
            # Maildir++ and KMail keep their subfolders under dotted names.
            is_mail_folder = in_maildir or name.endswith(".directory") or _is_maildir(path)
            return "hidden" if name[0] == "." and not is_mail_folder else ""
    except OSError:
        return ""  # opening it names the cause
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    reason = kinds.why_no_mail(name, status.st_size)
    return "" if reason and _holds_mail(path) else reason


def _is_maildir(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, "cur")) and os.path.isdir(os.path.join(folder, "new"))


def _holds_mail(path: str) -> bool:
    try:
        with open(path, "rb") as stream:
            return kinds.holds_mail(path, stream.read(CHUNK_BYTES))
    except OSError:
        return False


def read_file(path: str, directory: str = "") -> Iterator[Item]:
    """The messages of one file, or of the IMAP folder that `path` is the URL of."""
    if path[:8].lower().startswith(("imaps://", "imap://")):
        from lurelens.mail.imap import read_folder

        yield from read_folder(path)
        return
    source = os.fsencode(path).decode(errors="replace")
    try:
        target = sys.stdin.fileno() if path == STDIN else os.path.join(directory, path)
        with open(target, "rb", closefd=path != STDIN) as stream:
            yield from read_stream(stream, source, tell)
    except OSError as error:
        yield Item(source, error=f"cannot be read: {error.strerror or error}")
