"""The service as it is deployed: over TLS to another network, behind the browser's login, and fed by IMAP."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from dovecot import PASSWORD
from review_browser import drop, expect, from_menu, says, shows
from running_service import running_service
from service_mail import PHISHING, RECEIPT, eventually, make_certificate

TOKEN = "a-token-for-the-tests"
SERVER, CLIENT = "192.0.2.1", "192.0.2.2"
_ENVIRONMENT = {"PATH": f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"}


def needs(*programs):
    for program in programs:
        if not shutil.which(program, path=_ENVIRONMENT["PATH"]):
            pytest.skip(f"needs {program}")


@contextmanager
def namespace(*unshare):
    """The process that holds a new network namespace, and the command prefix that enters it."""
    hold = [*unshare, "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_ENVIRONMENT) as holder:
        if holder.stdout.readline() != b"up\n":
            pytest.skip("needs the right to make a network namespace")
        as_user = ["--user", "--preserve-credentials"] if os.getuid() else []
        yield holder.pid, ["nsenter", f"--target={holder.pid}", "--net", *as_user]


@pytest.fixture
def two_networks():
    """Two new namespaces that reach each other and nothing else."""
    needs("unshare", "nsenter", "ip")
    as_root = ["--map-root-user"] if os.getuid() else []
    with namespace("unshare", *as_root) as (_, server), namespace(*server, "unshare") as (pid, client):
        cable = f"ip link add name cable type veth peer name cable netns {pid}"
        if subprocess.run([*server, *cable.split()], env=_ENVIRONMENT).returncode:
            pytest.skip("needs the right to make a veth pair")
        for inside, address in ((server, SERVER), (client, CLIENT)):
            plug_in = f"ip address add {address}/24 dev cable && ip link set cable up"
            subprocess.run([*inside, "sh", "-c", plug_in], env=_ENVIRONMENT, check=True)
        yield server, client


def test_another_machine_gets_in_only_by_tls_with_an_allowed_name_and_the_token(httpx, two_networks, tmp_path):
    needs("openssl", "curl")
    server, client = two_networks
    tls = make_certificate(tmp_path, f"DNS:scan.corp.example,DNS:other.corp.example,IP:{SERVER}")
    options = ["--host", "0.0.0.0", "--port", "8025", "--allow-host", "scan.corp.example", *tls]

    def curl(url, *options, token=TOKEN):
        command = ["curl", "-q", "--silent", "--max-time", "60", "--connect-to", f"::{SERVER}:", "-w", "%{http_code}"]
        command += ["--cacert", tmp_path / "cert", "-H", f"Authorization: Bearer {token}", *options, url]
        answer = subprocess.run([*client, *command], input=PHISHING, capture_output=True, env=_ENVIRONMENT).stdout
        return int(answer[-3:]), answer[:-3]

    with running_service(*options, env={"LURELENS_TOKEN": TOKEN}, prefix=server) as service:
        eventually(lambda: curl("https://scan.corp.example:8025/healthz", token="")[0] == 200)
        status, report = curl("https://scan.corp.example:8025/v1/scan?store=true", "--data-binary", "@-")
        assert (status, json.loads(report)["verdict"]) == (200, "phishing")
        assert b"Unusual sign-in" in curl(f"https://{SERVER}:8025/v1/mails")[1]
        assert curl("https://scan.corp.example:8025/v1/mails", token="wrong")[0] == 401
        assert curl("https://other.corp.example:8025/v1/mails")[0] == 403
        assert curl("http://scan.corp.example:8025/v1/mails") == (0, b"")
        assert "unencrypted" not in service.log.read_text()


def test_the_browsers_own_login_opens_the_page_and_names_the_analyst(httpx, new_page, tmp_path):
    needs("openssl")
    with running_service(*make_certificate(tmp_path, "IP:127.0.0.1"), env={"LURELENS_TOKEN": TOKEN}) as service:
        refused = new_page(ignore_https_errors=True, http_credentials={"username": "Ana", "password": "wrong"})
        assert refused.goto(service.url).status == 401
        expect(refused.locator("h1")).to_have_text("Log in to Lurelens")
        expect(refused.locator("h1")).to_have_css("font-size", "24px")

        page = new_page(ignore_https_errors=True, http_credentials={"username": "Ana", "password": TOKEN})
        page.goto(service.url)
        drop(page, {"a.eml": PHISHING})
        says(page, "Added 1 mail")
        shows(page, "Unusual sign-in")
        page.keyboard.press("p")
        says(page, "Saved as phishing")
        with page.expect_download() as download:
            from_menu(page, "Export corrections")
        assert download.value.path().read_bytes().startswith(b"PAR1")

        by_address = new_page(ignore_https_errors=True)
        by_address.goto(service.url.replace("://", f"://Ben:{TOKEN}@") + "/#shown=reviewed")
        expect(by_address.locator(".said")).to_contain_text("Ana said phishing")
        for opened in (refused, page, by_address):
            opened.context.close()  # or the service waits for their connections to end


def test_imap_feeds_the_page_which_says_when_it_does_not(httpx, page, mailbox, tmp_path, monkeypatch):
    def metrics():
        return httpx.get(f"{service.url}/metrics", trust_env=False).text

    (tmp_path / "password").write_text(PASSWORD)
    monkeypatch.delenv("LURELENS_IMAP_PASSWORD")
    monkeypatch.setenv("LURELENS_IMAP_PASSWORD_FILE", str(tmp_path / "password"))
    options = ("--imap", mailbox.url, "--interval", "0.1")
    mailbox.add(RECEIPT)
    with running_service(*options, data=tmp_path) as service:
        page.goto(service.url)
        shows(page, "Your receipt")
        (tmp_path / "password").write_text("expired")
        mailbox.drop_connections()
        expect(page.locator("#troubles")).to_contain_text(re.compile("No mail has been fetched .* refused the login"))
        assert "lurelens_imap_feeds_failing 1" in metrics()
        (tmp_path / "password").write_text(PASSWORD)
        expect(page.locator("#troubles")).to_be_hidden()
        assert "lurelens_imap_feeds_failing 0" in metrics()
        mailbox.add(PHISHING)
        expect(page.locator(".row")).to_contain_text(["Unusual sign-in", "Your receipt"])
        shows(page, "Your receipt")  # worse mail does not take the place of the open one
        httpx.delete(f"{service.url}/v1/mails/1", trust_env=False).raise_for_status()
    mailbox.add(b"Subject: Later\r\n\r\nThis came while the service was down.")
    with running_service(*options, "--imap", mailbox.url_of("Missing"), data=tmp_path) as service:
        page.goto(service.url)
        expect(page.locator(".row")).to_contain_text(["Unusual sign-in", "Later"])
        expect(page.locator(".row")).to_have_count(2)
        expect(page.locator("#troubles")).to_contain_text("Missing until a restart")
        assert "lurelens_imap_feeds_stopped 1" in metrics()
