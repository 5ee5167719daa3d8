"""`ecs_fields.json` is cut from Elastic's definitions (the npm package @elastic/ecs, Apache-2.0): see docs/siem.md."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from service_mail import PHISHING, RECEIPT, hostile

from lurelens import Attachment, Evidence, Finding, Report
from lurelens.render import ecs

PUBLISHED = json.loads(Path(__file__).with_name("ecs_fields.json").read_text())
TYPES = {"keyword": str, "wildcard": str, "match_only_text": str, "date": str, "ip": str, "long": int, "float": float}
FULL = Report(
    *("box#1", "phishing", 0.9, "credential", "Hello", '"ceo@bank.example" <Real@evil.example>', "Hello\nPay."),
    evidence=(Evidence("Pay.", 6, 10, 0.8, ("scarcity",)),),
    links=("https://bank.example@evil.example/a", "javascript:a()"),
    attachments=(Attachment("", "text/html", "0" * 64),),
)


def check(value, name):
    field = PUBLISHED["fields"].get(name)
    if field is None:
        assert isinstance(value, dict) and value, f"{name} is not in ECS"
        for key, inner in value.items():
            check(inner, f"{name}.{key}")
        return
    assert isinstance(value, list) == field["array"], name
    for one in value if field["array"] else [value]:
        if field["type"] == "nested":
            for key, inner in one.items():
                check(inner, f"{name}.{key}")
        else:
            assert type(one) is TYPES[field["type"]] and one in field.get("allowed", [one]), name


@pytest.mark.parametrize("mail", [PHISHING, RECEIPT, hostile(), b"", b"Only a line.", FULL], ids=range(6))
def test_names_types_and_values_are_elastics(scanner, mail):
    line = ecs.line(mail if mail is FULL else scanner.scan(mail))
    assert line.count(b"\n") == 1
    event = json.loads(line)
    assert event.pop("lurelens")["verdict"]
    assert event["ecs"]["version"] == PUBLISHED["version"] and datetime.fromisoformat(event["@timestamp"]).tzinfo
    for name, value in event.items():
        check(value, name)


def test_an_alert_carries_the_lure_the_real_sender_and_the_indicators():
    event = json.loads(ecs.line(FULL))
    assert (event["event"]["kind"], event["event"]["reason"], event["event"]["risk_score"]) == ("alert", "Pay.", 90)
    assert event["email"]["from"]["address"] == ["real@evil.example"]
    assert event["related"] == {"hosts": ["evil.example"], "hash": ["0" * 64]}


def test_benign_mail_gives_away_no_text_and_names_no_threat(scanner):
    report = scanner.scan(RECEIPT)
    line = ecs.line(report)
    assert "threat" not in json.loads(line) and b"Hi Dana" not in line
    assert not any(item.text.encode() in line for item in report.evidence if item.text != report.subject)


@pytest.mark.parametrize("verdict", ["benign", "unreadable"])
def test_only_an_alert_carries_links(verdict):
    link = "https://shop.example/reset?token=s3cret"
    findings = (Finding("link_text_mismatch", f"a link leads to {link}"),)
    line = ecs.line(Report("a", verdict, links=(link,), findings=findings))
    assert b"s3cret" not in line
    assert json.loads(line)["related"]["hosts"] == ["shop.example"]
    assert json.loads(line)["lurelens"]["findings"] == [{"code": "link_text_mismatch"}]
    assert json.loads(ecs.line(Report("a", "suspicious", links=(link,))))["lurelens"]["links"] == [link]


def test_unread_mail_is_a_failure():
    event = json.loads(ecs.line(Report("a", "unreadable", error="binary")))
    assert (event["event"]["outcome"], event["error"]["message"]) == ("failure", "binary")
