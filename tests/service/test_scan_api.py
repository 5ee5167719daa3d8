import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from running_service import running_service
from service_mail import EXAMPLES, PHISHING, RECEIPT, eventually, hostile, lurelens, mbox


def test_command_line_python_and_http_give_the_same_report(client, scanner):
    printed = lurelens("scan", "--format", "jsonl", *EXAMPLES).stdout.splitlines()
    for path, line in zip(EXAMPLES, printed, strict=True):
        answer = client.post("/v1/scan", params={"source": str(path)}, content=path.read_bytes())
        assert answer.content == line == scanner.scan(path.read_bytes(), str(path)).to_json()


@pytest.mark.parametrize(
    "media_type", ["application/x-www-form-urlencoded", "application/json", "multipart/form-data", "message/rfc822"]
)
def test_the_body_is_the_message_whatever_its_type(client, scanner, media_type):
    answer = client.post("/v1/scan", content=PHISHING, headers={"Content-Type": media_type})
    assert answer.content == scanner.scan(PHISHING).to_json()


@pytest.mark.parametrize("raw", [b"", b"\0\1\2" * 200_000], ids=["empty", "large binary"])
def test_what_cannot_be_read_is_a_report(client, raw):
    report = client.post("/v1/scan", content=raw).json()
    assert report["verdict"] == "unreadable" and report["error"]


def test_concurrent_clients_each_get_their_own_report(client, scanner):
    mails = [PHISHING.replace(b"Dear Customer", b"Dear client %d" % number) for number in range(64)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda raw: client.post("/v1/scan", content=raw).content, mails))
    assert answers == [scanner.scan(raw).to_json() for raw in mails]


def test_nothing_is_stored_unless_asked(client):
    client.post("/v1/scan", content=PHISHING)
    client.post("/v1/scan/batch", content=mbox(PHISHING))
    assert client.get("/v1/mails").json() == []
    answer = client.post("/v1/scan?store=true", content=PHISHING)
    assert client.get(answer.headers["location"]).json()["report"] == answer.json()


def test_a_batch_takes_messages_mailboxes_and_tables_in_order(client, scanner):
    files = {
        "../../one.eml": hostile(),
        "box.gz": gzip.compress(mbox(PHISHING, RECEIPT)),
        "rows.csv": b"subject,body\nLunch,See you at noon.\n",
        "cut.parquet": b"PAR1",
    }
    answer = client.post("/v1/scan/batch", files=[("file", file) for file in files.items()])
    lines = answer.content.splitlines()
    sources = ["../../one.eml", "box.gz#1", "box.gz#2", "rows.csv#1", "cut.parquet"]
    assert [json.loads(line)["source"] for line in lines] == sources
    assert lines[1] == scanner.scan(PHISHING, "box.gz#1").to_json()
    assert json.loads(lines[4])["verdict"] == "unreadable"


def test_a_form_field_that_is_no_file_is_refused_not_dropped(client):
    assert client.post("/v1/scan/batch", files={"file": PHISHING}, data={"other": "text"}).status_code == 400


@pytest.mark.parametrize("path", ["/v1/scan", "/v1/scan/batch", "/v1/mails"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_past_the_limit_is_refused(client, path, is_chunked):
    chunks = [b"a" * 1_000_001] * 2
    answer = client.post(path, content=iter(chunks) if is_chunked else b"".join(chunks))
    assert answer.status_code == 413 and "2,000,000 bytes" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("messages", "limit"), [([b"Subject: a\n"] * 10_001, "10,000 messages"), ([RECEIPT * 1500] * 11, "unpacked bytes")]
)
def test_a_batch_past_a_limit_stores_nothing(client, messages, limit):
    answer = client.post("/v1/mails", content=gzip.compress(mbox(*messages), 1))
    assert answer.status_code == 413 and limit in answer.json()["detail"]
    assert client.get("/v1/mails").json() == []


def test_health_metrics_and_schema(client, scanner):
    def count():
        lines = client.get("/metrics").text.splitlines()
        return float(next(line for line in lines if 'messages_total{verdict="phishing"}' in line).split()[1])

    assert client.get("/healthz").json() == {"status": "ok", "model": scanner.model_name}
    before = count()
    report = client.post("/v1/scan", content=PHISHING).json()
    client.get("/private-name")
    assert count() == before + 1
    assert 'route="/v1/scan",status="200"' in client.get("/metrics").text
    assert "private-name" not in client.get("/metrics").text
    schema = client.get("/openapi.json").json()
    assert list(schema["components"]["schemas"]["Report"]["properties"]) == list(report)
    assert "requestBody" in schema["paths"]["/v1/scan"]["post"]


def test_results_beside_a_mail_replace_those_in_it_and_outlast_a_rescan(httpx, tmp_path):
    raw = b"authenticated beside: yes\nAuthentication-Results: rspamd; dmarc=pass\n" + RECEIPT
    beside = {"Lurelens-Authentication": "rspamd; dmarc=fail (p=reject)"}
    for top in "12":
        with running_service("--top", top, data=tmp_path) as service:
            client = httpx.Client(base_url=service.url, trust_env=False, timeout=60)
            if top == "1":
                assert not client.post("/v1/scan", content=raw).json()["envelope"]["is_trusted"]
                client.post("/v1/scan?store=true", content=raw, headers=beside)
            eventually(lambda: len(client.get("/v1/mails/1").json()["report"]["evidence"]) == int(top))  # noqa: B023
            envelope = client.get("/v1/mails/1").json()["report"]["envelope"]
            assert (envelope["authentication"], envelope["is_trusted"]) == ({"dmarc": "fail"}, True)
            client.close()
