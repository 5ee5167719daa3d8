"""However a known lure is filed, the mail is flagged or unreadable, and N mails in give N reports out."""

import gzip
import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

from filing import ENVELOPES, csv_of, emlx, json_lines_of, mbox_of, parquet_of, python_mailbox, records, xlsx_of, zip_of
from hypothesis import given, settings
from hypothesis import strategies as st
from mailing import LURE, PHISH, mail, prose

from lurelens.bulk.units import plan

ASIDES = ["", "\n\nFrom here on it is simple.", "\n\nFrom Monday 10:30 on\nWhere: room 4", '\n"Café", they said; a|b']
HEADERS = [
    ["Subject", "Body"],
    ["SUBJECT", "Body Text"],
    ["emailSubject", "bodyHtml"],
    ["Betreff", "Text"],
    ["Subject", "What it said"],
]
pick = st.sampled_from


def as_mailbox(draw, raws):
    content = mbox_of(raws, draw(pick(ENVELOPES)), draw(pick([b"\n", b"", b"\n\n"])))
    text = content.decode().replace("\n", draw(pick(["\n", "\r\n", "\r"])))
    name = draw(pick(["Inbox", "a.mbox", "a.MBX", "a.txt", "a.eml", "a.bak", "a.csv"]))
    return {name: text.encode(draw(pick(["utf-8", "utf-8-sig", "utf-16"])))}


def as_files(draw, raws):
    name = draw(pick(["{}.eml", "{}.EML", "{}", "msg.{}", ".{}.eml", "{}.old", "cur/179905680{}.M1.mx.example:2,S"]))
    pack = draw(pick([bytes, emlx, gzip.compress]))
    return {name.format(number): pack(raw) for number, raw in enumerate(raws)} | {"Inbox.msf": b"// <!-- <mdb:mork"}


def as_table(draw, rows):
    kind = draw(pick(["csv", "csv", "jsonl", "json", "wrapped", *["parquet"] * bool(find_spec("pyarrow")), "xlsx"]))
    titled = draw(pick([[], [["Reported mail"], []]])) + rows
    if kind == "csv":
        encoding = draw(pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        return {draw(pick(["a.csv", "a.TSV"])): csv_of(titled, draw(pick(",;\t|"))).encode(encoding)}
    if kind in ("json", "wrapped"):
        document = records(rows) if kind == "json" else {"count": len(rows), "value": records(rows)}
        return {draw(pick(["a.json", "a.jsonl", "a"])): json.dumps(document, indent=draw(pick([None, 2]))).encode()}
    if kind == "jsonl":
        return {draw(pick(["a.json", "a.jsonl", "a.txt"])): json_lines_of(rows).encode()}
    return {"a.parquet": parquet_of(rows)} if kind == "parquet" else {draw(pick(["a.xlsx", "a.csv"])): xlsx_of(titled)}


@settings(max_examples=200)
@given(st.lists(st.tuples(st.booleans(), pick(ASIDES)), min_size=1, max_size=4), st.data())
def test_every_mail_gets_its_report_and_every_lure_is_read(bundled, plans, data):
    draw = data.draw
    bodies = [(PHISH if is_lure else " ".join(prose(3, n))) + aside for n, (is_lure, aside) in enumerate(plans)]
    raws = [mail(body, subject=f"No {number}") for number, body in enumerate(bodies)]
    way = draw(pick(["mailbox", "files", "raw", "columns", "python"]))
    with tempfile.TemporaryDirectory() as folder:
        if way == "python":
            python_mailbox(draw(pick(["mbox", "Maildir", "MH", "MMDF"])), Path(folder, "box"), raws)
            files = {}
        elif way == "columns":
            files = as_table(draw, [draw(pick(HEADERS)), *([f"No {n}", body] for n, body in enumerate(bodies))])
        elif way == "raw":
            files = as_table(draw, [["id", "raw"], *([str(n), raw.decode()] for n, raw in enumerate(raws))])
        else:
            files = (as_mailbox if way == "mailbox" else as_files)(draw, raws)
        for packing in draw(st.lists(pick(["zip", "gz"]), max_size=2)) if files else ():
            if packing == "zip":
                files = {"a.zip": zip_of(files)}
            elif len(files) == 1:
                files = {f"{name}.gz": gzip.compress(content) for name, content in files.items()}
        for name, content in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        reports = [report for unit in plan([folder]) for report in bundled.scan_items(unit.items())]
    reports.sort(key=lambda report: report.subject)
    assert [report.subject for report in reports] == [f"No {number}" for number in range(len(plans))]
    for report, (is_lure, aside) in zip(reports, plans, strict=True):
        assert (LURE in report.text) == is_lure
        assert report.flagged or not is_lure
        assert " ".join(aside.split()) in " ".join(report.text.split())
