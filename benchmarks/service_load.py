"""The speed table of docs/service.md: `lurelens serve` under today's mail, with one job and with more.

    python benchmarks/service_load.py CORPUS [--jobs N] [--seconds S]

Run it on a quiet machine.
"""

import argparse
import asyncio
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvloop
from running_service import running_service

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from speed_inputs import read_mix, repeated, write_mbox

CLIENTS = 32
MAILBOX_MAILS = 3000
SLOW_MAIL = b"From: a@a.example\nContent-Type: text/html\n\n" + b"".join(
    b'<p style="color: #%06x">Line %d is <a href="https://h%d.example/">here</a>.</p>' % (n, n, n)
    for n in range(20_000)
)


def request(body: bytes, path: bytes = b"/v1/scan") -> bytes:
    return b"POST %b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (path, len(body), body)


async def post(port: int, requests: Iterable[bytes], until: float = float("inf")) -> list[float]:
    """The seconds of each. HTTP by hand: a client library would take as much processor time as the service."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    for sent in requests:
        if (started := time.perf_counter()) > until:
            break
        writer.write(sent)
        async with asyncio.timeout(120):
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        times.append(time.perf_counter() - started)
        assert head.startswith(b"http/1.1 200") and b'"verdict":' in body, head
    writer.close()
    return times


class Load:
    def __init__(self, jobs: int, port: int, process: psutil.Process, mails: list[bytes], seconds: float) -> None:
        self.jobs, self.port, self.process, self.seconds = jobs, port, process, seconds
        self.requests = [request(raw) for raw in mails]

    async def clients(self, name: str, count: int, beside: bytes = b"") -> float:
        """Prints a row, and returns the mails a second."""
        requests, used, started = itertools.cycle(self.requests), self._own_cpu(), time.perf_counter()
        until = started + self.seconds
        slow = asyncio.create_task(post(self.port, itertools.repeat(request(beside)) if beside else (), until))
        of_each = await asyncio.gather(*(post(self.port, requests, until) for _ in range(count)))
        times = list(itertools.chain.from_iterable(of_each))
        rate = len(times) / (time.perf_counter() - started)
        overhead = (self._own_cpu() - used) / len(times)
        if slow_times := await slow:
            name += f", beside mails of {statistics.median(slow_times):.1f} s"
        percentiles = statistics.quantiles(times, n=100)
        self._row(name, rate, *(f"{1000 * value:.1f} ms" for value in (percentiles[49], percentiles[98])), overhead)
        return rate

    async def mailbox(self, mailbox: bytes) -> float:
        used = self._own_cpu()
        (seconds,) = await post(self.port, [request(mailbox, b"/v1/scan/batch")])
        rate, overhead = MAILBOX_MAILS / seconds, (self._own_cpu() - used) / MAILBOX_MAILS
        self._row(f"A mailbox of {MAILBOX_MAILS:,}", rate, "", "", overhead)
        return rate

    def _own_cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def _row(self, name: str, rate: float, median: str, p99: str, overhead: float) -> None:
        memory = 0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                memory += process.memory_full_info().pss
        cells = (name, self.jobs, f"{rate:,.0f}", median, p99, f"{1000 * overhead:.2f} ms", f"{memory / 1e6:,.0f} MB")
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@asynccontextmanager
async def warm_service(jobs: int, mails: list[bytes], seconds: float, *prefix: str) -> AsyncIterator[Load]:
    with running_service("--jobs", str(jobs), "--max-megabytes", "500", prefix=prefix) as running:
        load = Load(jobs, urlsplit(running.url).port or 0, psutil.Process(running.process.pid), mails, seconds)
        first_round = iter(load.requests)
        await asyncio.gather(*(post(load.port, first_round) for _ in range(CLIENTS)))
        yield load


async def measure(more_jobs: int, mails: list[bytes], mailbox: bytes, seconds: float) -> None:
    many, whole = {}, {}
    for jobs in (1, more_jobs):
        async with warm_service(jobs, mails, seconds) as load:
            await load.clients("One client", 1)
            await load.clients("One client", 1, beside=SLOW_MAIL)
            many[jobs], whole[jobs] = await load.clients(f"{CLIENTS} clients", CLIENTS), await load.mailbox(mailbox)
    # Even one job uses a second core, for the main process and for slow mail.
    async with warm_service(1, mails, seconds, "taskset", "-c", str(min(os.sched_getaffinity(0)))) as load:
        one_core = await load.clients(f"{CLIENTS} clients, the service held to one core", CLIENTS)
    print(
        f"\n{more_jobs} jobs serve {CLIENTS} clients {many[more_jobs] / one_core:.2f} times as fast as one core, and "
        f"{many[more_jobs] / many[1]:.2f} times as fast as one job; a mailbox {whole[more_jobs] / whole[1]:.2f} times."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--jobs", type=int, default=2, help="to compare with one")
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    arguments = parser.parse_args()
    mails = [item.raw for item in read_mix(arguments.corpus)]
    with tempfile.TemporaryDirectory() as folder:
        mailbox = write_mbox(Path(folder, "mailbox"), repeated(mails, MAILBOX_MAILS)).read_bytes()
    print("| Load | `--jobs` | Mails a second | Median | p99 | CPU a mail outside the workers | Memory |")
    print("|---" * 7 + "|")
    uvloop.run(measure(arguments.jobs, mails, mailbox, arguments.seconds))


if __name__ == "__main__":
    main()
