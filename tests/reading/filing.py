"""The ways in which people and programs file mail."""

import csv
import html
import importlib
import io
import json
import mailbox
import zipfile

import pytest

ENVELOPES = [
    b"From MAILER-DAEMON Mon Jan  4 10:00:00 2027",
    b"From - Mon Jan 04 10:00:00 2027",  # Thunderbird
    b"From 1787654321098765432@xxx Mon Jan 04 10:00:00 +0000 2027",  # Google Takeout
    b"From ???@??? Mon Jan 04 10:00:00 2027",  # Eudora
    b'From "Ann Lee" Mon Jan  4 10:00:00 2027',
    b"From a@b.example Mon, 4 Jan 2027 10:00:00 +0100 (CET)",
    b"From a@b.example 2027-01-04T10:00:00Z",
    b"From a@b.example Mo Jan  4 10:00:00 CET 2027",
    b"From a at b.example  Mon Jan  4 10:00:00 2027",  # Mailman
    b"From a@b.example 04.01.2027 10:00",
    b"From a@b.example 1799056800",
    b"From a@b.example",
    b"From ",
]
PLIST = b'<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">\n<dict/>\n</plist>\n'


def mbox_of(raws, envelope=ENVELOPES[0], gap=b"\n"):
    return b"".join(envelope + b"\n" + raw + gap for raw in raws)


def emlx(raw):
    return b"%-10d\n%s%s" % (len(raw), raw, PLIST)


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def python_mailbox(kind, path, raws):
    box = getattr(mailbox, kind)(path)
    for raw in raws:
        box.add(raw)
    box.close()
    return path


def csv_of(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def json_lines_of(rows):
    return "".join(json.dumps(record) + "\n" for record in records(rows))


def parquet_of(rows):
    pyarrow = pytest.importorskip("pyarrow", reason="needs the parquet extra")
    out = io.BytesIO()
    importlib.import_module("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(records(rows)), out)
    return out.getvalue()


def xlsx_of(*sheets, extra="", link=None):
    """`extra` is XML for more rows of each sheet; `link` is a cell's name and where it leads."""
    space = "http://schemas.openxmlformats.org"
    kinds = f"{space}/officeDocument/2006/relationships"

    def relations(*entries):
        listed = "".join(f'<Relationship Id="{id}" Type="{kinds}/{kind}" Target="{to}"/>' for id, kind, to in entries)
        return f'<Relationships xmlns="{space}/package/2006/relationships">{listed}</Relationships>'

    numbers = range(len(sheets))
    names = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
    files = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relations(("r", "officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relations(*((f"r{n}", "worksheet", f"worksheets/s{n}.xml") for n in numbers)),
    }
    for n, rows in enumerate(sheets):
        cells = ("".join(f'<c t="inlineStr"><is><t>{html.escape(cell)}</t></is></c>' for cell in row) for row in rows)
        data = "".join(f"<row>{row}</row>" for row in cells) + extra
        links = f'<hyperlinks><hyperlink ref="{link[0]}" r:id="h"/></hyperlinks>' if link else ""
        files[f"xl/worksheets/s{n}.xml"] = (
            f'<worksheet xmlns:r="{kinds}"><sheetData>{data}</sheetData>{links}</worksheet>'
        )
        if link:
            files[f"xl/worksheets/_rels/s{n}.xml.rels"] = relations(("h", "hyperlink", link[1]))
    return zip_of(files)
