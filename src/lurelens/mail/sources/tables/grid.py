"""Rows of cells, from CSV or a worksheet: finding the header, and naming the cells below it."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.tables.columns import MAIL_ROLES, SEPARATORS, column_name, role_of, roles_of
from lurelens.mail.sources.tables.rows import NO_MAIL_COLUMN, Row, is_prose, named

TITLE_LINES = 30  # how far down the header row is looked for


def delimited_rows(lines: Iterator[str]) -> Iterator[Row]:
    csv.field_size_limit(limits.MESSAGE_BYTES)
    head = list(islice(lines, TITLE_LINES))
    splits = {mark: [_split(line, mark) for line in head] for mark in SEPARATORS}
    # Each line as the separator splits it that finds the most known names, and then the most cells.
    marks = [max(SEPARATORS, key=lambda mark: _fit(splits[mark][number])) for number in range(len(head))]
    header = find_header([splits[mark][number] for number, mark in enumerate(marks)])
    if header is None:
        raise UnreadableError(NO_MAIL_COLUMN)
    mark = marks[header]
    reader = csv.reader(chain(head[header + 1 :], lines), delimiter=mark, skipinitialspace=True, strict=True)

    def numbered() -> Iterator[tuple[int, list[str]] | UnreadableError]:
        while True:
            line = header + reader.line_num + 2
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                last = header + reader.line_num + 1
                lost = f", so lines {line} to {last} are not read" if last > line else ""
                yield UnreadableError(f"line {line} has unbalanced quotes ({error}){lost}")

    yield from named_rows(splits[mark][: header + 1], numbered(), f": quote text that holds {mark!r}")


def _split(line: str, mark: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True), [])


def _fit(cells: list[str]) -> tuple[int, int]:
    return len(roles_of([column_name(cell) for cell in cells])), len(cells)


def find_header(head: list[list[str]]) -> int | None:
    """The first row that names a mail column. A lone "Message" may be a title above it."""
    lone = None
    for number, cells in enumerate(head):
        roles = roles_of([column_name(cell) for cell in cells])
        if roles.isdisjoint(MAIL_ROLES):
            continue
        if len(roles) > 1 or (sum(map(bool, cells)) > 1 and not _is_caption(head, number)):
            return number
        lone = number if lone is None else lone
    return lone


def _is_caption(head: list[list[str]], number: int) -> bool:
    """Such as "Subject:, January's reports", where a better header follows."""
    names = ([column_name(cell) for cell in cells] for cells in head[number + 1 :])
    return any(len(roles := roles_of(row)) > 1 and not roles.isdisjoint(MAIL_ROLES) for row in names)


def named_rows(
    head: list[list[str]], rows: Iterable[tuple[int, list[str]] | UnreadableError], advice: str = ""
) -> Iterator[Row]:
    """`head` ends with the header. Each of `rows` has its line number."""
    header = [column_name(cell) for cell in head[-1]]
    names = list(named(zip(header, header, strict=True)))
    first_mail = next(place for place, name in enumerate(names) if role_of(name) in MAIL_ROLES)
    if any(sum(map(bool, cells)) > 1 and any(is_prose(cell, 120) for cell in cells) for cells in head[:-1]):
        yield UnreadableError(f"line {len(head)} is taken as the header, so the text above it is not read")
    for row in rows:
        if isinstance(row, UnreadableError):
            yield row
            continue
        line, cells = row
        if not any(map(str.strip, cells)) or (
            column_name(cells[first_mail % len(cells)]) == header[first_mail]
            and list(map(column_name, cells)) == header
        ):
            continue  # an empty row, or the header again where files were joined
        if cells == ["```"]:  # the end of a pasted code block
            continue
        if any(map(str.strip, cells[len(names) :])):
            yield UnreadableError(f"line {line} has more cells than the header{advice}")
        elif len(cells) <= first_mail:
            yield UnreadableError(f"line {line} has fewer cells than the header, and no mail")
        else:
            yield dict(zip(names, cells, strict=False))
