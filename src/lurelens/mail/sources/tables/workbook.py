"""Rows from Excel and OpenDocument workbooks.

The library holds a sheet as a full grid, so one far-off cell can ask for more memory than there is, and then it ends
the process. It therefore runs in a child, which prints a line of JSON for each sheet's name and each row.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import IO, Any

from lurelens.errors import UnreadableError
from lurelens.mail.sources.streams import Allowance
from lurelens.mail.sources.tables.grid import TITLE_LINES, find_header, named_rows
from lurelens.mail.sources.tables.rows import NO_MAIL_COLUMN, Row, is_prose

SECONDS = 10  # of processor time, and two more for each megabyte
MEMORY_BYTES = 1_000_000_000  # and 30 more for each byte

Line = tuple[str, int, list[str]]  # the sheet, the row's number, its cells


def workbook_rows(stream: IO[bytes], note: Callable[[str], None]) -> Iterator[Row]:
    """Those of every sheet that has a mail column."""
    has_mail = False
    for sheet, lines in groupby(_lines(stream), key=lambda line: line[0]):
        rows = ((number, cells) for _, number, cells in lines)
        head = list(islice(rows, TITLE_LINES))
        header = find_header([cells for _, cells in head])
        if header is not None:
            has_mail = True
            below = (row for part in (head[header + 1 :], rows) for row in part)
            yield from named_rows([cells for _, cells in head[: header + 1]], below)
        elif any(sum(map(bool, cells)) > 1 and any(map(is_prose, cells)) for _, cells in head):
            yield UnreadableError(f"sheet {sheet!r}: {NO_MAIL_COLUMN}")
            has_mail = True
        else:
            note(f"skipped the sheet {sheet!r}, which has no mail column")
    if not has_mail:
        raise UnreadableError(NO_MAIL_COLUMN)


def _lines(stream: IO[bytes]) -> Iterator[Line]:
    environment = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    environment |= {name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    allowance = Allowance()  # one long text may be shared by a million cells
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        allowance.packed = copy.tell()
        copy.seek(0)
        command = [sys.executable, "-P", "-m", __name__]  # -P: the current folder may hold hostile files
        pipes: dict[str, Any] = {"stdin": copy, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment, **pipes) as child:
            try:
                for text in child.stdout or ():
                    allowance.charge(len(text))
                    line = json.loads(text) if text.endswith(b"\n") else None
                    if isinstance(line, list):
                        yield line[0], line[1], line[2]
                    elif line:
                        raise UnreadableError(f"not a readable workbook: {line}")
                if child.wait():
                    raise UnreadableError("the workbook is damaged, or over the limits of time and memory for its size")
            finally:
                child.kill()


def _print_rows() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if sys.platform != "win32":
        import resource

        size = os.fstat(0).st_size
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS + size // 500_000,) * 2)
        with suppress(ValueError, OSError):  # macOS refuses
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES + 30 * size,) * 2)
    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    for name in [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]:
        sheet, targets = _open_sheet(book, name)
        for number, row in enumerate(sheet.to_python(skip_empty_area=False)):
            cells = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]
            for place, target in targets.get(number, ()):
                if place < len(cells) and target not in cells[place]:
                    cells[place] += f" {target}"
            if any(cells):
                print(json.dumps([name, number + 1, cells]))


def _open_sheet(book: Any, name: str) -> tuple[Any, dict[int, list[tuple[int, str]]]]:
    """The sheet, and by row the links that its cells lead to without showing them."""
    from python_calamine import HyperlinksNotSupported

    targets: dict[int, list[tuple[int, str]]] = {}
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=True)
        for link in sheet.hyperlinks:
            if link.target and not link.target.startswith("mailto:"):
                targets.setdefault(link.range[0][0], []).append((link.range[0][1], link.target))
    except HyperlinksNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return sheet, targets


if __name__ == "__main__":
    try:
        _print_rows()
    except Exception as error:
        print(json.dumps(str(error)[:200] or type(error).__name__))
