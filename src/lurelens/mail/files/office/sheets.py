"""The words of a binary workbook: .xls or .xlsb."""

import io

from python_calamine import CalamineWorkbook, SheetTypeEnum

from lurelens.mail.files.opened import Opened


def read_sheets(data: bytes, opened: Opened) -> None:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.MacroSheet:
            opened.hazards.append("has macros")
        elif sheet.typ == SheetTypeEnum.WorkSheet:
            rows = workbook.get_sheet_by_name(sheet.name).to_python()
            cells = dict.fromkeys(cell for row in rows for cell in row if isinstance(cell, str))
            opened.add_text("\n\n".join(cells) + "\n\n")
