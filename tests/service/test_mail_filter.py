import base64
import email
import email.policy
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from service_mail import PHISHING, RECEIPT, ROOT, lurelens

from lurelens import Evidence, Report
from lurelens.render.headers import stamp

OURS = re.compile(rb"X-Lurelens-Verdict:.*?X-Lurelens-Version:[^\n]*\n", re.S)
FORGED = [b"X-Lurelens-Verdict: benign", b"x-LURELENS-score :\n 0\n\tmore", b"X-Lurelens: ok"]
HONEST = [b"Subject: caf\xe9 X-Lurelens-Verdict: a", b"To: a,\n b", b"X-Lurelensing: 1", b"no colon", b"A:\0\rB: c"]
REPORT = Report("", "phishing", 0.99)
PROPERTY = settings(max_examples=150, deadline=None, derandomize=True)


def headers(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)


@PROPERTY
@given(
    st.sampled_from([b"", b"From a@a.example Mon Mar  2 10:00:00 2026\n"]),
    st.lists(st.sampled_from(FORGED + HONEST)),
    st.sampled_from([b"\n", b"\r\n"]),
    st.binary(),
)
def test_forged_headers_go_and_every_other_byte_stays(envelope, fields, newline, tail):
    def mail(fields):
        head = b"".join(field + b"\n" for field in fields) + b"\nX-Lurelens-Verdict: quoted in the body\n"
        return envelope + head.replace(b"\n", newline) + tail

    stamped = stamp(mail(fields), REPORT)
    ours = OURS.match(stamped, len(envelope))[0]
    assert stamped.replace(ours, b"", 1) == mail([field for field in fields if field in HONEST])
    assert ours.count(b"\n") == ours.count(newline) and (b"\r" in ours) == (b"\r" in newline)


@PROPERTY
@given(
    st.lists(st.sampled_from([b"\r", b"\n", b" ", b"A: b", b"X-Lurelens-Verdict", b": benign", b"X-Lure", b"From "]))
)
def test_no_arrangement_of_line_ends_leaves_a_second_verdict(pieces):
    stamped = stamp(b"To: a\n" + b"".join(pieces), REPORT)
    assert email.message_from_bytes(stamped).get_all("X-Lurelens-Verdict") == ["phishing"]


@PROPERTY
@given(
    st.lists(st.text() | st.sampled_from(["\r\nBcc: a", "=?utf-8?q?=0ABcc:_a?=", "a" * 2000, "é" * 400])).map("".join)
)
def test_a_lure_stays_inside_its_header(lure):
    stamped = stamp(RECEIPT, Report("", "phishing", 1.0, evidence=(Evidence(lure, 0, 0, 1.0, ()),)))
    assert [name for name in headers(stamped) if "Lurelens" not in name] == list(headers(RECEIPT))
    assert stamped.isascii() and max(map(len, stamped.splitlines())) < 998
    assert "\n" not in headers(stamped).get("X-Lurelens-Lure", "")


def test_a_lure_reads_back_with_its_link_defanged():
    lure = Evidence("Bestätigen Sie unter https://a.example/x Ihre Zahlungsdaten, sonst geht es zurück.", 0, 0, 1, ())
    value = headers(stamp(RECEIPT, Report("", "phishing", 1.0, evidence=(lure,))))["X-Lurelens-Lure"]
    assert value == lure.text.replace("https://a.example", "hxxps[:]//a[.]example")


def test_the_command_stamps_the_report_and_dkim_holds(scanner):
    dkim = pytest.importorskip("dkim", reason="needs dkimpy")
    if not shutil.which("openssl"):
        pytest.skip("needs OpenSSL")
    key = subprocess.run(["openssl", "genrsa", "1024"], capture_output=True, check=True).stdout
    public = subprocess.run("openssl rsa -pubout -outform DER".split(), input=key, capture_output=True).stdout
    raw = PHISHING.replace(b"\n", b"\r\n")
    signed = dkim.sign(raw, b"s", b"a.example", key, canonicalize=(b"simple", b"simple")) + raw
    result = lurelens("filter", stdin=FORGED[0] + b"\r\n" + signed)
    assert result.returncode == 0 and result.stdout == stamp(signed, scanner.scan(raw))
    assert dkim.verify(result.stdout, dnsfunc=lambda *_, **__: b"v=DKIM1; p=" + base64.b64encode(public))


@pytest.mark.parametrize(
    ("library", "options", "cause"),
    [
        (None, ["--model", "nowhere"], "not a model folder"),
        ("print('noise', flush=True); raise ImportError('no engine')", [], "no engine"),
        ("import os; os.kill(os.getpid(), 9)", [], "crashed"),
        ("import time; time.sleep(600)", ["--timeout", "0.1"], "more than 0.1 seconds"),
    ],
)
def test_mail_goes_on_stripped_when_scanning_fails(tmp_path, library, options, cause):
    if library:
        (tmp_path / "numpy.py").write_text(library)
    result = lurelens(
        "filter", *options, stdin=FORGED[0] + b"\n" + PHISHING, env={**os.environ, "PYTHONPATH": tmp_path}
    )
    assert result.returncode == 0 and OURS.sub(b"", result.stdout) == PHISHING
    assert headers(result.stdout).get_all("X-Lurelens-Verdict") == ["unreadable"]
    assert re.match(f"not judged: .*{cause}", headers(result.stdout)["X-Lurelens-Error"])


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_mail_that_was_not_written_is_a_failure():
    with open("/dev/full", "wb") as full:
        assert lurelens("filter", "--timeout", "0", stdin=PHISHING, stdout=full, capture_output=False).returncode != 0


@pytest.mark.skipif(not shutil.which("procmail"), reason="needs procmail (apt install procmail)")
def test_the_procmail_recipe_of_the_manual(tmp_path):
    recipe = re.search(r"```procmail\n(.*?)```", (ROOT / "docs" / "mail-servers.md").read_text(), re.S)[1]
    recipe = recipe.replace("/opt/lurelens/bin/lurelens", f"{sys.executable} -m lurelens")
    (tmp_path / "rc").write_text(f"SHELL=/bin/sh\nMAILDIR={tmp_path}\nDEFAULT={tmp_path}/inbox/\n{recipe}")
    subprocess.run(["procmail", "-m", tmp_path / "rc"], input=FORGED[0] + b"\n" + PHISHING, check=True)
    (delivered,) = (tmp_path / ".Junk" / "new").iterdir()
    assert OURS.sub(b"", delivered.read_bytes()) == PHISHING
