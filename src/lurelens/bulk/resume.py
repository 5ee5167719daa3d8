"""An output file that a later run of the same command can continue, losing and repeating nothing."""

import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import orjson

from lurelens.bulk.job import Result
from lurelens.bulk.output import empty, progress_of
from lurelens.bulk.units import Unit
from lurelens.mail.sources.private_files import replace_whole
from lurelens.progress import tell, warn

SAVE_SECONDS = 1.0


@dataclass
class _State:
    command: str
    units: int = 0
    input_digest: int = 0  # of those units
    written: int = 0
    output_digest: int = 0
    counts: dict[str, int] = field(default_factory=dict)


class ResumableOutput:
    """`FILE.progress` says how much of FILE is final, and for which input. It is removed at the end."""

    def __init__(self, stream: BinaryIO, path: Path, command: str) -> None:
        self._path = path
        self._progress = progress_of(path)
        self._state = _State(command)
        self._saved_at = -SAVE_SECONDS
        self._stream = stream

    @property
    def counts(self) -> Counter[str]:
        return Counter(self._state.counts)

    def start(self, plan: Callable[[], Iterator[Unit]], header: bytes) -> Iterator[Unit]:
        """Cut the file to what is final, and return the units that are still to do."""
        if units := self._continue(plan):
            self._stream.truncate(self._state.written)
            self._stream.seek(self._state.written)
            tell(f"resuming after {self.counts.total():,} messages")
            return units
        empty(self._stream, self._path)
        self.write(header)
        return plan()

    def _continue(self, plan: Callable[[], Iterator[Unit]]) -> Iterator[Unit] | None:
        if not self._progress.exists():
            return None
        with suppress(OSError, ValueError, TypeError):
            saved = _State(**orjson.loads(self._progress.read_bytes()))
            if saved.command == self._state.command and self._output_digest(saved.written) == saved.output_digest:
                units = plan()
                digest = 0
                for unit in islice(units, saved.units):
                    digest = _extend(digest, unit)
                if digest == saved.input_digest:
                    self._state = saved
                    return units
        warn("starting over: the command, the input or the output has changed since the interrupted scan")
        return None

    def _output_digest(self, size: int) -> int:
        digest = 0
        self._stream.seek(0)  # opening the file again, and closing it, would give up its lock
        while chunk := self._stream.read(min(1 << 20, size - self._stream.tell())):
            digest = zlib.crc32(chunk, digest)
        return digest

    def write(self, output: bytes) -> None:
        self._stream.write(output)
        self._state.written += len(output)
        self._state.output_digest = zlib.crc32(output, self._state.output_digest)

    def add(self, unit: Unit, result: Result) -> None:
        self.write(result.output)
        state = self._state
        state.units += 1
        state.input_digest = _extend(state.input_digest, unit)
        state.counts = dict(self.counts + result.counts)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._stream.flush()
            replace_whole(self._progress, orjson.dumps(state))
            self._saved_at = time.monotonic()

    def finish(self) -> None:
        self._stream.flush()
        self._progress.unlink(missing_ok=True)


def _extend(digest: int, unit: Unit) -> int:
    return zlib.crc32(unit.fingerprint.to_bytes(4), digest)
