"""The review queue's routes."""

import base64
import gzip
import io
import json
import zipfile

import pytest
from mailing import multipart, part
from running_service import running_service
from service_mail import INVOICE, PHISHING, RECEIPT, eventually, forwarded, mbox, reported, wave

from lurelens import Scanner
from lurelens.data.examples import read_examples
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item
from lurelens.serve.database import Database
from lurelens.serve.original import header_blocks, judged_message
from lurelens.serve.store import Store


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
    wrong, lure, _ = [client.post("/v1/mails", content=raw).json()[0] for raw in (odd, PHISHING, INVOICE)]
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


def test_the_headers_are_those_of_the_judged_mail_and_of_the_report_around_it(scanner):
    raw = forwarded(PHISHING)
    blocks = header_blocks(raw, Scanner(reported=True).scan(raw))
    assert list(blocks.values()) == [message.partition(b"\n\n")[0].decode() for message in (PHISHING, raw)]
    raw = reported(*wave(2))
    second = Scanner(reported=True).scan_each([Item("", raw)])[0][1]
    assert "To: user1@" in header_blocks(raw, second)["The mail"]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("mail.eml", PHISHING)
    headers = 'Content-Disposition: attachment; filename="a.zip"\nContent-Transfer-Encoding: base64\n'
    raw = multipart("mixed", part("application/zip", base64.encodebytes(packed.getvalue()), headers))
    assert "reply-to: norhaven" in header_blocks(raw, Scanner(reported=True).scan(raw))["The mail"]
    assert header_blocks(b"Only pasted words.", scanner.scan("Only pasted words.")) == {}


def test_a_review_of_what_is_no_longer_so_changes_nothing(client):
    (id,) = client.post("/v1/mails", content=PHISHING).json()
    client.patch(f"/v1/mails/{id}", json={"rating": 5, "lure": [0, 7]}, auth=("Ana", ""))
    for seen, cause in (({"rating": None}, "Ana"), ({"lure": [0, 6]}, "Ana"), ({"scan": 2}, "scanned again")):
        answer = client.patch(f"/v1/mails/{id}", json={"rating": 1, "seen": seen})
        assert answer.status_code == 409 and cause in answer.json()["detail"]
    seen = {"label": None, "rating": 5, "lure": [0, 7], "scan": 1}
    assert client.patch(f"/v1/mails/{id}", json={"rating": 2, "seen": seen}).json()["rating"] == 2
    assert [change["value"] for change in client.get(f"/v1/mails/{id}/history").json()] == ["Unusual", 5, 2]


def test_a_campaigns_ticket_and_indicators_follow_the_analysts_verdict(client):
    ids = client.post("/v1/mails", content=mbox(*wave(3))).json()
    (campaign,) = {entry["campaign"] for entry in client.get("/v1/mails").json()}
    ticket = client.get(f"/v1/campaigns/{campaign}/ticket.txt").text
    assert all(f"wave-{number}@" in ticket for number in range(3))
    assert "indicator" in {
        part["type"] for part in client.get(f"/v1/campaigns/{campaign}/indicators.json").json()["objects"]
    }
    assert len(client.get(f"/v1/campaigns/{campaign}/indicators.csv").text.splitlines()) > 1
    client.post("/v1/verdicts", json={"ids": ids, "label": "benign"}).raise_for_status()
    assert len(client.get(f"/v1/campaigns/{campaign}/indicators.csv").text.splitlines()) == 1
    assert client.get(f"/v1/campaigns/{campaign + 1000}/ticket.txt").status_code == 404


def test_an_upload_is_a_task_with_a_limit_of_its_own(client):
    def ended():
        return (now := client.get(f"/v1/tasks/{task['id']}").json())["state"] not in ("waiting", "running") and now

    task = client.post("/v1/uploads", content=gzip.compress(mbox(PHISHING, RECEIPT, PHISHING))).json()
    eventually(ended)
    assert [ended()[name] for name in ("state", "mails", "known")] == ["done", 3, 1]
    answer = client.post("/v1/uploads", content=iter([bytes(1_000_001)] * 80))
    assert answer.status_code == 413 and "--max-upload-megabytes" in answer.json()["detail"]
    assert client.put("/v1/model", json={"name": "../elsewhere"}).status_code == 404
    assert client.delete("/v1/models/original").status_code == 409


def test_each_reported_mail_is_queued_and_an_acknowledged_correction_survives_a_kill(httpx, tmp_path):
    with (
        running_service("--reported", data=tmp_path) as service,
        httpx.Client(base_url=service.url, trust_env=False) as client,
    ):
        _, id = client.post("/v1/mails", content=reported(RECEIPT, PHISHING)).json()
        assert len(client.post("/v1/scan/batch", content=reported(RECEIPT, INVOICE)).text.splitlines()) == 2
        answer = client.post("/v1/scan?store=true", content=reported(RECEIPT, PHISHING))
        assert (answer.json()["verdict"], answer.headers["location"]) == ("phishing", f"/v1/mails/{id}")
        client.patch(f"/v1/mails/{id}", json={"label": "benign", "lure": [0, 7], "rating": 3}).raise_for_status()
        service.process.kill()
    entry, _ = Store(Database(tmp_path)).get(id)
    assert (entry.label, entry.lure_end, entry.rating) == ("benign", 7, 3)
