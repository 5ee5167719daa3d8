"""Readers of binary formats run in a child process, where a hostile file can only use up its time and memory.

Children start on first need and are kept, each for one thread at a time.
"""

import atexit
import os
import signal
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec

from lurelens.errors import LockedError, UnreadableError, needs_extra
from lurelens.mail import limits
from lurelens.mail.files.child import LOCKED, MEMORY_BYTES, READ, READERS, REPLY, REQUEST
from lurelens.mail.limits import Budget

SECONDS = 5  # of processor time, for all the files of one mail
HEAVY_FACTOR = 4  # times as much time and memory
CHILDREN = 4  # at once, however many threads scan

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
        child.stdin.writelines((REQUEST.pack(name.encode(), allowed, len(data)), data))
        child.stdin.flush()
        outcome, seconds, size = REPLY.unpack(child.stdout.read(REPLY.size))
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
    if outcome != READ:
        raise (LockedError if outcome == LOCKED else UnreadableError)(reply.decode(errors="replace"))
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
    memory_bytes = MEMORY_BYTES * (HEAVY_FACTOR if is_heavy else 1)
    # -P: a folder of hostile files may be the current one, and must not be imported from.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "lurelens.mail.files.child", str(memory_bytes)],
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
