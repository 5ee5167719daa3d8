"""The sandbox's child process. It imports little, since each start pays for that.

A reader is a function from bytes to bytes.
"""

import importlib
import os
import signal
import struct
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from lurelens.errors import LockedError, UnreadableError

MEMORY_BYTES = 1_000_000_000


class Reader(NamedTuple):
    function: str
    extra: str = ""
    libraries: tuple[str, ...] = ()
    is_heavy: bool = False  # it keeps models in memory, so it has children of its own, with more time and room


READERS = {
    "msg": Reader("outlook.msg.to_mime", "outlook", ("olefile", "compressed_rtf")),
    "tnef": Reader("outlook.tnef.to_mime", "outlook", ("compressed_rtf",)),
    "rtf": Reader("outlook.rtf.to_utf8_html"),
    "signed": Reader("smime.signed_content", "attachments", ("asn1crypto",)),
    "image": Reader("qr.read_image", "attachments", ("PIL", "zxingcpp")),
    "pdf": Reader("pdf.read_pdf", "attachments", ("PIL", "zxingcpp", "pypdfium2")),
    "zip": Reader("archives.read_zip"),
    "aes zip": Reader("archives.read_aes_zip", "attachments", ("pyzipper",)),
    "tar": Reader("archives.read_tar"),
    "gzip": Reader("archives.read_gzip"),
    "bzip2": Reader("archives.read_bzip2"),
    "xz": Reader("archives.read_xz"),
    "sevenzip": Reader("archives.read_7z", "attachments", ("py7zr",)),
    "rar": Reader("archives.read_rar", "attachments", ("rarfile",)),
    "compound": Reader("office.compound.read_compound", "attachments", ("olefile",)),
    "drawing": Reader("drawn_codes.read_drawn_codes", "attachments", ("PIL", "zxingcpp")),
    "lines": Reader("picture_lines.count_lines", "attachments", ("PIL",)),
    "ocr": Reader("ocr.read_words", "ocr", ("rapidocr", "cv2", "PIL", "pypdfium2"), is_heavy=True),
}

REQUEST = struct.Struct("8sdQ")  # the reader's name, the seconds it has, the length of its input
REPLY = struct.Struct("BdQ")  # how it went, the seconds it took, the length of its output or error
READ, FAILED, LOCKED = range(3)


def _serve(memory_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # macOS refuses
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes,) * 2)
    requests, replies = sys.stdin.buffer, open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)  # a library that prints must not garble the replies
    while header := requests.read(REQUEST.size):
        name, seconds, size = REQUEST.unpack(header)
        module, _, function = READERS[name.rstrip(b"\0").decode()].function.rpartition(".")
        data = requests.read(size)
        started = time.process_time()
        _die_after(seconds)
        try:
            outcome, reply = READ, getattr(importlib.import_module(f"lurelens.mail.files.{module}"), function)(data)
        except Exception as error:
            outcome = LOCKED if isinstance(error, LockedError) else FAILED
            reply = _explain(error).encode(errors="replace")
        _die_after(0)
        replies.writelines((REPLY.pack(outcome, time.process_time() - started, len(reply)), reply))
        replies.flush()
        del data, reply


def _die_after(seconds: float) -> None:
    """The signal's default action ends the process, even inside a library's native code. 0 calls it off."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _explain(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"over the limit of {MEMORY_BYTES:,} bytes of memory to read one file"
    # What follows " <" is an object's address, which would differ from run to run.
    return f"it is damaged: {str(error).partition(' <')[0][:150] or type(error).__name__}"


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
