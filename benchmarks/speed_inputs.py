"""What speed.py scans."""

import gzip
import itertools
import random
import re

from mailing import PHISH, html_mail, mail, mbox, multipart, part, prose

from lurelens.mail.sources.paths import read_paths
from lurelens.signals.profile import Profile

PEOPLE, PARTNERS, CORRESPONDENTS = 5000, 2000, 50_000


def read_mix(corpus):
    """The modern tables' honest mail, and one phishing mail for every nine of those."""
    items = list(read_paths([corpus / "modern-train.parquet", corpus / "modern-test.parquet"]))
    honest = [item for item in items if item.columns["label"] == "benign"]
    phishing = [item for item in items if item.columns["label"] != "benign"]
    chance = random.Random(0)
    mix = honest + chance.sample(phishing, len(honest) // 9)
    chance.shuffle(mix)
    return mix


def write_mbox(path, raws):
    with path.open("wb") as stream:
        for raw in raws:
            message = raw.partition(b"\n")[2] if raw[:5] == b"From " else raw
            stream.write(mbox([re.sub(rb"\n(?=>*From )", b"\n>", message)]))
    return path


def repeated(raws, count):
    return itertools.islice(itertools.cycle(raws), count)


def made_up_names(seed):
    chance = random.Random(seed)
    while True:
        yield "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(chance.randint(3, 5)))


def small_mails(count):
    """Each with a sender and a link of its own, so that no cache can keep them all."""
    sentences, chance = prose(2000), random.Random(0)
    for name in itertools.islice(made_up_names(0), count):
        body = " ".join(chance.sample(sentences, 3)) + f" https://www.{name}.com/notes"
        yield mail(
            body,
            subject="Notes from Sunday",
            sender=f"{name.title()} <{name}@{name}.com>",
            headers="To: ana@corp.example\n",
        )


def large_profile():
    names = made_up_names(1)
    return Profile(
        domains=frozenset(["corp.example"]),
        people=frozenset(f"{next(names)} {name} <{name}@corp.example>" for name in itertools.islice(names, PEOPLE)),
        partners=frozenset(f"{name}.com" for name in itertools.islice(names, PARTNERS)),
        correspondents=frozenset(f"{name}.com" for name in itertools.islice(names, CORRESPONDENTS)),
    )


def nested(levels):
    return b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(levels))


def hostile_inputs():
    words = " ".join(f"The word number {number} is written here." for number in range(130_000))
    return {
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
