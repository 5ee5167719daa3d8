"""Reports as CSV that a spreadsheet opens without running anything."""

import csv
import io
import re
from collections.abc import Iterable

from lurelens.report import Report
from lurelens.safe_text import printable

COLUMNS = "source verdict score category subject sender lure cues findings links attachments model error".split()
LONGEST_CELL = 32_000  # Excel's own limit is just above

# Also after a semicolon, where a spreadsheet set to that separator starts a new cell.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]{0,200}[=+\-@＝＋－＠])""")


def header() -> bytes:
    return _line(COLUMNS)


def row(report: Report) -> bytes:
    lure = report.evidence[0] if report.evidence else None
    return _line(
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
        )
    )


def _line(cells: Iterable[str | None]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(_FORMULA_START.sub(r"\1'", printable((cell or "")[:LONGEST_CELL])) for cell in cells)
    return line.getvalue().encode()
