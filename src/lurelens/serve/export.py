"""The analyst's corrections as DATA: a Parquet table of labelled, whole messages."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from lurelens.errors import UnreadableError
from lurelens.mail.limits import Budget
from lurelens.mail.mime.tree import parse_mime, part_bytes
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.compose import compose
from lurelens.mail.sources.item import Item, batched
from lurelens.report import Report
from lurelens.serve.store import Store


def write_corrections(store: Store, out: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    text = pyarrow.string()
    columns = {"id": text, "label": text, "raw": pyarrow.binary(), "lures": pyarrow.list_(text)}
    schema = pyarrow.schema({**columns, "rating": pyarrow.int8(), "model_verdict": text, "model": text})
    with pyarrow.parquet.ParquetWriter(out, schema) as writer:
        for batch in batched(_corrections(store), count=1000, size=16_000_000):
            writer.write_table(pyarrow.Table.from_pylist([{"raw": item.raw, **item.columns} for item in batch], schema))


def _corrections(store: Store) -> Iterator[Item]:
    for id in sorted(entry.id for entry in store.queue("reviewed")):
        mail, raw = store.get(id), store.raw(id)
        if not (mail and raw and mail[0].label):  # deleted or taken back meanwhile, or never fetched
            continue
        entry, report = mail
        has_lure = entry.label == "phishing" and entry.lure_end is not None
        columns = {
            "id": str(id),
            "label": entry.label,
            "lures": [report.text[entry.lure_start : entry.lure_end]] if has_lure else [],
            "rating": entry.rating,
            "model_verdict": report.verdict,
            "model": report.model,
        }
        yield Item(report.source, judged_message(raw, report), columns=columns)


def judged_message(raw: bytes, report: Report) -> bytes:
    """The message that the analyst saw. Their label for a forwarded mail must not be learnt for the note around it."""
    if not any(finding.code == "attached_message" for finding in report.findings):
        return raw
    # One inside an Outlook file has no bytes of its own, so it is rebuilt from its text.
    body = report.text.removeprefix(report.subject).lstrip("\n")
    return _find_by_text(raw, report.text, Budget(), 0) or compose(report.subject, report.sender, body)


def _find_by_text(raw: bytes, text: str, budget: Budget, depth: int) -> bytes | None:
    with suppress(UnreadableError):
        message = parse_message(raw)
        if message.text == text:
            return raw
        for part in parse_mime(raw, budget, depth).walk() if message.content.attached else ():
            is_file = not part.is_multipart() and (part.get_content_maintype() != "text" or part.get_filename())
            if is_file and (found := _find_by_text(part_bytes(part), text, budget, depth + 1)):
                return found
    return None
