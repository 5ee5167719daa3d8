"""Where reports go: never over an input, never into a file that another run is writing, and not for all to read."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lurelens.errors import LurelensError
from lurelens.mail.sources.paths import STDIN, AnyPath, list_files
from lurelens.mail.sources.private_files import draft_of, lock, open_private


def progress_of(output: Path) -> Path:
    return output.with_name(output.name + ".progress")


def file_identity(file: AnyPath | int) -> tuple[int, int] | None:
    """What all the names of one regular file have in common."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def check_output(output: Path | None, inputs: Iterable[AnyPath | None]) -> None:
    """Refuse to write over an input under any of its names, or into a folder that is being read."""
    if output and output.is_dir():
        raise LurelensError(f"the output {output} is a folder: name a file")
    targets: list[Path | int] = [output, progress_of(output), draft_of(progress_of(output))] if output else [1]
    written = set(map(file_identity, targets)) - {None}
    for path in (os.fspath(path) for path in inputs if path):
        is_inside = output and os.path.isdir(path) and output.resolve().is_relative_to(Path(path).resolve())
        files = list_files(path) if output else [path]
        if is_inside or (written and any(file_identity(0 if file == STDIN else file) in written for file in files)):
            name = f"the output {output}" if output else "standard output"
            raise LurelensError(f"{name} is among the inputs: write it somewhere else")


@contextmanager
def open_output(path: Path | None, shared: bool = False) -> Iterator[BinaryIO]:
    """The file, locked and still with its content; writes go to its end. Only runs that append may share it."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a device or a pipe
        with path.open("wb") as stream:
            yield stream
    else:
        with open_private(path, "a+b") as stream:
            lock(stream, path, shared)
            with suppress(OSError):  # someone else's file, or a file system without permissions
                # The group of a log that is appended to is how its owner lets a collector in.
                path.chmod(path.stat().st_mode & (0o770 if shared else 0o700))
            yield stream


def empty(stream: BinaryIO, path: Path | None) -> None:
    """Drop what an earlier run left in the output."""
    if path and path.is_file():
        stream.truncate(0)
        progress_of(path).unlink(missing_ok=True)
