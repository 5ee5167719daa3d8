"""Readers of binary formats run in a child process, where a hostile file can only use up its time and memory.

A reader is a function from bytes to bytes. Children start on first need and are kept, each for one thread at a time.
"""

import atexit
import importlib
import os
import signal
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from lurelens.errors import LockedError, UnreadableError, needs_extra
from lurelens.mail import limits
from lurelens.mail.limits import Budget

SECONDS = 5  # of processor time, for all the files of one mail
MEMORY_BYTES = 1_000_000_000
HEAVY_FACTOR = 4  # times as much of both
CHILDREN = 4  # at once, however many threads scan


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
    "ocr": Reader("ocr.read_words", "ocr", ("rapidocr", "PIL", "pypdfium2"), is_heavy=True),
}

_REQUEST = struct.Struct("8sdQ")  # the reader's name, the seconds it has, the length of its input
_REPLY = struct.Struct("BdQ")  # how it went, the seconds it took, the length of its output or error
_READ, _FAILED, _LOCKED = range(3)
_PATIENCE = 6  # the child counts processor time; on a busy machine the clock may run this many times faster
_LONGEST_REPLY = 2 * limits.MESSAGE_BYTES
_TOO_SLOW = f"over the limit of {SECONDS} seconds to read the files of one mail"

_idle: dict[bool, list["subprocess.Popen[bytes]"]] = {False: [], True: []}  # by `is_heavy`
_seats = threading.Semaphore(CHILDREN)


def run(name: str, data: bytes, budget: Budget) -> bytes:
    """Raises `UnreadableError` for a bad file, and `LurelensError` when an extra is missing."""
    with needs_extra(READERS[name].extra):
        for library in READERS[name].libraries:
            if not find_spec(library):
                raise ModuleNotFoundError(name=library)
    check_time(budget)
    with _seats:
        return _ask(_take_child(READERS[name].is_heavy), name, data, budget)


def _ask(child: "subprocess.Popen[bytes]", name: str, data: bytes, budget: Budget) -> bytes:
    assert child.stdin and child.stdout
    is_heavy = READERS[name].is_heavy
    allowed = (SECONDS - budget.seconds) * (HEAVY_FACTOR if is_heavy else 1)
    watchdog = threading.Timer(_PATIENCE * max(allowed, SECONDS), child.kill)
    watchdog.daemon = True
    watchdog.start()
    is_healthy = False
    try:
        child.stdin.writelines((_REQUEST.pack(name.encode(), allowed, len(data)), data))
        child.stdin.flush()
        outcome, seconds, size = _REPLY.unpack(child.stdout.read(_REPLY.size))
        limits.enforce(size, _LONGEST_REPLY, "bytes unpacked from one file")
        reply = child.stdout.read(size)
        if len(reply) < size:
            raise EOFError
        is_healthy = True
    except (OSError, EOFError, struct.error) as error:
        budget.seconds = SECONDS  # or each of its files could cost a new process
        is_late = watchdog.finished.is_set() or child.wait() == -getattr(signal, "SIGPROF", 0)
        raise UnreadableError(_TOO_SLOW if is_late else "it is damaged, or needs too much memory") from error
    finally:
        watchdog.cancel()
        if is_healthy:
            _idle[is_heavy].append(child)
        else:
            _end(child)
    budget.seconds += seconds / (HEAVY_FACTOR if is_heavy else 1)
    if outcome != _READ:
        raise (LockedError if outcome == _LOCKED else UnreadableError)(reply.decode(errors="replace"))
    return reply


def check_time(budget: Budget) -> None:
    if budget.seconds >= SECONDS:
        raise UnreadableError(_TOO_SLOW)


def _take_child(is_heavy: bool) -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (child := _idle[is_heavy].pop()).poll() is not None:
            _end(child)
        return child
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LURELENS_")}  # secrets
    # -P: a folder of hostile files may be the current one, and must not be imported from.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(MEMORY_BYTES * (HEAVY_FACTOR if is_heavy else 1))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**environment, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def _end_idle() -> None:
    for children in _idle.values():
        while children:
            _end(children.pop())


def _forget_children() -> None:
    """After a fork, they and their pipes still belong to the parent."""
    global _seats
    for children in _idle.values():
        children.clear()
    _seats = threading.Semaphore(CHILDREN)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_children)


def _serve(memory_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # macOS refuses
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes,) * 2)
    requests, replies = sys.stdin.buffer, open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)  # a library that prints must not garble the replies
    while header := requests.read(_REQUEST.size):
        name, seconds, size = _REQUEST.unpack(header)
        module, _, function = READERS[name.rstrip(b"\0").decode()].function.rpartition(".")
        data = requests.read(size)
        started = time.process_time()
        _die_after(seconds)
        try:
            outcome, reply = _READ, getattr(importlib.import_module(f"lurelens.mail.files.{module}"), function)(data)
        except Exception as error:
            outcome = _LOCKED if isinstance(error, LockedError) else _FAILED
            reply = _explain(error).encode(errors="replace")
        _die_after(0)
        replies.writelines((_REPLY.pack(outcome, time.process_time() - started, len(reply)), reply))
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
