import shutil
import ssl

import pytest
from running_service import running_service
from service_mail import PHISHING, lurelens, make_certificate

from lurelens import LurelensError

pytest.importorskip("fastapi", reason="needs the serve extra")

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from lurelens.serve.access import Access

TOKEN = "a-token-for-the-tests"


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "a@localhost"])
def test_a_foreign_host_header_is_refused(client, host):
    assert client.get("/v1/mails", headers={"Host": host}).status_code == 403


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8025", "127.0.0.1:9", "[::1]:8025"])
def test_loopback_names_are_ours(client, host):
    assert client.get("/v1/mails", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_site_can_neither_write_nor_read(client, headers):
    assert client.post("/v1/mails", content=PHISHING, headers=headers).status_code == 403
    assert client.get("/v1/corrections.parquet", headers=headers).status_code == 403
    assert client.get("/v1/mails").json() == []


def test_a_link_to_the_page_works_but_a_frame_does_not(client):
    answer = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert answer.status_code == 200 and "frame-ancestors 'none'" in answer.headers["content-security-policy"]
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}).status_code == 403


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": ""},
        {"host": "::"},
        {"allowed_hosts": ["a.example"]},
        {"token": ""},
        {"token": "a"},
    ],
)
def test_other_machines_need_a_good_token(settings):
    with pytest.raises(LurelensError, match="token"):
        Access(**settings)


def test_a_public_service_answers_to_addresses_and_named_hosts():
    def check(host):
        access.check("GET", "/", Headers({"host": host, "authorization": f"Bearer {TOKEN}"}))

    access = Access("0.0.0.0", TOKEN, ["Scan.corp.example"])
    check("192.0.2.7:8025")
    check("scan.corp.example")
    with pytest.raises(HTTPException, match="--allow-host"):
        check("evil.example")


def test_a_port_in_use_is_a_clear_error(service, tmp_path):
    result = lurelens("serve", "--port", service.url.rpartition(":")[2], "--data", tmp_path)
    assert result.returncode == 2 and b"cannot listen" in result.stderr and b"Traceback" not in result.stderr


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs OpenSSL")
def test_with_a_token_and_tls_only_health_is_open(httpx, tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\n")
    options = [f"--token-file={tmp_path}/token", *make_certificate(tmp_path, "IP:127.0.0.1")]
    trust = ssl.create_default_context(cafile=tmp_path / "cert")
    with running_service(*options) as service, httpx.Client(base_url=service.url, verify=trust, trust_env=False) as web:
        assert web.get("/healthz").status_code == 200
        for path in ("/", "/metrics", "/v1/mails", "/review/queue", "/v1/corrections.parquet"):
            for wrong in ("", f"Bearer {TOKEN}x", "Basic !", f"Basic {TOKEN}", b"Basic \xe9"):
                assert web.get(path, headers={"Authorization": wrong}).status_code == 401
            assert web.get(path, auth=("anyone", TOKEN)).status_code == 200
        assert web.post("/v1/scan", content=PHISHING).status_code == 401
        assert web.post("/v1/scan", content=PHISHING, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
