import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import mail
from signal_mail import codes, results

from lurelens import Scanner
from lurelens.mail.sources.item import Item
from lurelens.signals.authentication import split_clauses
from lurelens.signals.profile import Profile

MX = ["mx.corp.example"]
PASS, FAIL, DOUBT, UNMATCHED = {"auth_pass"}, {"auth_fail"}, {"auth_doubtful"}, {"auth_unmatched"}


@pytest.mark.parametrize(
    ("headers", "trusted", "expected"),
    [
        (["mx.corp.example; dmarc=pass header.from=reed.example"], MX, PASS),
        (["mx.corp.example; dmarc=pass"], [], set()),
        (["evil.example; dmarc=pass"], MX, UNMATCHED),
        (["mx.corp.example.evil.example; dmarc=pass"], MX, UNMATCHED),
        ([], MX, UNMATCHED),
        (["mx.corp.example; dmarc=pass header.from=other.example"], MX, set()),
        (["mx.corp.example; dmarc=fail", "mx.corp.example; dmarc=pass"], MX, FAIL),
        (["mx.corp.example; dmarc=none", "mx.corp.example; dmarc=pass"], MX, set()),
        (["mx.corp.example; dmarc=fail (p=reject)", "mx.corp.example; dmarc=fail (p=none)"], MX, FAIL),
        (["mx.corp.example; spf=none (a (nested); dmarc=pass)"], MX, set()),
        (['mx.corp.example; spf=none reason="x; dmarc=pass"'], MX, set()),
        (["MX.corp.example 1; spf=fail; dkim=none"], MX, DOUBT),
        (["mx.corp.example; spf=fail; dkim=fail; dkim=pass"], MX, set()),
        # A failure counts whoever wrote it, by the domain's policy as each receiver gives it.
        (["mx.google.com; dmarc=fail (p=REJECT sp=NONE dis=NONE) header.from=reed.example"], [], FAIL),
        (["mx.google.com; dmarc=fail (p=NONE sp=REJECT dis=NONE) header.from=reed.example"], [], DOUBT),
        (["mx1.messagingengine.com; dmarc=fail policy.published-domain-policy=none"], [], DOUBT),
        (["mx.a.example; dmarc=fail reason=x header.from=reed.example (policy=none)"], [], DOUBT),
        (["spf=fail (ip); dmarc=fail action=oreject header.from=reed.example"], [], FAIL),
        (["spf=fail (ip); dmarc=fail action=none header.from=reed.example"], [], DOUBT),
        (["last.example; dmarc=pass", "earlier.example; dmarc=fail"], [], set()),
        # A header for each method, under several ids.
        (["mx3.corp.example; spf=pass", "mx3.corp.example; dmarc=pass"], ["mx1.corp.example"], PASS),
        (["bimi.icloud.com; bimi=none", "dmarc.icloud.com; dmarc=pass"], ["icloud.com"], PASS),
        (["bimi.icloud.com; bimi=none", "dmarc.icloud.com; dmarc=fail"], [], FAIL),
        (["spf=pass (ip); dmarc=pass action=none"], MX, UNMATCHED),
        (["spf=pass (ip); dmarc=pass action=none"], ["microsoft365"], PASS),
        (["mx.microsoft.com 1; spf=pass; dmarc=pass action=none"], ["microsoft365"], PASS),
        (["=?utf-8?q?spf=3Dpass=3B_dmarc=3Dpass?="], ["microsoft365"], PASS),
        (["other.example; spf=none", "spf=pass; dmarc=pass"], ["microsoft365"], UNMATCHED),
    ],
)
def test_authentication_results(headers, trusted, expected):
    assert codes(mail(headers=results(*headers)), trust_auth=trusted) - {"sender_without_site"} == expected


def test_list_headers_excuse_no_failure(bundled):
    listed = "List-Id: <l.example>\nList-Post: <mailto:l@l.example>\nIn-Reply-To: <a@l.example>\n"
    assert bundled.scan(mail(headers=results("mx.example; dmarc=fail") + listed)).flagged
    assert not bundled.scan(mail(headers=results("mx.example; dmarc=fail (p=none)"))).flagged


@given(st.lists(st.sampled_from([";", " ", '"', "dmarc=pass", "\\)", "\\(", "(;)", "x"])).map("".join))
def test_nothing_in_a_comment_is_a_result(comment):
    clauses = split_clauses(f"id; spf=none ({comment}); dkim=none")
    assert [clause.split() for clause in clauses] == [["id"], ["spf=none"], ["dkim=none"]]


@pytest.mark.parametrize(("dmarc", "is_allowed"), [("pass", True), ("none", False), ("temperror", False)])
def test_with_results_beside_the_mail_only_a_pass_earns_trust(dmarc, is_allowed):
    scanner = Scanner(profile=Profile(allow=frozenset(["supplier.example"])))
    item = Item("", b"From: ana@supplier.example\n\nSee you.", authentication=f"rspamd; dmarc={dmarc}")
    assert ("allowed" in [finding.code for finding in scanner.scan_batch([item])[0].findings]) == is_allowed
