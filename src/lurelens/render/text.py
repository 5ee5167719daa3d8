"""Reports for a terminal: detailed for one mail, a line or two each for many."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator

from lurelens.judge.verdict import SEVERITY, Reason
from lurelens.mail.envelope import Envelope
from lurelens.render.excerpt import excerpt, shorten
from lurelens.render.inert import inert
from lurelens.render.plain_words import (
    content_marks,
    describe_ask,
    describe_date,
    describe_exit,
    describe_results,
    describe_trust,
    ordered_exits,
    other_findings,
    sender_parts,
)
from lurelens.report import Report, Reporter
from lurelens.signals.exit import CLICKED, Exit

SHOWN_CHARACTERS = 3000
SHOWN_EXITS = 10

_COLOURS = {"phishing": "1;31", "suspicious": "1;33", "benign": "32", "unreadable": "1;35"}
_LURE, _LESSER_LURE, _DIM, _BOLD = "1;30;43", "4", "2", "1"


class _Painter:
    """Writes its own few escape codes: a terminal library would add a tenth of a second to each start."""

    def __init__(self, colour: bool) -> None:
        self.colour = colour and not os.environ.get("NO_COLOR")

    def __call__(self, text: str, style: str = "") -> str:
        safe = inert(text)
        return f"\x1b[{style}m{safe}\x1b[0m" if self.colour and style and safe else safe

    def lure(self, text: str) -> str:
        return self(text, _LURE) if self.colour else f">>{self(text)}<<"

    def verdict(self, report: Report) -> str:
        score = "    " if report.score is None else f"{report.score:.2f}"
        return f"{self(f'{report.verdict.upper():<10}', _COLOURS[report.verdict])} {score}"


def detailed(report: Report, colour: bool = False) -> bytes:
    return _encode(_detailed(report, _Painter(colour)))


def brief(report: Report, colour: bool = False) -> bytes:
    return _encode(_brief(report, _Painter(colour)))


def summary(counts: Counter[str]) -> bytes:
    verdicts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in SEVERITY if counts[verdict])
    return _encode([f"\n{counts.total():,} messages: {verdicts}" if counts else "No messages found."])


def _encode(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _brief(report: Report, paint: _Painter) -> Iterator[str]:
    title = report.error or shorten(report.subject, 70)
    marks = "".join(f"  {paint(f'[{mark}]', _BOLD)}" for mark in content_marks(report))
    by = f"  {paint(f'reported by {shorten(report.reporter.address, 100)}', _DIM)}" if report.reporter else ""
    yield f"{paint.verdict(report)}  {paint(report.source, _DIM)}  {paint(title)}{marks}{by}"
    if report.flagged and report.evidence:
        yield " " * 17 + paint.lure(shorten(report.evidence[0].text, 200))


def _detailed(report: Report, paint: _Painter) -> Iterator[str]:
    yield f"{paint.verdict(report)}  {paint(report.source, _DIM)}"
    yield from (f"{name + ':':<9} {paint(shorten(value, 600))}" for name, value in _fields(report).items() if value)
    if report.text:
        yield ""
        yield from (f"  | {line}" for line in _highlighted(report, paint).split("\n"))
    exits = ordered_exits(report)
    sections = {
        "Evidence" if report.flagged else "Most suspect sentences": [
            f"{rank}. {item.text}  ({', '.join((f'{item.weight:.2f}', *item.cues))})"
            for rank, item in enumerate(report.evidence, 1)
        ],
        "Reasons": [_reason(reason) for reason in report.reasons],
        "Also found": [f"{finding.detail}  ({finding.code})" for finding in other_findings(report)],
        "Where it leads": [_exit(exit) for exit in exits[:SHOWN_EXITS]]
        + [f"and {len(exits) - SHOWN_EXITS:,} more"] * (len(exits) > SHOWN_EXITS),
        "Attachments": [f"{item.name or '(no name)'}  {item.type}  {item.sha256}" for item in report.attachments],
    }
    for title, lines in sections.items():
        if lines:
            yield f"\n{paint(title, _BOLD)}"
            yield from (f"  {paint(line)}" for line in lines)


def _fields(report: Report) -> dict[str, str | None]:
    envelope, reporter = report.envelope or Envelope(), report.reporter or Reporter("")
    address, name = sender_parts(report)
    origin = (envelope.sending_ip, envelope.return_path and f"bounces to {envelope.return_path}")
    return {
        "Error": report.error,
        "From": f"{shorten(name, 100)} <{address}>".lstrip() if address else name,
        "Reply-To": ", ".join(envelope.reply_to),
        "To": ", ".join(envelope.to),
        "Cc": ", ".join(envelope.cc),
        "Date": envelope.date and describe_date(envelope.date),
        "Subject": report.subject,
        "ID": envelope.message_id,
        "Origin": ", ".join(filter(None, origin)),
        "Checks": f"{describe_results(envelope)} {describe_trust(envelope)}".strip(),
        "Reporter": reporter.address,
        "Note": " ".join(reporter.note.split()),
        "Category": report.category,
        "Asks to": describe_ask(report.ask) if report.ask else None,
    }


def _reason(reason: Reason) -> str:
    rule = f"; {reason.rule}" if reason.rule else ""
    return f"{reason.weight:+5.1f} {reason.share:4.0%}  {reason.detail}  ({reason.code}{rule})"


def _exit(exit: Exit) -> str:
    shown = f'shown as "{shorten(exit.text, 60)}"; ' if exit.text and exit.kind in CLICKED else ""
    return f"{exit.kind:<7} {exit.target}  ({shown}{describe_exit(exit)})"


def _highlighted(report: Report, paint: _Painter) -> str:
    pieces = []
    for text, rank in excerpt(report, SHOWN_CHARACTERS):
        if rank == 1 and report.flagged:
            pieces.append(paint.lure(text))
        else:
            pieces.append(
                "\n".join(paint(line, _LESSER_LURE if rank and report.flagged else "") for line in text.split("\n"))
            )
    return "".join(pieces)
