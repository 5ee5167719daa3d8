"""The analyst's corrections as DATA: a Parquet table of labelled, whole messages."""

from collections.abc import Iterator
from typing import IO

from lurelens.mail.item import Item, batched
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
        yield Item(report.source, raw, columns=columns)
