"""Mail for the tests of the service."""

import subprocess
import sys
from email.message import EmailMessage
from html import escape
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = sorted((ROOT / "examples").glob("*.eml"))
PHISHING = (ROOT / "examples" / "phishing-account.eml").read_bytes()
RECEIPT = (ROOT / "examples" / "honest-receipt.eml").read_bytes()

MARKUP = """"'></textarea></title><img src=/loaded onerror="window.hacked=1"><script>window.hacked=1</script>{{7*7}}"""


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


def mbox(*messages):
    return b"".join(b"From a@a.example Mon Mar  2 10:00:00 2026\n" + raw + b"\n" for raw in messages)


def forwarded(raw):
    return (
        b'From: dana@corvid.example\nSubject: Fwd: odd mail\nContent-Type: multipart/mixed; boundary="outer"\n\n'
        b"--outer\n\nHi team, could you have a look at this one?\n"
        b"--outer\nContent-Type: message/rfc822\n\n" + raw + b"\n--outer--\n"
    )


def lurelens(*arguments, stdin=b"", **options):
    command = [sys.executable, "-m", "lurelens", *map(str, arguments)]
    return subprocess.run(command, input=stdin, **{"capture_output": True, "timeout": 120, **options})
