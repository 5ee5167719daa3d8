"""Reports as CSV that a spreadsheet opens without running anything."""

import csv
import io
import re
from collections.abc import Iterable

from lurelens.mail.envelope import Envelope
from lurelens.render.plain_words import describe_results
from lurelens.report import Report, Reporter
from lurelens.safe_text import printable

COLUMNS = """source verdict score category subject sender lure cues findings links attachments model error
ask reasons lure_exit from_address to cc date message_id reply_to return_path sending_ip authentication
authentication_trusted reporter reporter_note""".split()
LONGEST_CELL = 32_000  # Excel's own limit is just above

# Also after a semicolon, where a spreadsheet set to that separator starts a new cell.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]{0,200}[=+\-@＝＋－＠])""")


def header() -> bytes:
    return line(COLUMNS)


def row(report: Report) -> bytes:
    lure = report.evidence[0] if report.evidence else None
    envelope, reporter = report.envelope or Envelope(), report.reporter or Reporter("")
    return line(
        (
            report.source,
            report.verdict,
            "" if report.score is None else f"{report.score:.6f}",
            report.category,
            report.subject,
            report.sender,
            lure.text if lure else "",
            ", ".join(lure.cues) if lure else "",
            " ".join(finding.code for finding in report.findings),
            " ".join(report.links),
            " | ".join(attachment.name or attachment.type for attachment in report.attachments),
            report.model,
            report.error,
            report.ask.kind if report.ask else "",
            " ".join(f"{reason.code}:{reason.weight:+.1f}" for reason in report.reasons),
            next((exit.target for exit in report.exits if exit.is_lure), ""),
            envelope.from_address,
            " ".join(envelope.to),
            " ".join(envelope.cc),
            envelope.date,
            envelope.message_id,
            " ".join(envelope.reply_to),
            envelope.return_path,
            envelope.sending_ip,
            describe_results(envelope),
            str(envelope.is_trusted).lower() if envelope.authentication else "",
            reporter.address,
            " ".join(reporter.note.split()),
        )
    )


def line(cells: Iterable[str | None]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(_FORMULA_START.sub(r"\1'", printable((cell or "")[:LONGEST_CELL])) for cell in cells)
    return text.getvalue().encode()
