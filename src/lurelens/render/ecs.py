"""Reports as Elastic Common Schema events, one a line. docs/siem.md lists the fields."""

from datetime import UTC, datetime
from typing import Any

import orjson

import lurelens
from lurelens.judge.verdict import SEVERITY
from lurelens.mail.message import Attachment
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.text.links import host_of
from lurelens.report import Report

ECS_VERSION = "9.4.0"
MOST_LINKS = 1000  # Elasticsearch refuses an event with more than 10,000 nested objects
LONGEST_URL = 8000  # and Lucene a term of more than 32 kB

_ATTACK = {
    "framework": "MITRE ATT&CK",
    "tactic": {"id": ["TA0001"], "name": ["Initial Access"]},
    "technique": {"id": ["T1566"], "name": ["Phishing"]},
}


def line(report: Report) -> bytes:
    """Only an alert carries words or links of the body; a finding's detail may quote either."""
    lure = report.evidence[0].text if report.flagged and report.evidence else None
    address = split_address(report.sender).text
    links = [url[:LONGEST_URL] for url in report.links[:MOST_LINKS]]
    event = {
        "@timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "ecs": {"version": ECS_VERSION},
        "message": f"{report.verdict}: {report.error or lure or report.subject}",
        "event": {
            "kind": "alert" if report.flagged else "event",
            "category": ["email"],
            "type": ["info"],
            "action": "email-scanned",
            "module": "lurelens",
            "dataset": "lurelens.scan",
            "outcome": "failure" if report.verdict == "unreadable" else "success",
            "severity": SEVERITY[report.verdict],
            "risk_score": None if report.score is None else round(100 * report.score, 4),
            "reason": lure,
        },
        "observer": {"product": "Lurelens", "version": lurelens.__version__},
        "email": _filled(
            {
                "subject": report.subject,
                "from": address and {"address": [address]},
                "attachments": [_attachment(attachment) for attachment in report.attachments],
            }
        ),
        "related": {
            "hosts": [host for host in dict.fromkeys(map(host_of, links)) if host],
            "hash": list(dict.fromkeys(attachment.sha256 for attachment in report.attachments)),
        },
        "threat": report.flagged and {**_ATTACK, "enrichments": [_indicator(url) for url in links]},
        "error": {"message": report.error},
        "tags": [finding.code for finding in report.findings],
        # What ECS has no field for. The mail's whole text stays out of the SIEM.
        "lurelens": {
            "source": report.source,
            "verdict": report.verdict,
            "score": report.score,
            "category": report.category,
            "sender": report.sender,
            "cues": report.evidence[0].cues if lure else None,
            "findings": report.findings if report.flagged else [{"code": one.code} for one in report.findings],
            "links": links if report.flagged else None,  # those of honest mail hold reset tokens and the like
            "model": report.model,
        },
    }
    groups = {name: _filled(group) if isinstance(group, dict) else group for name, group in event.items()}
    return orjson.dumps(_filled(groups), option=orjson.OPT_APPEND_NEWLINE)


def _attachment(attachment: Attachment) -> dict[str, Any]:
    fields = {"name": attachment.name, "mime_type": attachment.type, "hash": {"sha256": attachment.sha256}}
    return {"file": _filled(fields)}


def _indicator(url: str) -> dict[str, Any]:
    return {"indicator": {"type": "url", "url": _filled({"original": url, "domain": host_of(url)})}}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    """ECS leaves out a field that has no value. Zero is a value."""
    return {name: value for name, value in fields.items() if value or type(value) in (int, float)}
