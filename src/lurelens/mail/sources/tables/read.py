"""A table of any format to its messages."""

import io
import os
from collections.abc import Callable, Iterator
from typing import IO

from lurelens.errors import UnreadableError, needs_extra
from lurelens.mail import limits
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.streams import Allowance, chunks_of, seekable
from lurelens.mail.sources.tables.columns import MAIL_ROLES, roles_of
from lurelens.mail.sources.tables.grid import delimited_rows
from lurelens.mail.sources.tables.json_rows import json_rows
from lurelens.mail.sources.tables.rows import NO_MAIL_COLUMN, Row, RowReader, named
from lurelens.mail.text.decoding import decode_text

BAD_ROWS = 1_000  # in a row; past that it is no table, and its reports would be far larger than itself
_BATCH_BYTES = 400_000_000
_ROW_COST = 500  # in bytes, since a run of empty rows takes none


def read_table(stream: IO[bytes], kind: str, source: str, note: Callable[[str], None]) -> Iterator[Item]:
    """An item per row that is not empty, numbered from 1."""
    if kind == "parquet":
        rows = _parquet_rows(stream)
    elif kind == "workbook":
        from lurelens.mail.sources.tables.workbook import workbook_rows

        rows = workbook_rows(stream, lambda text: note(f"{source}: {text}"))
    else:
        rows = (delimited_rows if kind == "delimited" else json_rows)(_lines(stream))
    reader = RowReader(source, note)
    number = bad = 0
    for number, row in enumerate(rows, 1):
        item = reader.item(number, row)
        bad = bad + 1 if item.error else 0
        limits.enforce(bad, BAD_ROWS, "unreadable rows one after another, so the rest is not read")
        yield item
    if not number:
        note(f"{source}: the table has no rows")


def _lines(stream: IO[bytes]) -> Iterator[str]:
    for block in _blocks(stream):
        yield from io.StringIO(decode_text(block), newline="")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole lines, so that no character is cut in two and a large table is never held."""
    pieces: list[bytes] = []
    size = 0
    for chunk in chunks_of(stream):
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if cut:
            yield b"".join([*pieces, chunk[:cut]])
            pieces, size = [], 0
        pieces.append(chunk[cut:])
        size += len(chunk) - cut
        limits.enforce(size, limits.MESSAGE_BYTES, "bytes in a line of a table")
    yield b"".join(pieces)


def _parquet_rows(stream: IO[bytes]) -> Iterator[Row]:
    with needs_extra("parquet"):
        import pyarrow
        import pyarrow.parquet

    allowance = Allowance()
    try:
        with seekable(stream) as file:
            allowance.packed = file.seek(0, os.SEEK_END)
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = list(named((name, None) for name in table.schema_arrow.names))
            if MAIL_ROLES.isdisjoint(roles_of(names)):
                raise UnreadableError(NO_MAIL_COLUMN)
            # Rows may all repeat one huge value that is stored once.
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            largest = max((group.total_byte_size for group in groups), default=0)
            allowance.charge(largest)
            rows = min(64, max(1, _BATCH_BYTES // max(largest, 1)))
            for batch in table.iter_batches(batch_size=rows, use_threads=False):
                allowance.charge(batch.nbytes + _ROW_COST * len(batch))
                yield from batch.rename_columns(names).to_pylist()
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise UnreadableError(f"not a readable Parquet file: {error}") from error
