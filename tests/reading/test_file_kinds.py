import gzip
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from filing import ENVELOPES, PLIST, emlx, mbox_of, python_mailbox, zip_of
from mailing import COMMAND, PHISH, json_lines, lurelens, mail, multipart, part

from lurelens.bulk import units
from lurelens.data.labelled import read_labelled
from lurelens.mail import limits
from lurelens.mail.sources.paths import read_paths
from lurelens.mail.sources.reader import read_stream


def read(name, content):
    return list(read_stream(io.BytesIO(content), name, print))


def test_an_mbox_keeps_messages_that_start_oddly(tmp_path, monkeypatch):
    odd = [b"No headers at all.\n", b"", b"\nA blank line first.\n", b"Subject : spaced\n\nHi.\n", mail()]
    path = python_mailbox("mbox", tmp_path / "box", odd)
    assert [item.raw.strip() for item in read_paths([path])] == [raw.strip() for raw in odd]
    for name, value in (("SMALL_FILE_BYTES", 0), ("UNIT_MAILS", 2)):
        monkeypatch.setattr(units, name, value)
    assert [item.raw.strip() for unit in units.plan([str(path)]) for item in unit.items()] == [r.strip() for r in odd]


@pytest.mark.parametrize("older", [b">From x@y.example Sun Jan  3 09:00:00 2027\n", ENVELOPES[1] + b"\n"])
@pytest.mark.parametrize("envelope", ENVELOPES)
def test_an_older_envelope_is_no_message_and_no_header(envelope, older):
    assert [item.raw.strip() for item in read("box", mbox_of([older + mail()] * 2, envelope))] == [mail().strip()] * 2
    assert len(read("box", mbox_of([mail(headers="Importance: high\n")] * 2, envelope))) == 2


def test_joined_mboxes_with_byte_order_marks_and_a_first_message_with_no_envelope():
    assert len(read("box", (b"\xef\xbb\xbf" + mbox_of([mail(), mail()])) * 2)) == 4
    assert len(read("a.mbox", mail() + mbox_of([mail()]))) == 2


@pytest.mark.parametrize("name", ["a.eml", "cur/1799056800.M1.host:2,S"])
def test_a_sender_cannot_cut_a_single_message_with_an_envelope_line(name):
    cut = part("text/plain", b"Hi.\n\n" + mbox_of([b"Subject: Other\n\nNothing.\n"]))
    raw = ENVELOPES[0] + b"\n" + multipart("mixed", cut, part("text/plain", PHISH))
    assert [(item.source, item.raw) for item in read(name, raw)] == [(name, raw)]
    assert len(read(name, mbox_of([multipart("mixed", part("text/plain", "Hi."))] * 2))) == 2


def test_emlx_loses_only_its_count_and_property_list():
    for content in (emlx(mail()), b"7\n" + mail() + PLIST, b"99999\n" + mail()):
        assert [item.raw for item in read("1.emlx", content)] == [mail()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.py", b"print('hello')\n"),
        ("notes.md", b"# Notes\n\nSee you on Tuesday.\n"),
        ("letter.docx", zip_of({"[Content_Types].xml": "", "word/document.xml": "Hello"})),
        ("letter", b"{\\rtf1 Hello}"),
        ("mail.7z", b"7z\xbc\xaf\x27\x1c"),
        ("program", b"\x7fELF\x02\x01\x01" + bytes(50)),
        ("dovecot-uidlist", b"3 V1 N2\n"),
    ],
)
def test_a_file_of_unknown_kind_is_named_and_not_scored(name, content):
    assert [item.error.partition(":")[0] for item in read(name, content)] == [
        f"{name} is not a kind of file that is read"
    ]


@pytest.mark.parametrize("name", ["-", "pasted", "a.TXT", "a.html", "00042.9f3c", "msg.17"])
@pytest.mark.parametrize("text", [PHISH, "Subject, body and all: read this\nnow.", "[EXTERNAL] Hello", "{name}, hello"])
def test_pasted_text_stays_one_text(name, text):
    assert [item.raw for item in read(name, text.encode())] == [text.encode()]


@pytest.mark.parametrize("content", [b"%PDF-1.4\n", b"\x89PNG\r\n\x1a\n\0\0"])
def test_a_pdf_or_picture_goes_to_the_parser_under_any_name(content):
    assert [item.raw for item in read("scan.bin", content)] == [content]


