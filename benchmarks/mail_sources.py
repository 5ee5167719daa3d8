"""What reading a mail costs from each kind of source, before any scanning. IMAP needs Dovecot.

python benchmarks/mail_sources.py CORPUS
"""

import argparse
import csv
import gzip
import os
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path

import openpyxl
import orjson
import pyarrow.parquet

from lurelens.mail import imap
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.paths import read_paths

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import dovecot
from speed_inputs import read_mix, write_mbox


def write_sources(folder: Path, raws: list[bytes]) -> list[Path]:
    texts = [raw.decode(errors="replace") for raw in raws]
    box = write_mbox(folder / "mbox", raws)
    (folder / "mbox.gz").write_bytes(gzip.compress(box.read_bytes(), 1))
    for name in ("cur", "new"):
        (folder / "Maildir" / name).mkdir(parents=True)
    with zipfile.ZipFile(folder / "mail.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, raw in enumerate(raws):
            (folder / "Maildir" / "cur" / f"{1799056800 + number}.M1P1.host:2,S").write_bytes(raw)
            archive.writestr(f"{number}.eml", raw)
    with open(folder / "table.csv", "w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([["raw"], *([text] for text in texts)])
    (folder / "table.jsonl").write_bytes(b"".join(orjson.dumps({"raw": text}) + b"\n" for text in texts))
    pyarrow.parquet.write_table(pyarrow.table({"raw": raws}), folder / "table.parquet")
    workbook = openpyxl.Workbook()
    for cell in ["body", *("".join(filter(str.isprintable, text[:30_000])) for text in texts)]:
        workbook.active.append([cell])
    workbook.save(folder / "table.xlsx")
    return sorted(folder.iterdir())


def show(name: str, read: Callable[[], Iterable[Item]], count: int) -> None:
    def once() -> tuple[float, float]:
        used, started = sum(os.times()[:4]), time.perf_counter()
        assert sum(bool(item.raw) for item in read()) == count, name
        return sum(os.times()[:4]) - used, time.perf_counter() - started

    cpu, wall = map(min, zip(*(once() for _ in range(3)), strict=True))
    print(f"| {name} | {1000 * cpu / count:.2f} ms of CPU | {1000 * wall / count:.2f} ms |", flush=True)


def show_imap(program: str, folder: Path, raws: list[bytes]) -> None:
    def watched() -> Iterable[Item]:
        with closing(imap.watch(mailbox.url, Path(tempfile.mkdtemp(dir=folder), "state"))) as items:
            yield from islice(items, len(raws))

    server = dovecot.Dovecot(program, folder)
    server.start()
    try:
        os.environ.update(LURELENS_IMAP_PASSWORD=dovecot.PASSWORD, LURELENS_IMAP_CA_FILE=str(server.ca_file))
        mailbox = dovecot.Mailbox(server, "ana@corp.example")
        mailbox.add(*raws)
        show("IMAP", lambda: read_paths([mailbox.url]), len(raws))
        show("IMAP, watched", watched, len(raws))
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    raws = [item.raw for item in read_mix(parser.parse_args().corpus)]
    print(f"{len(raws):,} mails of {sum(map(len, raws)) / len(raws) / 1000:.0f} kB on average; the best of three")
    with tempfile.TemporaryDirectory() as folder:
        for path in write_sources(Path(folder), raws):
            show(path.name, lambda path=path: read_paths([path]), len(raws))
    if program := shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin"):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            show_imap(program, Path(folder), raws)


if __name__ == "__main__":
    main()
