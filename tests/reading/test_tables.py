import base64
import io
import json
import sys

import pytest
from filing import csv_of, parquet_of, xlsx_of
from mailing import HONEST, LURE, mail

from lurelens.mail import limits
from lurelens.mail.parse import parse_message
from lurelens.mail.sources import streams
from lurelens.mail.sources.reader import read_stream


def read(name, content):
    """Each message or error. Notes go to standard output."""
    items = read_stream(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name, print)
    return [item.error or parse_message(item.raw) for item in items]


def texts(name, content):
    return [one if isinstance(one, str) else one.text for one in read(name, content)]


@pytest.mark.parametrize(
    "row",
    [
        {"subject": "Hi", "Beschreibung": LURE},
        {"subject": "Hi", "notes": LURE},
        {"subject": "Hi", "body": "", "details": LURE},
        {"subject": "Hi", "body": HONEST, "description": LURE},
        {"subject": "Hi", "text": HONEST, "html": f"<p>{LURE}</p>"},
        {"message": "17", "content": LURE},
        {"subject": "Hi", "": LURE},
        {"email": LURE, "label": "1"},
        {"subject": "Hi", "bodyPreview": LURE[:65], "body": LURE},
    ],
)
def test_long_text_is_judged_whatever_its_column_is_called(row):
    assert texts("a.csv", csv_of([row, row.values()]))[0].count(LURE[:65]) == 1


@pytest.mark.parametrize("row", [{"body": "Hi.", "comment": LURE}, {"body": "Hi.", "label": "1", "why": LURE}])
def test_a_remark_is_not_judged_and_that_is_said_once(row, capsys):
    assert texts("a.csv", csv_of([row, row.values(), row.values()])) == ["Hi.", "Hi."]
    assert capsys.readouterr().out.count("holds long text that is not judged") == 1


@pytest.mark.parametrize(
    "header",
    [["Subject", "Body", "From: (Name)", "From: (Address)"], ["Betreff", "Text", "Von: (Name)", "Von: (Adresse)"]],
)
def test_outlook_s_export_gives_the_sender(header):
    rows = [header, ["Hi", "One.", "Lee, Ann", "ann@lee.example"], ["Ho", "Two.", "Bo", "/O=CORP/OU=X/CN=BO"]]
    assert [one.sender for one in read("a.csv", csv_of(rows))] == ['"Lee, Ann" <ann@lee.example>', "Bo"]


TWO = [{"subject": "A", "body": "One."}, {"subject": "B", "body": "Two."}]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "document",
    [
        TWO,
        ["Subject: A\n\nOne.", "Subject: B\n\nTwo."],
        {"message": "ok", "data": TWO},
        {"result": {"mails": TWO}},
        {"m1": TWO[0], "m2": TWO[1]},
        [{"id": 1, "email": one} for one in TWO],
        {"subject": {"0": "A", "1": "B"}, "body": {"0": "One.", "1": "Two."}},
        [["subject", "body"], ["A", "One."], ["B", "Two."]],
        {"columns": ["subject", "body"], "data": [["A", "One."], ["B", "Two."]]},
        {"value": [{**one, "body": {"contentType": "text", "content": one["body"]}} for one in TWO]},
        [{"raw": base64.urlsafe_b64encode(mail(one["body"], one["subject"])).decode().rstrip("=")} for one in TWO],
        [{**one, "score": float("nan"), "attachments": [{"content": "x"}]} for one in TWO],
    ],
)
def test_json_as_programs_write_it(document, indent):
    assert texts("a.json", json.dumps(document, indent=indent)) == ["A\nOne.", "B\nTwo."]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", "subject,body\nA,One.\nB,Two."),
        ("a.json", "// exported\n" + json.dumps(TWO, indent=1)),
        ("a.json", "\n".join(json.dumps(one, indent=1) for one in TWO)),
        ("a.jsonl", "# exported\n" + ",\n".join(map(json.dumps, TWO))),
    ],
)
def test_a_table_pasted_from_a_code_block(name, table):
    assert texts(name, f"```{name[2:]}\n{table}\n```\n") == ["A\nOne.", "B\nTwo."]


def test_a_mail_is_not_mistaken_for_a_wrapper_of_its_replies():
    assert LURE in texts("a.json", json.dumps({"body": LURE, "replies": TWO}))[0]


def test_a_parquet_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100_000)
    items = list(read_stream(io.BytesIO(parquet_of([["raw"], *[[b"x" * 50_000]] * 1000])), "a.parquet", print))
    assert "times compression" in items[-1].error and len(items) < 100


def test_a_damaged_first_line_costs_only_itself():
    assert texts("a.jsonl", '{"subject": "A",\n{"text": "Two."}\n') == ["line 1 is not a JSON object", "Two."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[{"body": "One."},', "not valid JSON"),
        ("a.json", '{"name": "a package"}', "no column holds mail"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.jsonl", '{"body": "One.", "body": "Two."}', "two columns named"),
        ("a.csv", 'subject,body\nA,"open\nB,Two.\nC,Three.\n', "lines 2 to 4 are not read"),
        ("a.csv", f"a,b\n1,{LURE * 2}\n2,text\n3,more\n", "the text above it is not read"),
        ("a.xlsx", "subject,body\n", "not a readable workbook"),
        ("a.xlsx", xlsx_of([["name"], ["Ann"]]), "no column holds mail"),
        (
            "a.xlsx",
            xlsx_of([["body"], ["Hi"]], extra='<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
            "workbook",
        ),
    ],
    ids=range(9),
)
def test_a_table_that_cannot_be_read_names_the_cause(name, content, cause):
    assert cause in texts(name, content)[0]


def test_a_file_of_bad_rows_is_given_up():
    found = texts("a.jsonl", "x\n" * 50_000)
    assert len(found) == 1001 and "the rest is not read" in found[-1]


def test_every_sheet_is_read_with_the_links_behind_its_cells(capsys):
    sheets = [["Read me"]], [["Subject", "Body"], ["A", "Click here"]], [], [["Title"], ["text"], ["Two."]]
    first, second = read("a.xlsx", xlsx_of(*sheets, link=("B2", "https://evil.example/")))
    assert ([link.url for link in first.content.links], second.text) == (["https://evil.example/"], "Two.")
    assert "skipped the sheet 'S0'" in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_table_is_decoded_alike_across_its_blocks(encoding, newline, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 37)
    content = newline.join(["subject,body", *["Hi,Schöne Grüße für 5 €"] * 20]).encode(encoding)
    assert texts("a.csv", content) == ["Hi\nSchöne Grüße für 5 €"] * 20


def test_a_raw_cell_of_text_is_not_decoded_twice():
    raw = mail("Schöne Grüße").decode().replace("utf-8", "iso-8859-1")
    assert texts("a.csv", csv_of([["raw"], [raw]])) == ["Hello\nSchöne Grüße"]
    assert texts("a.parquet", parquet_of([["raw"], [raw.encode("latin-1")]])) == ["Hello\nSchöne Grüße"]


def test_parquet_without_its_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    (item,) = read_stream(io.BytesIO(b"PAR1\x15"), "a.parquet", print)
    assert 'pip install ".[parquet]"' in item.error