def test_no_file_in_a_folder_is_passed_over_unsaid(tmp_path):
    kept = {
        "cur/1": mail(),
        "new/2": mail(),
        "beside.eml": mail(),
        ".a.eml": mail(),
        "subscriptions": mbox_of([mail()]),
    }
    skipped = {"Inbox.msf": b"x", "dovecot.index": b"\0", ".DS_Store": b"\0", "._a.eml": b"\0\5\x16\7", "Trash": b""}
    for name, content in (kept | skipped | {"tmp/3": mail(), "cur/.git/x": b"x", "empty.eml": b""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "out.jsonl").open("wb") as out:
        done = subprocess.run([*COMMAND, "scan", ".", "-f", "jsonl"], cwd=tmp_path, stdout=out, stderr=subprocess.PIPE)
    sources = {report["source"][2:].partition("#")[0] for report in json_lines((tmp_path / "out.jsonl").read_bytes())}
    assert sources == {*kept, "empty.eml"}
    assert all(f"{name} (".encode() in done.stderr for name in (*skipped, "tmp", ".git", "pipe", "out.jsonl"))
    assert not list(read_paths([tmp_path / "Inbox.msf"]))


@pytest.mark.parametrize(
    "content", [zip_of({"a.eml": mail(), "b.eml": os.urandom(70_000).hex()}), b"subject,body\na,b\nc,d"]
)
def test_a_pipe_carries_a_zip_or_a_table(content):
    assert len(json_lines(lurelens("scan", "-", "-f", "jsonl", stdin=content).stdout)) == 2


def test_each_member_of_a_zip_has_its_own_outcome(capsys):
    files = {"a/": "", "a/1.eml": mail(), "__MACOSX/a/._1.eml": b"\0\5\x16\7", "x.exe": b"MZ\0", "b": mbox_of([mail()])}
    packed = zip_of({"bad.eml": b"intact"} | files, zipfile.ZIP_STORED).replace(b"intact", b"spoilt")
    assert [(item.source, bool(item.error)) for item in read("m.zip", packed)] == [
        ("m.zip/bad.eml", True),
        ("m.zip/a/1.eml", False),
        ("m.zip/x.exe", True),
        ("m.zip/b#1", False),
    ]
    assert "._1.eml (hidden)" in capsys.readouterr().out


def locked(packed):
    flags = packed.index(b"PK\1\2") + 8
    return packed[:flags] + b"\1" + packed[flags + 1 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zip_of({}), "holds no mail"),
        (zip_of({"a.eml": mail()})[:-30], "cut short"),
        (locked(zip_of({"a.eml": mail()})), "password"),
        (zip_of({"a.eml": mail()}, zipfile.ZIP_BZIP2), "another method"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(zip_of({"a": mail()}))))), "inside one another"),
    ],
    ids=range(5),
)
def test_a_zip_that_cannot_be_read_names_the_cause(content, cause):
    (item,) = read("a.zip", content)
    assert cause in item.error


@pytest.mark.parametrize("inner", [{"a": mbox_of([mail()] * 5000)}, {str(n): mail() for n in range(300)}], ids=range(2))
def test_a_bomb_is_refused_before_it_is_all_unpacked(monkeypatch, inner):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100_000)
    items = read("a.zip", zip_of({"inner.zip": zip_of({f"{n}.zip": zip_of(inner) for n in range(50)})}))
    assert "unpacks to too much" in items[-1].error
    assert len(items) < 5000


def test_labels_come_from_a_zip_s_folders_and_not_from_index_files(tmp_path):
    (tmp_path / "a.zip").write_bytes(zip_of({"data/spam/1.eml": mail(), "data/ham.mbox": mbox_of([mail()])}))
    (tmp_path / "phishing").write_bytes(mbox_of([mail()]))
    (tmp_path / "phishing.msf").write_text("index")
    assert [label for label, _ in read_labelled([tmp_path])] == ["spam", "ham", "phishing"]


def test_a_scratch_folder_goes_with_its_killed_owner():
    program = (
        "import os; from lurelens.mail.sources.private_files import scratch_folder\n"
        "with scratch_folder() as (folder, _): "
        "(folder / 'mail').touch(); print(folder, flush=True); os.kill(os.getpid(), 9)"
    )
    # The output ends when the last process that holds it does.
    folder = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.strip()
    assert "lurelens-" in folder and not Path(folder).exists()
