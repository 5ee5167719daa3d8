"""Mail kept in tables: CSV, TSV, JSON Lines and Parquet, one message a row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import orjson
import webencodings

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.compose import compose
from lurelens.mail.sources.item import Item

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")

# Column names for each role, the preferred one first.
_RAW = ("raw", "raw_message", "eml")
_BODY = ("body", "text", "email_text", "email_body", "message", "content", "html", "text_combined")
_SUBJECT = ("subject", "email_subject")
_SENDER = ("sender", "from")
_MAIL_COLUMNS = frozenset(_RAW + _BODY + _SUBJECT)
_NO_MAIL_COLUMN = "no column holds mail: name one 'raw' (whole messages), or 'subject', 'body' or 'text'"
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30  # how far down the header row is looked for

Row = dict[str, Any] | UnreadableError


def read_table(stream: io.BufferedReader, suffix: str, source: str) -> Iterator[Item]:
    """An item per row that is not empty, numbered from 1."""
    if suffix == ".parquet":
        rows = _parquet_rows(stream)
    else:
        lines = _lines(stream)
        rows = _delimited_rows(lines) if suffix in (".csv", ".tsv") else _json_rows(lines)
    for number, row in enumerate(rows, 1):
        yield _to_item(f"{source}#{number}", row)


def _column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _to_item(source: str, row: Row) -> Item:
    if isinstance(row, UnreadableError):
        return Item(source, error=str(row))
    if _MAIL_COLUMNS.isdisjoint(row):
        return Item(source, error=_NO_MAIL_COLUMN)

    def take(names: tuple[str, ...]) -> Any:
        return next((row.pop(name) for name in names if row.get(name)), "")

    raw = take(_RAW)
    if not raw:
        subject, sender, body = (
            cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
            for cell in map(take, (_SUBJECT, _SENDER, _BODY))
        )
        raw = compose(subject, sender, body) if subject or sender else body  # a lone text may be a whole mail
    return Item(source, raw if isinstance(raw, bytes) else str(raw).encode(errors="replace"), columns=row)


def _lines(stream: io.BufferedReader) -> Iterator[str]:
    encoding = webencodings.decode(stream.peek(4)[:4], webencodings.UTF8)[1]
    text = io.TextIOWrapper(stream, encoding.name, newline="")
    try:
        for number, line in enumerate(iter(lambda: text.readline(limits.MESSAGE_BYTES + 1), "")):
            limits.enforce(len(line), limits.MESSAGE_BYTES, "characters in a line of a table")
            yield line if number else line.removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise UnreadableError(f"the table is not {encoding.name} text ({error.reason}): save it as UTF-8") from error


def _json_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        try:
            yield {_column_name(name): cell for name, cell in orjson.loads(line).items()}
        except (ValueError, AttributeError):
            yield UnreadableError(f"line {number} is not a JSON object")


def _delimited_rows(lines: Iterator[str]) -> Iterator[Row]:
    csv.field_size_limit(limits.MESSAGE_BYTES)
    head = list(islice(lines, _TITLE_LINES))
    header_line, separator, names = _find_header(head)
    reader = csv.reader(chain(head[header_line + 1 :], lines), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = header_line + reader.line_num + 2
        try:
            cells = next(reader, None)
        except csv.Error as error:
            yield UnreadableError(f"line {line} has unbalanced quotes ({error})")
            continue
        if cells is None:
            return
        if not any(map(str.strip, cells)) or (
            len(cells[0]) < 80 and [_column_name(cell[:80]) for cell in cells] == names
        ):
            continue  # an empty row, or the header again where files were joined
        if any(map(str.strip, cells[len(names) :])):
            yield UnreadableError(f"line {line} has more cells than the header: quote text that holds {separator!r}")
        elif _MAIL_COLUMNS.isdisjoint(names[: len(cells)]):
            yield UnreadableError(f"line {line} has fewer cells than the header, and no mail")
        else:
            yield dict(zip(names, cells, strict=False))


def _find_header(head: list[str]) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its names: the first line that names a mail column."""
    found: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(head):
        splits = [
            (
                number,
                mark,
                [
                    _column_name(cell)
                    for cell in next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True), [])
                ],
            )
            for mark in _SEPARATORS
        ]
        found += sorted(
            (split for split in splits if _MAIL_COLUMNS.intersection(split[2])), key=lambda split: -len(split[2])
        )[:1]
        if found and len(found[-1][2]) > 1:  # a lone "Message" may be a title above the header
            found = found[-1:]
            break
    if not found:
        raise UnreadableError(_NO_MAIL_COLUMN)
    names = found[0][2]
    if repeated := {name for name in names if names.count(name) > 1 and name in (*_MAIL_COLUMNS, "label")}:
        raise UnreadableError(f"the header has two columns named {min(repeated)!r}: remove or rename one")
    return found[0]


def _parquet_rows(stream: IO[bytes]) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = [_column_name(name) for name in table.schema_arrow.names]
        if _MAIL_COLUMNS.isdisjoint(names):
            raise UnreadableError(_NO_MAIL_COLUMN)
        for batch in table.iter_batches(batch_size=64, use_threads=False):
            yield from batch.rename_columns(names).to_pylist()
    except pyarrow.ArrowException as error:
        raise UnreadableError(f"not a readable Parquet file: {error}") from error
