"""Reports as one self-contained page, worst first."""

import tempfile
from collections.abc import Iterable, Iterator

from lurelens.judge.verdict import SEVERITY
from lurelens.render.pages import templates
from lurelens.report import Report

OPEN_MAILS = 10  # so many of the worst start unfolded
IN_MEMORY_BYTES = 16_000_000


def render(reports: Iterable[Report]) -> Iterator[bytes]:
    """Only a sort key per mail stays in memory: the markup of a large mailbox waits in an unnamed file."""
    entry = templates().get_template("mail.html").module.entry  # type: ignore[attr-defined]
    places: dict[str, list[tuple[float, int, int]]] = {verdict: [] for verdict in SEVERITY}
    models: dict[str, None] = {}
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        for report in reports:
            places[report.verdict].append((-(report.score or 0), spool.tell(), spool.write(entry(report).encode())))
            models[report.model] = None

        def entries(verdict: str) -> Iterator[str]:
            for _, start, size in sorted(places[verdict]):
                spool.seek(start)
                yield spool.read(size).decode()

        counts = {verdict: len(found) for verdict, found in places.items() if found}
        page = templates().get_template("report.html")
        for piece in page.generate(counts=counts, entries=entries, models=models, open_mails=OPEN_MAILS):
            yield piece.encode()
