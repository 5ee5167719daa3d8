"""Mail for the tests of the service."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from email.message import EmailMessage
from html import escape
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = sorted((ROOT / "examples").glob("*.eml"))
PHISHING = (ROOT / "examples" / "phishing-account.eml").read_bytes()
RECEIPT = (ROOT / "examples" / "honest-receipt.eml").read_bytes()
INVOICE = (ROOT / "examples" / "phishing-invoice.eml").read_bytes()

MARKUP = """"'></textarea></title><img src=/loaded onerror="window.hacked=1"><script>window.hacked=1</script>{{7*7}}"""
_OWN_HEADERS = (b"to:", b"message-id:", b"date:")


def hostile():
    """Markup in every field that a page shows, and live markup in the body."""
    mail = EmailMessage()
    mail["From"] = f'"{MARKUP[1:].replace(chr(34), "")}" <a@evil.example>'
    mail["Subject"] = f"Verify your password {MARKUP}"
    mail.set_content(
        f'<link rel=stylesheet href="/loaded"><img src="/loaded"><script>window.hacked=1</script>'
        f'<p>Confirm your account now {escape(MARKUP)}</p><a href="javascript:window.hacked=1">Click here</a>'
        f'<a href="https://evil.example/{escape(MARKUP)}">Sign in</a><p>Or go to https://evil.example/login today.</p>',
        "html",
    )
    mail.add_attachment(b"MZ\0", "application", "octet-stream", filename=f"{MARKUP}\u202efdp.exe")
    return mail.as_bytes()


def wave(count, start=0):
    """One campaign: the phishing example, each time for another recipient."""
    body = PHISHING[PHISHING.index(b"\n\n") :]
    kept = [line for line in PHISHING[: -len(body)].split(b"\n") if not line.lower().startswith(_OWN_HEADERS)]
    own = b"To: user%d@corvid.example\nMessage-ID: <wave-%d@sender.example>\nDate: 2 Mar 2026 10:%02d:00 +0000\n"
    return [own % (n, n, n % 60) + b"\n".join(kept) + body for n in range(start, start + count)]


def mbox(*messages):
    return b"".join(b"From a@a.example Mon Mar  2 10:00:00 2026\n" + raw + b"\n" for raw in messages)


def forwarded(raw):
    return (
        b'From: dana@corvid.example\nSubject: Fwd: odd mail\nContent-Type: multipart/mixed; boundary="outer"\n\n'
        b"--outer\n\nHi team, could you have a look at this one?\n"
        b"--outer\nContent-Type: message/rfc822\n\n" + raw + b"\n--outer--\n"
    )


def reported(*messages):
    parts = b"".join(b"--outer\nContent-Type: message/rfc822\n\n" + raw + b"\n" for raw in messages[1:])
    return forwarded(messages[0]).replace(b"--outer--", parts + b"--outer--")


def write_schema_1(folder):
    with closing(sqlite3.connect(folder / "review.sqlite3")) as db:
        db.executescript(Path(__file__).with_name("review_schema_1.sql").read_text("utf-8"))


def make_certificate(folder, name):
    """Writes `cert` and `key`, and gives the options that serve them."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -keyout key"
    subprocess.run(
        f"{make} -out cert -addext subjectAltName={name}".split(), cwd=folder, check=True, capture_output=True
    )
    return [f"--tls-cert={folder}/cert", f"--tls-key={folder}/key"]


def eventually(is_true):
    deadline = time.monotonic() + 60
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def lurelens(*arguments, stdin=b"", **options):
    command = [sys.executable, "-m", "lurelens", *map(str, arguments)]
    return subprocess.run(command, input=stdin, **{"capture_output": True, "timeout": 120, **options})
