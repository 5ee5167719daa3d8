"""Speed of scanning, side by side with rspamd and the standard library, and of the other commands.

    python benchmarks/speed.py CORPUS [rspamd start cores mailbox formats hostile]

Run it on a quiet machine. `rspamd` needs rspamd and redis-server; it runs them in a network namespace.
"""

import argparse
import email
import email.policy
import gzip
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lurelens import Scanner
from lurelens.mail.sources.paths import read_paths

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from mailing import EXAMPLES, html_mail, mail, mbox, multipart, part

LURELENS = Path(sys.executable).with_name("lurelens")
MAILBOX_MAILS = 300_000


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


def rspamd(corpus, raws, work):
    from rspamd import running_rspamd

    training = random.Random(0).sample(list(read_paths([corpus / "train.parquet"])), 2000)
    with running_rspamd(bayes=True) as server:
        for item in training:
            server.learn(item.raw, spam=item.columns["label"] == "phishing")
        servers = psutil.Process().children(recursive=True)  # its workers, and Redis for Bayes

        def spent():
            return sum(sum(process.cpu_times()[:2]) for process in servers)

        before = spent()
        with_bayes = sum(any("BAYES" in name for name in server.check(raw).get("symbols", ())) for raw in raws)
        theirs = spent() - before
        ours = best(3, "scan", work / "files", "-f", "jsonl", "--jobs", 1)[1]
    started = time.process_time()
    for raw in raws:
        with suppress(Exception):
            message = email.message_from_bytes(raw, policy=email.policy.default)
            [leaf.get_content() for leaf in message.walk() if leaf.get_content_maintype() == "text"]
    print(f"{len(raws)} mails, CPU: rspamd {theirs:.2f} s, Lurelens {ours:.2f} s ({theirs / ours:.1f} times as fast),")
    print(f"rspamd's Bayes spoke on {with_bayes} of them;")
    print(f"the standard library's parsing alone {time.process_time() - started:.2f} s")


def start(corpus, raws, work):
    show("one mail, cold", best(9, "scan", EXAMPLES / "phishing-account.eml"))
    show("filter, one mail", best(5, "filter", stdin=EXAMPLES / "phishing-account.eml"))
    scanner, times = Scanner(), []
    for raw in raws:
        started = time.perf_counter()
        scanner.scan(raw)
        times.append(1000 * (time.perf_counter() - started))
    print(
        f"Scanner.scan: median {statistics.median(times):.2f} ms, p99 {statistics.quantiles(times, n=100)[98]:.1f} ms"
    )


def cores(corpus, raws, work):
    box = write_mbox(work / "cores.mbox", raws, 30_000)
    show("30,000 mails, --jobs 1", run("scan", box, "-f", "jsonl", "--jobs", 1, "-o", work / "one"))
    show("30,000 mails, all cores", run("scan", box, "-f", "jsonl", "-o", work / "all"))
    print("same output:", (work / "one").read_bytes() == (work / "all").read_bytes())


def mailbox(corpus, raws, work):
    box = write_mbox(work / "large.mbox", raws, MAILBOX_MAILS)
    show(
        f"{MAILBOX_MAILS:,} mails, {box.stat().st_size / 1e9:.1f} GB",
        run("scan", box, "-f", "jsonl", "-o", work / "out"),
    )
    print(f"output: {(work / 'out').stat().st_size / 1e9:.2f} GB")


def formats(corpus, raws, work):
    box = write_mbox(work / "test.mbox", raws, len(raws))
    (work / "test.mbox.gz").write_bytes(gzip.compress(box.read_bytes()))
    (work / "test.jsonl").write_text("".join(json.dumps({"raw": raw.decode(errors="replace")}) + "\n" for raw in raws))
    for source in (work / "files", box, work / "test.mbox.gz", work / "test.jsonl", corpus / "test.parquet"):
        show(f"{source.name} to jsonl", run("scan", source, "-f", "jsonl", "--jobs", 1))
    for name in ("text", "csv", "ecs", "html"):
        show(f"files to {name}", run("scan", work / "files", "-f", name, "--jobs", 1))
    show("evaluate", run("evaluate", corpus / "test.parquet"))
    (work / "few").mkdir()
    write_mbox(work / "few" / "benign.mbox", raws, 20)
    show("adapt, 20 mails", run("adapt", work / "few", "--out", work / "adapted"))


def nested(levels):
    return b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(levels))


def hostile(corpus, raws, work):
    words = " ".join(f"The word number {number} is written here." for number in range(130_000))
    cases = {
        "10,000 nested parts": nested(10_000),
        "1,900 parts": multipart("mixed", *[part("text/html", "<p>Some text.</p>")] * 1900),
        "45,000 links": html_mail("".join(f'<a href="https://h{n}.example/">s{n}.com</a> ' for n in range(45_000))),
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
    sections = {section.__name__: section for section in (rspamd, start, cores, mailbox, formats, hostile)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    arguments = parser.parse_args()
    raws = [item.raw for item in read_paths([arguments.corpus / "test.parquet"])]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "files").mkdir()
        for number, raw in enumerate(raws):
            (work / "files" / f"{number:05}.eml").write_bytes(raw)
        for name in arguments.sections:
            sections[name](arguments.corpus, raws, work)


if __name__ == "__main__":
    main()
