"""Load `lurelens serve` with corpus mail: one client's latency, then many clients' errors and the service's memory."""

import argparse
import asyncio
import itertools
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from running_service import running_service

from lurelens.mail.sources.paths import read_paths


async def client(port: int, mails: Iterator[bytes], until: float, times: list[float], errors: list[str]) -> None:
    """HTTP by hand, on one connection: a client library would take as much processor time as the service."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        for raw in mails:
            if (started := time.perf_counter()) > until:
                break
            writer.write(b"POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(raw), raw))
            async with asyncio.timeout(30):
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            times.append(time.perf_counter() - started)
            if not (head.startswith(b"http/1.1 200") and b'"verdict":' in body):
                errors.append(head.decode().splitlines()[0])
    except (OSError, EOFError) as error:
        errors.append(repr(error))
    writer.close()


async def measure(port: int, service: psutil.Process, mails: Iterator[bytes], clients: int, seconds: float) -> str:
    """One row of the table. Memory is read after each quarter of the time, and at the end."""
    times: list[float] = []
    errors: list[str] = []
    memory = []
    started, used = time.perf_counter(), sum(service.cpu_times()[:2])
    running = [asyncio.create_task(client(port, mails, started + seconds, times, errors)) for _ in range(clients)]
    while not all(task.done() for task in running):
        await asyncio.wait(running, timeout=seconds / 4)
        memory.append(f"{service.memory_info().rss / 1e6:.0f}")
    await asyncio.gather(*running)
    took, used = time.perf_counter() - started, sum(service.cpu_times()[:2]) - used
    percentiles = statistics.quantiles(times, n=100)
    cells = (
        *(clients, f"{took:.0f} s", f"{len(times):,}", len(errors), f"{len(times) / took:.0f}"),
        *(f"{1000 * value:.1f} ms" for value in (percentiles[49], percentiles[98], used / len(times))),
        f"{', '.join(memory[:4])} MB",
    )
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    mails = [item.raw for item in read_paths(arguments.corpus / name for name in ("wild.parquet", "test.parquet"))]
    if not all(mails):
        parser.error("CORPUS must hold wild.parquet and test.parquet")
    random.Random(0).shuffle(mails)
    print("| Clients | Time | Requests | Errors | Mails a second | Median | p99 | CPU a mail | Memory, by quarter |")
    print("|---" * 9 + "|")
    with running_service() as running:
        port, service = urlsplit(running.url).port or 0, psutil.Process(running.process.pid)
        print(
            asyncio.run(measure(port, service, iter(mails), 1, 3600)), flush=True
        )  # each mail once, from a cold start
        print(asyncio.run(measure(port, service, itertools.cycle(mails), arguments.clients, arguments.seconds)))


if __name__ == "__main__":
    main()
