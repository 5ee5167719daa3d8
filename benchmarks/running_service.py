"""`lurelens serve` as a child process, for benchmarks and tests."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Running(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]
    log: Path


@contextmanager
def running_service(
    *options: str, data: Path | None = None, env: Mapping[str, str] | None = None, prefix: Sequence[str] = ()
) -> Iterator[Running]:
    """On a free port of loopback, with a temporary queue unless `data` is given. `prefix` wraps the command."""
    inherited = {name: value for name, value in os.environ.items() if name != "LURELENS_TOKEN"}
    with tempfile.TemporaryDirectory() as folder, open(log := Path(folder, "log"), "wb") as stream:
        command = [sys.executable, "-m", "lurelens", "serve", "--port", "0", "--data", str(data or folder), *options]
        with subprocess.Popen([*prefix, *command], stderr=stream, env={**inherited, **(env or {})}) as process:
            try:
                while not (announced := re.search(r"is at (\S+)/ ", log.read_text())):
                    if process.poll() is not None:
                        raise RuntimeError(f"the service did not start: {log.read_text()}")
                    time.sleep(0.02)
                yield Running(announced[1], process, log)
            finally:
                process.terminate()
