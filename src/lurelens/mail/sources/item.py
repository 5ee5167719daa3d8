"""One message on its way from a source to the parser."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Item:
    source: str
    raw: bytes = b""
    error: str | None = None  # why there is nothing to parse
    columns: dict[str, Any] = field(default_factory=dict)  # a table row's other cells, by lower-case name
    end: int | None = None  # its end's offset, in an uncompressed mbox
    authentication: str | None = None  # the receiving server's results, if they came beside the mail and not in it


def batched(items: Iterable[Item], count: int = 64, size: int = 2_000_000) -> Iterator[list[Item]]:
    """Runs of at most `count` items, ended early once they hold `size` bytes."""
    batch: list[Item] = []
    held = 0
    for item in items:
        batch.append(item)
        held += len(item.raw)
        if len(batch) == count or held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
