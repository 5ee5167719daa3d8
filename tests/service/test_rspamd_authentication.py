"""The plugin passes on what the real rspamd makes of SPF, DKIM and DMARC, and the mail's own headers say nothing."""

import base64
import json
import shutil
import subprocess

import pytest
from rspamd import missing, running_rspamd
from running_service import running_service
from service_mail import PHISHING

THEIRS, STRANGERS, RELAY = "192.0.2.1", "192.0.2.66", "10.0.0.1"  # only told to rspamd
FORGED = b"".join(
    b"Authentication-Results: %b; spf=pass; dkim=pass; dmarc=pass\r\n" % server for server in (b"rspamd", b"mx.example")
)


def mail(domain):
    return b"From: billing@%b\r\nSubject: Your order\r\n\r\nYour order has shipped.\r\n" % domain.encode()


@pytest.fixture(scope="module")
def key():
    if lacking := missing() or (not shutil.which("openssl") and "openssl"):
        pytest.skip(f"needs rspamd in a network namespace, but {lacking} is missing")
    return subprocess.run(["openssl", "genrsa", "1024"], capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def rspamd(httpx, key):
    public = subprocess.run("openssl rsa -pubout -outform DER".split(), input=key, capture_output=True).stdout
    records = {"s._domainkey.reject.example": f"v=DKIM1; p={base64.b64encode(public).decode()}"}
    for policy in ("reject", "quarantine", "none"):
        records[f"{policy}.example"] = f"v=spf1 ip4:{THEIRS} -all"
        records[f"_dmarc.{policy}.example"] = f"v=DMARC1; p={policy}"
    files = {
        "modules.d/lurelens.conf": 'lurelens { url = "http://127.0.0.1:8025/v1/scan?store=true"; timeout = 4s; }',
        "override.d/worker-normal.inc": "count = 1; task_timeout = 5s;",
    }
    with (
        running_rspamd(plugin=True, quick=True, dns=records, files=files) as running,
        running_service("--port", "8025", "--trust-auth", "mx.example", prefix=running.inside),
    ):
        yield running


def judged(rspamd, raw, domain, ip):
    """The report that the service made, which is then taken out of its queue."""

    def curl(path, *options):
        command = [*rspamd.inside, "curl", "-qsf", "--noproxy", "*", *options, f"http://127.0.0.1:8025/v1/{path}"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    symbols = rspamd.check(raw, IP=ip, From=f"billing@{domain}", Helo="mail.example")["symbols"]
    (entry,) = json.loads(curl("mails"))
    report = json.loads(curl(f"mails/{entry['id']}"))["report"]
    curl(f"mails/{entry['id']}", "-X", "DELETE")
    assert f"LURELENS_{report['verdict'].upper()}" in symbols
    return report["envelope"], [finding["code"] for finding in report["findings"] if "auth" in finding["code"]]


@pytest.mark.parametrize(
    ("policy", "ip", "result", "finding"),
    [
        ("reject", THEIRS, "pass", "auth_pass"),
        ("reject", STRANGERS, "fail", "auth_fail"),
        ("quarantine", STRANGERS, "fail", "auth_fail"),
        ("none", STRANGERS, "fail", "auth_doubtful"),
    ],
)
def test_rspamds_results_count_whatever_the_mail_claims(rspamd, policy, ip, result, finding):
    envelope, findings = judged(rspamd, FORGED + mail(f"{policy}.example"), f"{policy}.example", ip)
    assert envelope["authentication"] == {"spf": result, "dkim": "none", "dmarc": result}
    assert (envelope["authenticated_by"], envelope["is_trusted"], findings) == ("rspamd", True, [finding])


def test_a_signature_holds_where_spf_does_not(rspamd, key):
    raw = mail("reject.example")
    signed = pytest.importorskip("dkim", reason="needs dkimpy").sign(raw, b"s", b"reject.example", key) + raw
    envelope, findings = judged(rspamd, signed, "reject.example", STRANGERS)
    assert (envelope["authentication"], findings) == ({"spf": "fail", "dkim": "pass", "dmarc": "pass"}, ["auth_pass"])


def test_a_sender_whose_dns_never_answers_is_judged_all_the_same(rspamd):
    envelope, findings = judged(rspamd, FORGED + PHISHING, "silent.example", STRANGERS)
    assert "pass" not in envelope["authentication"].values() and findings == []


def test_the_results_of_a_relay_on_our_own_network_stand(rspamd):
    raw = b"Authentication-Results: mx.example; dmarc=fail (p=reject)\r\n" + mail("none.example")
    envelope, findings = judged(rspamd, raw, "none.example", RELAY)
    assert (envelope["authenticated_by"], findings) == ("mx.example", ["auth_fail"])
