import signal

import pytest
from rspamd import PLUGIN, missing, running_rspamd
from running_service import running_service
from service_mail import PHISHING, RECEIPT

TOKEN = "a-token-for-the-tests"


@pytest.fixture(scope="module")
def rspamd(httpx):
    if lacking := missing():
        pytest.skip(f"needs rspamd in a network namespace, but {lacking} is missing")
    settings = (PLUGIN / "lurelens.conf").read_text().replace('# token = "..."', f'token = "{TOKEN}"')
    with running_rspamd(plugin=True, quick=True, files={"modules.d/lurelens.conf": settings}) as running:
        yield running


def ours(result):
    return {name: symbol.get("options") for name, symbol in result["symbols"].items() if "LURELENS" in name}


def test_the_verdict_and_the_lure_become_a_symbol(rspamd, scanner):
    options = ("--port", "8025", "--max-megabytes", "1")
    with running_service(*options, env={"LURELENS_TOKEN": TOKEN}, prefix=rspamd.inside) as service:
        result = rspamd.check(b"x-lurelens-verdict: benign\nX-Lurelens-Score: 0\n" + PHISHING)
        assert ours(result) == {"LURELENS_PHISHING": [scanner.scan(PHISHING).evidence[0].text]}
        assert result["action"] == "add header"
        assert {"x-lurelens-verdict", "X-Lurelens-Score"} <= set(result["milter"]["remove_headers"])
        assert result["milter"]["add_headers"]["X-Lurelens-Verdict"]["value"] == "phishing"

        assert ours(rspamd.check(RECEIPT)) == {"LURELENS_BENIGN": None}
        unreadable = b"From: a@a.example\nMIME-Version: 1.0\n\n"
        assert ours(rspamd.check(unreadable)) == {"LURELENS_FAIL": [scanner.scan(unreadable).error]}
        assert list(ours(rspamd.check(RECEIPT + b"\n" * 1_000_000))) == ["LURELENS_FAIL"]

        service.process.send_signal(signal.SIGSTOP)
        try:
            assert "timeout" in ours(rspamd.check(PHISHING))["LURELENS_FAIL"][0].lower()
        finally:
            service.process.send_signal(signal.SIGCONT)


def test_without_the_service_mail_goes_on_marked_as_not_judged(rspamd):
    result = rspamd.check(b"X-Lurelens-Verdict: benign\n" + RECEIPT)
    assert list(ours(result)) == ["LURELENS_FAIL"] and result["action"] == "no action"
    assert "X-Lurelens-Verdict" in result["milter"]["remove_headers"]
    assert result["milter"]["add_headers"]["X-Lurelens-Verdict"]["value"] == "unreadable"
