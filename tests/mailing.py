"""Mail for tests, and a way to run the command."""

import json
import random
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
COMMAND = [sys.executable, "-m", "lurelens"]

LURE = "Verify your password within 24 hours or your mailbox will be suspended."
PHISH = f"Dear user,\nWe could not validate your account.\n{LURE}\nClick here to verify now.\nMail Administrator"
HONEST = "Hi Ana,\nI moved our meeting to Thursday because the room was taken.\nI will bring the draft.\nTom"


def mail(body=HONEST, subject="Hello", sender="Tom Reed <tom@reed.example>", kind="plain", headers=""):
    return (
        f"{headers}From: {sender}\nSubject: {subject}\nContent-Type: text/{kind}; charset=utf-8\n\n{body}\n"
    ).encode()


def html_mail(body, **fields):
    return mail(body, kind="html", **fields)


def multipart(kind, *parts, subject="Hello"):
    boundary = f"={kind}{len(b''.join(parts))}=".encode()
    head = f'Subject: {subject}\nContent-Type: multipart/{kind}; boundary="{boundary.decode()}"\n\n'.encode()
    return head + b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts) + b"--%s--\n" % boundary


def part(media_type, body, headers=""):
    return f"Content-Type: {media_type}\n{headers}\n".encode() + (body if isinstance(body, bytes) else body.encode())


def mbox(raws):
    return b"".join(b"From a@b.example Mon Jan  4 10:00:00 2027\n" + raw + b"\n" for raw in raws)


def prose(sentences, seed=0):
    """Harmless text of any length."""
    generator = random.Random(seed)
    who = ["The committee", "My neighbour", "Our choir", "The old ferry", "A student", "The gardener", "Her brother"]
    did = ["talked about", "walked past", "painted", "wrote a story on", "remembered", "photographed", "argued over"]
    what = ["the harbour", "a row of elms", "last winter's storm", "the village fair", "an orchard", "the river path"]
    when = ["on Sunday", "after lunch", "in the rain", "for hours", "before dusk", "as usual", "with the children"]
    return [" ".join(map(generator.choice, (who, did, what, when))) + "." for _ in range(sentences)]


def lurelens(*arguments, stdin=b"", **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, **options)


def json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def write_table(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
