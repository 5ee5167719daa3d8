import gzip
import io

import pytest
from filing import parquet_of
from hypothesis import given
from hypothesis import strategies as st
from mailing import mail, mbox

from lurelens.data.labelled import read_labelled
from lurelens.errors import LurelensError
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.mbox import split_mbox
from lurelens.mail.sources.paths import read_paths


def texts(path):
    return [item.error or parse_message(item.raw).text for item in read_paths([path])]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_mbox_message_stays_one_message(tmp_path, pack, newline):
    first = mail("Hi.\n\nFrom here on we meet at 10:30.\nNote: bring tea.\n\n>From the top.", subject="One")
    (tmp_path / "box").write_bytes(pack(mbox([first, mail("Bye.", subject="Two")]).replace(b"\n", newline)))
    assert texts(tmp_path / "box") == [
        "One\nHi.\nFrom here on we meet at 10:30.\nNote: bring tea.\nFrom the top.",
        "Two\nBye.",
    ]
    assert [item.source for item in read_paths([tmp_path])] == [f"{tmp_path}/box#1", f"{tmp_path}/box#2"]


@given(
    st.lists(
        st.lists(st.sampled_from(["From me", "From", "", "a: b", "x" * 700]), max_size=6).map("\n".join), max_size=5
    ),
    st.integers(1, 3000),
)
def test_mbox_splits_alike_at_any_chunk_size(bodies, chunk):
    raws = [mail(body) for body in bodies]
    whole = mbox(raws)
    found = list(split_mbox(io.BytesIO(whole), chunk))
    assert [raw.rstrip() for raw, _ in found] == [raw.rstrip() for raw in raws]
    assert all(whole[:end].endswith(raw) for raw, end in found)


def test_maildir_and_folders(tmp_path):
    for name in ("cur/1", "new/2", "tmp/3", ".Sent/cur/4", ".Sent/new/5"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(mail("", subject=name[-1]))
    (tmp_path / "dovecot-uidlist").write_text("3 V1 N2")
    (tmp_path / "cur" / "loop").symlink_to(tmp_path)
    assert texts(tmp_path) == ["4", "5", "1", "2"]


@pytest.mark.parametrize(
    "table",
    [
        'subject,body\nHi,"One, two"\nHo,Drei ü\n',
        "\ufeffSubject;BODY\r\nHi;One, two\r\n;\r\n\r\nHo;Drei ü\r\n",
        "Message\nExport of 3 January\n\n Subject \tEmail Text\nHi\tOne, two\nHo\tDrei ü",
        'sep=,\nid,text,subject,\n1,"One, two",Hi,\nid,text,subject,\n2,Drei ü,Ho,\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tables_as_people_save_them(tmp_path, table, encoding):
    (tmp_path / "MAIL.CSV").write_bytes(table.removeprefix("\ufeff" * (encoding == "utf-16")).encode(encoding))
    assert texts(tmp_path / "MAIL.CSV") == ["Hi\nOne, two", "Ho\nDrei ü"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,age\nAnn,3\n", "no column holds mail"),
        (b"label,text\nbenign,one, two\n", "line 2 has more cells"),
        (b'label,text\nbenign,"open\nbenign,next\n', "unbalanced quotes"),
        (b"text,Text\na,b\n", "two columns named"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, content, cause):
    (tmp_path / "mail.csv").write_bytes(content)
    assert cause in texts(tmp_path / "mail.csv")[0]


def test_parquet_and_json_lines(tmp_path):
    (tmp_path / "a.parquet").write_bytes(parquet_of([["Raw"], [mail("A.")]]))
    (tmp_path / "b.jsonl").write_text('{"text": "B."}\n\nnot json\n{"Subject": "C", "body": null}\n')
    (tmp_path / "c.parquet").write_text("not parquet")
    *read, damaged = texts(tmp_path)
    assert read == ["Hello\nA.", "B.", "line 3 is not a JSON object", "C"]
    assert "Parquet" in damaged


def test_a_missing_or_cut_off_file_is_an_item_with_an_error(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(mail() * 50)[:-30])
    assert "gzip" in texts(tmp_path / "cut.gz")[0]
    assert "No such file" in texts(tmp_path / "gone.eml")[0]


def test_labels_come_from_folders_mailboxes_and_columns(tmp_path):
    (tmp_path / "Phishing").mkdir()
    (tmp_path / "Phishing" / "a.eml").write_bytes(mail())
    (tmp_path / "benign.mbox").write_bytes(mbox([mail(), mail()]))
    (tmp_path / "more.csv").write_text("Label,text,lang\nPHISHING.,x,de\n")
    assert [label for label, _ in read_labelled([tmp_path])] == ["Phishing", "benign", "benign", "Phishing"]
    assert [label for label, _ in read_labelled([tmp_path / "Phishing"])] == ["Phishing"]
    assert not list(read_labelled([tmp_path / "more.csv"], ["lang!=de,nl"]))
    with pytest.raises(LurelensError, match="has no label"):
        list(read_labelled([tmp_path / "Phishing" / "a.eml"]))
