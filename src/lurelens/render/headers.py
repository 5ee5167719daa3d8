"""A report as X-Lurelens-* headers on top of its message."""

import re
from email.header import Header

import lurelens
from lurelens.mail.envelope import Envelope
from lurelens.render.inert import inert
from lurelens.report import Report, Reporter

LONGEST_VALUE = 300

_ENVELOPE = re.compile(rb"From (?![ \t]*:)[^\n]*\n")  # the mbox line that delivery agents put first
_END_OF_HEAD = re.compile(rb"^\r?\n", re.M)
_OUR_NAME = rb"x-lurelens(?:-[!-9;-~]*+)?\s*+:"
_FORGED = re.compile(rb"^" + _OUR_NAME + rb"[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+", re.I | re.M)
_FORGED_AFTER_BARE_CR = re.compile(rb"\r(?=x-lurelens)", re.I)  # some parsers start a new header there


def stamp(raw: bytes, report: Report) -> bytes:
    """The message with our headers first and anyone else's X-Lurelens-* gone. Every other byte stays."""
    envelope = _ENVELOPE.match(raw)
    start = envelope.end() if envelope else 0
    blank_line = _END_OF_HEAD.search(raw, start)
    end = blank_line.start() if blank_line else len(raw)
    head = _FORGED.sub(b"", _FORGED_AFTER_BARE_CR.sub(b" ", raw[start:end]))
    newline = "\r\n" if raw.endswith(b"\r\n", start, raw.find(b"\n", start) + 1) else "\n"
    ours = "".join(_header(f"X-Lurelens-{name}", value, newline) for name, value in _fields(report).items() if value)
    return b"".join((raw[:start], ours.encode(), head, memoryview(raw)[end:]))


def _fields(report: Report) -> dict[str, str | None]:
    return {
        "Verdict": report.verdict,
        "Score": None if report.score is None else f"{report.score:.4f}",
        "Category": report.category,
        "Lure": report.evidence[0].text if report.flagged and report.evidence else None,
        "Findings": " ".join(finding.code for finding in report.findings),
        "Ask": report.ask.kind if report.flagged and report.ask else None,
        **(_about_reported(report.reporter, report.envelope or Envelope()) if report.reporter else {}),
        "Error": report.error and f"not judged: {report.error}",
        "Model": report.model,
        # Last, since a mail that starts with a space continues the header above it.
        "Version": lurelens.__version__,
    }


def _about_reported(reporter: Reporter, envelope: Envelope) -> dict[str, str]:
    """The message's own headers are the reporter's, and so is its text."""
    return {
        "Reporter": reporter.address,
        "Reported-From": envelope.from_address,
        "Reported-Message-ID": envelope.message_id,
    }


def _header(name: str, value: str, newline: str) -> str:
    text = inert(value)
    if name != "X-Lurelens-Findings" and len(text) > LONGEST_VALUE:
        text = text[: LONGEST_VALUE - 3] + "..."
    # Text that looks like an encoded word is encoded again, or a reader would decode what the sender put in it.
    charset = "us-ascii" if text.isascii() and "=?" not in text else "utf-8"
    return f"{name}: {Header(text, charset, header_name=name).encode(linesep=newline, maxlinelen=76)}{newline}"
