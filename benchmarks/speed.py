"""Speed of scanning today's mail, side by side with rspamd.

    python benchmarks/speed.py CORPUS [rspamd start cores formats hostile]

Run it on a quiet machine. `rspamd` needs rspamd and redis-server; it runs them in a network namespace.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow.parquet

from lurelens import Scanner
from lurelens.mail.sources.paths import read_paths
from lurelens.model.reader.model import Reader

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from mailing import EXAMPLES, PHISH, html_mail, mail, mbox, multipart, part

LURELENS = Path(sys.executable).with_name("lurelens")
MAILBOX_MAILS = 4000


def run(*arguments, stdin=os.devnull):
    """Wall seconds, CPU seconds and the largest process's megabytes, of one whole command."""
    started = time.perf_counter()
    measure = "import os,sys; p=os.spawnv(1,sys.argv[1],sys.argv[1:]); u=os.wait4(p,0)[2]; "
    measure += "print(u.ru_utime+u.ru_stime,u.ru_maxrss/1e3,file=sys.stderr)"
    with open(stdin, "rb") as source:
        # Through a small launcher, since a child's peak memory starts at its parent's.
        command = [sys.executable, "-S", "-c", measure, LURELENS, *map(str, arguments)]
        done = subprocess.run(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return time.perf_counter() - started, *map(float, done.stderr.split()[-2:])


def best(times, *arguments, **options):
    return min(run(*arguments, **options) for _ in range(times))


def show(name, measured):
    print("| {} | {:.2f} s | {:.2f} s CPU | {:.0f} MB |".format(name, *measured), flush=True)


def write_mbox(path, raws, count):
    escaped = [
        mbox([re.sub(rb"\n(?=>*From )", b"\n>", raw.partition(b"\n")[2] if raw[:5] == b"From " else raw)])
        for raw in raws
    ]
    with path.open("wb") as stream:
        stream.writelines(escaped[number % len(escaped)] for number in range(count))
    return path


def read_mix(corpus):
    """The modern tables' honest mail, and one phishing mail for every nine of those."""
    items = list(read_paths([corpus / "modern-train.parquet", corpus / "modern-test.parquet"]))
    honest = [item.raw for item in items if item.columns["label"] == "benign"]
    phishing = [item.raw for item in items if item.columns["label"] != "benign"]
    chance = random.Random(0)
    raws = honest + chance.sample(phishing, len(honest) // 9)
    chance.shuffle(raws)
    return raws


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


class Warm(NamedTuple):
    times: list[float]  # each mail's milliseconds
    reading: list[float]  # those in the second reader
    cpu: float  # seconds for all
    sandbox_cpu: float  # those in the processes that read files and pictures


def scan_warm(raws):
    scanner, times, reading = Scanner(), [], []
    list(scanner.scan_paths(EXAMPLES))
    read = Reader.read

    def timed_read(*arguments):
        started = time.perf_counter()
        result = read(*arguments)
        reading[-1] += 1000 * (time.perf_counter() - started)
        return result

    Reader.read = timed_read
    this = psutil.Process()
    before = cpu_seconds([this, *this.children()])
    for raw in raws:
        reading.append(0)
        started = time.perf_counter()
        scanner.scan(raw).to_json()
        times.append(1000 * (time.perf_counter() - started))
    return Warm(times, reading, cpu_seconds([this, *this.children()]) - before, cpu_seconds(this.children()))


def apart(function, *arguments):
    """In a new process, whose caches have seen none of the mail."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def rspamd(corpus, raws, work):
    from rspamd import running_rspamd

    training = random.Random(0).sample(list(read_paths([corpus / "train.parquet"])), 2000)
    rounds = []
    with running_rspamd(bayes=True) as server:
        for item in training:
            server.learn(item.raw, spam=item.columns["label"] == "phishing")
        servers = psutil.Process().children(recursive=True)  # its workers, and Redis for Bayes
        for _ in range(3):  # in turns, so that other work on the machine slows both alike
            before = cpu_seconds(servers)
            with_bayes = sum(any("BAYES" in name for name in server.check(raw).get("symbols", ())) for raw in raws)
            theirs = cpu_seconds(servers) - before
            whole = run("scan", work / "files", "-f", "jsonl", "--jobs", 1)[1]
            rounds.append((theirs, apart(scan_warm, raws).cpu, whole))
    names = ("rspamd, running", "Lurelens, running", "Lurelens, the whole process")
    for name, seconds in zip(names, zip(*rounds, strict=True), strict=True):
        print(f"{name}, ms of CPU a mail:", *(f"{1000 * one / len(raws):.2f}" for one in seconds))
    print(f"rspamd's Bayes spoke on {with_bayes} of {len(raws)} mails")


def start(corpus, raws, work):
    show("an honest mail, cold", best(7, "scan", EXAMPLES / "honest-receipt.eml"))
    show("a mail for the second reader, cold", best(7, "scan", EXAMPLES / "phishing-account.eml"))
    show("filter, an honest mail", best(5, "filter", stdin=EXAMPLES / "honest-receipt.eml"))
    show("filter, a mail for the second reader", best(5, "filter", stdin=EXAMPLES / "phishing-account.eml"))
    times, reading, cpu, sandbox_cpu = apart(scan_warm, raws)
    print(
        f"Scanner.scan: median {statistics.median(times):.2f} ms, p99 {statistics.quantiles(times, n=100)[98]:.1f} ms"
    )
    read = list(filter(None, reading))
    print(f"the second reader: {len(read) / len(raws):.1%} of mails, median {statistics.median(read):.1f} ms,", end=" ")
    print(f"{sum(read) / sum(times):.0%} of the time")
    print(f"the sandbox: {sandbox_cpu / cpu:.0%} of the CPU time")


def cores(corpus, raws, work):
    box = write_mbox(work / "cores.mbox", raws, MAILBOX_MAILS)
    print(f"{MAILBOX_MAILS:,} mails, {box.stat().st_size / 1e6:.0f} MB")
    show("--jobs 1", run("scan", box, "-f", "jsonl", "--jobs", 1, "-o", work / "one"))
    show("all cores", run("scan", box, "-f", "jsonl", "-o", work / "all"))
    print("same output:", (work / "one").read_bytes() == (work / "all").read_bytes(), end=", ")
    print(f"{(work / 'one').stat().st_size / 1e6:.0f} MB")


def formats(corpus, raws, work):
    box = write_mbox(work / "mix.mbox", raws, len(raws))
    (work / "mix.mbox.gz").write_bytes(gzip.compress(box.read_bytes()))
    (work / "mix.jsonl").write_text("".join(json.dumps({"raw": raw.decode(errors="replace")}) + "\n" for raw in raws))
    pyarrow.parquet.write_table(pyarrow.table({"raw": raws}), work / "mix.parquet")
    for source in (work / "files", box, work / "mix.mbox.gz", work / "mix.jsonl", work / "mix.parquet"):
        show(f"{source.name} to jsonl", run("scan", source, "-f", "jsonl", "--jobs", 1))
    for name in ("text", "csv", "ecs", "html"):
        show(f"files to {name}", run("scan", work / "files", "-f", name, "--jobs", 1))


def nested(levels):
    return b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(levels))


def hostile(corpus, raws, work):
    words = " ".join(f"The word number {number} is written here." for number in range(130_000))
    cases = {
        "10,000 nested parts": nested(10_000),
        "1,900 parts": multipart("mixed", *[part("text/html", "<p>Some text.</p>")] * 1900),
        "45,000 links": html_mail("".join(f'<a href="https://h{n}.example/">s{n}.com</a> ' for n in range(45_000))),
        "19,000 look-alike hosts": mail("\n".join(f"https://p\u0430ypal{n:\u044f<25}.com/" for n in range(19_000))),
        "199,000 sentences": mail("\n".join(f"Call the bank {n}." for n in range(199_000))),
        "4.9 MB of alarming words": mail("urgent verify password bank transfer gift card bitcoin call code " * 75_000),
        "4.9 MB of digits": mail("Call the bank: " + "1" * 4_900_000),
        "600,000 ligatures of 18 letters": mail("".join(f"{n}" + "\ufdfa" * 400 + "\n" for n in range(1500))),
        "a name of 2,000 characters": mail(sender="paypal " * 280 + "<a@b.example>"),
        "39 views of 4,000 sentences": multipart(
            "alternative",
            *[
                part("text/plain", f"https://v{view}.example\n" + "".join(f"Call the bank {n}.\n" for n in range(4000)))
                for view in range(40)
            ],
        ),
        "900 attached lures": multipart("mixed", *[part("message/rfc822", mail(PHISH))] * 900),
        "one line of 4.9 MB, in words": mail(words[:4_900_000]),
        "one line of 4.9 MB, no space": mail("a" * 4_900_000),
        "one line of 4.9 MB, of signs": mail("a@.-(\"' ?" * 540_000),
        "2.9 million short lines, 39 deep": nested(39) + b"\n" + b"a\n" * 2_900_000,
        "50,000 style rules": html_mail(
            "<style>" + "".join(f".c{n}{{color:red}}" for n in range(50_000)) + "</style>Hi"
        ),
        "one selector that backtracks": html_mail(
            "<style>b " + "div " * 12 + "i{color:red}</style>" + "<div>" * 60 + "<i>Hi"
        ),
        "15,000 nested elements": html_mail("<div>" * 15_000 + "Hi"),
        "reopened formatting": html_mail("<p>" + "".join(f"<b id={n}>" for n in range(900)) + "<p>x" * 1000),
        "100,000 attributes": html_mail("<p " + " ".join(f"a{n}=1" for n in range(100_000)) + ">Hi"),
        "500,000 headers": mail(headers="X-A: b\n" * 500_000),
        "a subject of 50,000 encoded words": mail(subject="=?utf-8?q?a?= " * 50_000),
        "a 50 MB attachment": multipart(
            "mixed",
            mail(),
            part("application/zip", (b"QUJD" * 19 + b"\n") * 650_000, "Content-Transfer-Encoding: base64\n"),
        ),
        "a 10 GB gzip bomb": gzip.compress(mbox([mail()])) + gzip.compress(bytes(10_000_000)) * 1000,
    }
    for name, raw in cases.items():
        (work / "hostile").write_bytes(raw)
        measured = run("scan", work / "hostile", "-f", "jsonl", "-o", work / "out")
        report = json.loads((work / "out").read_bytes().splitlines()[-1])
        show(f"{name} | {report['error'] or 'judged'}", measured)


def main():
    sections = {section.__name__: section for section in (rspamd, start, cores, formats, hostile)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    arguments = parser.parse_args()
    raws = read_mix(arguments.corpus)
    print(f"{len(raws)} mails of {statistics.mean(map(len, raws)) / 1000:.0f} kB on average")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "files").mkdir()
        for number, raw in enumerate(raws):
            (work / "files" / f"{number:05}.eml").write_bytes(raw)
        for name in arguments.sections:
            sections[name](arguments.corpus, raws, work)


if __name__ == "__main__":
    main()
