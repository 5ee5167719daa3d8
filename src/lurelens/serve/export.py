"""The analyst's corrections as DATA: a Parquet table of labelled, whole messages."""

from collections.abc import Iterable, Iterator
from typing import IO

from lurelens.mail.sources.item import Item, batched
from lurelens.serve.original import judged_message
from lurelens.serve.reviews import standing
from lurelens.serve.service import Service


def write_corrections(service: Service, out: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    text = pyarrow.string()
    columns = {"id": text, "label": text, "raw": pyarrow.binary(), "lures": pyarrow.list_(text)}
    columns |= {"rating": pyarrow.int8(), **dict.fromkeys(("model_verdict", "model", "reviewer", "reviewed"), text)}
    schema = pyarrow.schema(columns)
    with pyarrow.parquet.ParquetWriter(out, schema) as writer:
        for batch in batched(corrections(service, sorted(service.reviews.most_telling())), count=1000, size=16_000_000):
            writer.write_table(pyarrow.Table.from_pylist([{"raw": item.raw, **item.columns} for item in batch], schema))


def corrections(service: Service, ids: Iterable[int]) -> Iterator[Item]:
    for id in ids:
        mail, raw, said = service.store.get(id), service.store.raw(id), standing(service.reviews.history(id))
        if not (mail and raw and "label" in said):  # deleted or taken back meanwhile, or never fetched
            continue
        entry, report = mail
        verdict = said["label"]
        columns = {
            "id": str(id),
            "label": verdict.value,
            "lures": [said["lure"].value] if verdict.value == "phishing" and "lure" in said else [],
            "rating": entry.rating,
            "model_verdict": verdict.model_verdict,
            "model": verdict.model,
            "reviewer": verdict.who,
            "reviewed": verdict.at,
        }
        yield Item(report.source, judged_message(raw, report), columns=columns)
