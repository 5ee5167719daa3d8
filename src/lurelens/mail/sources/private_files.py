"""Files that hold mail, or say where it is: only their owner reads them, and one program writes them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lurelens.errors import LurelensError

_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


def open_private(path: Path, mode: str) -> BinaryIO:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


def lock(stream: BinaryIO, what: object, shared: bool = False) -> None:
    """Held until the file is closed or the program ends, however it ends. Forked workers do not inherit it."""
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.lockf(stream, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise LurelensError(f"another program is writing {what}: wait for it, or name another file") from None
    except OSError:
        pass  # a file system without locks


def draft_of(path: Path) -> Path:
    return path.with_name(path.name + ".new")


def replace_whole(path: Path, content: bytes) -> None:
    """A crash leaves the old content or the new."""
    draft = draft_of(path)
    draft.unlink(missing_ok=True)  # it may be a link to something else
    with open_private(draft, "xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


@contextmanager
def scratch_folder() -> Iterator[tuple[Path, int]]:
    """A temporary folder that is removed even after `kill -9`, once every holder of the given descriptor is gone."""
    with tempfile.TemporaryDirectory(prefix="lurelens-") as folder:
        command = [sys.executable, "-I", "-S", "-c", _JANITOR, folder]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as janitor:
            assert janitor.stdin
            try:
                yield Path(folder), janitor.stdin.fileno()
            finally:
                janitor.kill()  # forked workers may still hold the descriptor
