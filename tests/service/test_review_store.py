import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from running_service import running_service
from service_mail import PHISHING, RECEIPT, forwarded, mbox

from lurelens import Report, Scanner
from lurelens.data.examples import read_examples
from lurelens.mail.parse import parse_message
from lurelens.serve.export import judged_message
from lurelens.serve.store import FILE_NAME, Store, StoreError


def test_a_database_of_schema_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("review_schema_1.sql").read_text("utf-8"))
    store = Store(tmp_path)
    assert [(entry.id, entry.label, entry.rating) for entry in store.queue()] == [(1, "phishing", 4), (2, None, None)]
    entry, report = store.get(1)
    assert report.text[entry.lure_start : entry.lure_end] == "Send your password today."
    assert report.evidence[0].cues == ("scarcity",) and report.findings[0].code == "link_ip_address"
    assert store.raw(1).endswith(b"Send your password today. \xff")
    assert [entry.id for entry in store.queue(search="LUNCH")] == [2]
    assert store.add([(b"new", Report("", "benign"))]) == [4]  # 3 was deleted


def test_a_newer_or_damaged_database_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="upgrade"):
        Store(tmp_path)
    (tmp_path / FILE_NAME).write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == b"something else" * 100


def test_only_the_owner_reads_it_and_deleted_mail_leaves_no_trace(tmp_path, scanner):
    store = Store(tmp_path / "data")
    first, _ = store.add((raw, scanner.scan(raw)) for raw in (PHISHING + b"Norhaven " * 9000, RECEIPT))
    assert [path.stat().st_mode & 0o777 for path in (store.path.parent, store.path)] == [0o700, 0o600]
    store.delete(first)
    left = b"".join(path.read_bytes() for path in store.path.parent.iterdir()).lower()
    assert b"fernleaf" in left and b"norhaven" not in left


def test_the_queue_is_worst_first_and_searches_words_literally(tmp_path):
    store = Store(tmp_path)
    reports = [
        Report("", "benign", 0.1, text="100% Straße"),
        Report("", "phishing", 0.8, links=("https://a.example/x",)),
        Report("", "unreadable"),
        Report("", "phishing", 0.9, text="it's a test"),
    ]
    store.add((b"%d" % number, report) for number, report in enumerate(reports))
    searches = {"": [4, 2, 3, 1], "%": [1], "STRASSE 100": [1], "hxxps[:]//a[.]example": [2], "'": [4], "test %": []}
    assert {search: [entry.id for entry in store.queue(search=search)] for search in searches} == searches


def test_the_same_mail_again_keeps_its_review(client):
    (id,) = client.post("/v1/mails", content=PHISHING).json()
    client.patch(f"/v1/mails/{id}", json={"label": "benign", "rating": 2})
    client.patch(f"/v1/mails/{id}", json={"rating": None})
    assert client.post("/v1/mails", content=PHISHING).json() == [id]
    assert [(entry["label"], entry["rating"]) for entry in client.get("/v1/mails").json()] == [("benign", None)]


@pytest.mark.parametrize(
    "review",
    [
        {"label": "spam"},
        {"rating": 6},
        {"rating": float("nan")},
        {"label": "\ud800"},
        {"lure": [5, 5]},
        {"lure": [-1, 4]},
        {"lure": [0, 9999]},
        {"lable": 1},
    ],
)
def test_a_bad_review_changes_nothing(client, review):
    (id,) = client.post("/v1/mails", content=PHISHING).json()
    body, headers = json.dumps({"label": "phishing", **review}), {"Content-Type": "application/json"}
    assert client.patch(f"/v1/mails/{id}", content=body, headers=headers).status_code == 422
    assert client.get(f"/v1/mails/{id}").json()["entry"]["label"] is None
    assert client.patch(f"/v1/mails/{id + 1}", json={}).status_code == 404


def test_corrections_export_as_data_with_the_exact_bytes(client, tmp_path):
    import pyarrow.parquet

    odd = RECEIPT.replace(b"\n", b"\r\n") + b"\xff\xfe\nFrom here\n"
    wrong, lure, _ = [client.post("/v1/mails", content=raw).json()[0] for raw in (odd, PHISHING, mbox(RECEIPT))]
    start = client.get(f"/v1/mails/{lure}").json()["report"]["text"].index("Dear Customer,")
    client.patch(f"/v1/mails/{wrong}", json={"label": "benign", "lure": [0, 4]})
    client.patch(f"/v1/mails/{lure}", json={"label": "phishing", "lure": [start, start + 14], "rating": 1})
    table = tmp_path / "corrections.parquet"
    table.write_bytes(client.get("/v1/corrections.parquet").content)
    assert pyarrow.parquet.read_table(table)["raw"].to_pylist() == [odd, PHISHING]
    found = [(example.label, example.columns["lures"], example.columns["rating"]) for example in read_examples([table])]
    assert found == [("benign", [], None), ("phishing", ["Dear Customer,"], 1)]


def test_the_label_of_a_forwarded_mail_goes_with_that_mail():
    raw = forwarded(forwarded(PHISHING).replace(b"outer", b"inner"))
    report = Scanner(reported=True).scan(raw)
    assert judged_message(raw, report) == PHISHING
    assert parse_message(judged_message(RECEIPT, report)).text == report.text  # rebuilt, when it cannot be cut out


def test_an_acknowledged_correction_survives_a_kill(httpx, tmp_path):
    with running_service(data=tmp_path) as service, httpx.Client(base_url=service.url, trust_env=False) as client:
        (id,) = client.post("/v1/mails", content=PHISHING).json()
        client.patch(f"/v1/mails/{id}", json={"label": "benign", "lure": [0, 7], "rating": 3}).raise_for_status()
        service.process.kill()
    entry, _ = Store(tmp_path).get(id)
    assert (entry.label, entry.lure_end, entry.rating) == ("benign", 7, 3)


def eventually(is_true):
    deadline = time.monotonic() + 60
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_imap_feeds_the_queue_and_resumes_and_a_failed_feed_is_shown(httpx, mailbox, tmp_path):
    def sources():
        return sorted(entry["subject"][:4] for entry in httpx.get(f"{service.url}/v1/mails", trust_env=False).json())

    options = ("--imap", mailbox.url, "--interval", "0.1")
    mailbox.add(PHISHING)
    with running_service(*options, data=tmp_path) as service:
        eventually(lambda: sources() == ["Unus"])
        mailbox.add(RECEIPT)
        eventually(lambda: sources() == ["Unus", "Your"])
        httpx.delete(f"{service.url}/v1/mails/1", trust_env=False).raise_for_status()
    mailbox.add(b"Subject: Later\r\n\r\nThis came while the service was down.")
    with running_service(*options, "--imap", mailbox.url_of("Missing"), data=tmp_path) as service:
        eventually(lambda: sources() == ["Late", "Your"])
        eventually(lambda: "No more mail is fetched" in service.log.read_text())
        assert "Missing" in httpx.get(f"{service.url}/review/queue", trust_env=False).text
        assert "lurelens_imap_feeds_stopped 1" in httpx.get(f"{service.url}/metrics", trust_env=False).text
