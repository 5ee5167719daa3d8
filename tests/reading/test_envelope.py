import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import PHISH, mail

from lurelens import Envelope, Report, Scanner

HEADERS = """\
Return-Path: <Bounce@mailer.example>
Authentication-Results: mx.corp.example; spf=fail; dkim=none; dmarc=fail header.from=reed.example
Received: from filter.corp.example (filter.corp.example [10.0.0.7]) by store.corp.example; Mon, 4 Jan 2027
Received: from [198.51.100.1] (out.mailer.example [203.0.113.9]) by mx.corp.example; Mon, 4 Jan 2027
Received: from laptop ([192.0.2.77]) by out.mailer.example; Mon, 4 Jan 2027
To: "Lind, Ada (ceo@bank.example)" <Ada@corp.example>, bo@corp.example
Cc: team: cy@corp.example, boss@corp.example <di@corp.example>;
Reply-To: Desk <desk@other.example>
Date: Mon, 04 Jan 2027 10:11:40 +0100
Message-ID:
 <Ab.1@mailer.example> (added by postmaster)
"""


def test_the_envelope_is_read_and_survives_json():
    report = Scanner(trust_auth=["mx.corp.example"]).scan(mail(PHISH, headers=HEADERS))
    assert report.envelope == Envelope(
        from_address="tom@reed.example",
        to=("ada@corp.example", "bo@corp.example"),
        cc=("cy@corp.example", "di@corp.example"),
        date="2027-01-04T09:11:40+00:00",
        message_id="<Ab.1@mailer.example>",
        reply_to=("desk@other.example",),
        return_path="bounce@mailer.example",
        sending_ip="203.0.113.9",
        authentication={"spf": "fail", "dkim": "none", "dmarc": "fail"},
        authenticated_by="mx.corp.example",
        is_trusted=True,
    )
    assert {Report.from_dict(json.loads(report.to_json()))} == {report}


@pytest.mark.parametrize(
    ("results", "address"),
    [
        ("spf=pass (sender IP is 198.51.100.5) smtp.mailfrom=a.example", "198.51.100.5"),
        ("mx.example; spf=pass (mx.example: domain of a designates 2001:db8::5 as permitted sender)", "2001:db8::5"),
        ("mx.example; spf=pass (sender IP is 999.1.1.1)", "203.0.113.9"),
    ],
)
def test_the_address_that_spf_checked_comes_before_the_providers_own_hops(bundled, results, address):
    headers = f"Authentication-Results: {results}\nReceived: from a.example (203.0.113.9) by b.example\n"
    assert bundled.scan(mail(headers=headers)).envelope.sending_ip == address


def test_a_report_stored_before_there_were_envelopes_loads(bundled):
    fields = bundled.scan(mail()).to_dict()
    del fields["envelope"], fields["reporter"]
    assert (Report.from_dict(fields).envelope, Report.from_dict(fields).reporter) == (None, None)


@given(st.sampled_from(["To", "Date", "Received", "Message-ID"]), st.text('a@<>"(),:[]. 019+-é', max_size=40))
def test_no_header_makes_a_mail_unreadable(bundled, name, value):
    report = bundled.scan(mail(headers=f"{name}: {value}\nDate: 31 Dec 9999 23:59:59 -2300\n"))
    assert report.verdict != "unreadable" and all("@" in address for address in report.envelope.to)
