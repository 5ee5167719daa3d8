"""Reports as Elastic Common Schema events, one a line. docs/siem.md lists the fields."""

from datetime import UTC, datetime
from typing import Any

import orjson

import lurelens
from lurelens.judge.verdict import SEVERITY
from lurelens.mail.envelope import Envelope
from lurelens.mail.message import Attachment
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.text.links import host_of
from lurelens.report import Report, Reporter
from lurelens.triage.indicators import Indicator, indicators_of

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
    envelope = report.envelope or Envelope(split_address(report.sender).text)
    reporter = report.reporter or Reporter("")
    indicators = indicators_of(report) if report.flagged else []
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
                "from": _addresses(envelope.from_address),
                "to": _addresses(*envelope.to),
                "cc": _addresses(*envelope.cc),
                "reply_to": _addresses(*envelope.reply_to),
                "message_id": envelope.message_id.strip("<>"),
                "origination_timestamp": envelope.date,
                "attachments": [_attachment(attachment) for attachment in report.attachments],
            }
        ),
        "source": {"ip": envelope.sending_ip},
        "related": {
            "hosts": [host for host in dict.fromkeys(map(host_of, links)) if host],
            "hash": list(dict.fromkeys(attachment.sha256 for attachment in report.attachments)),
        },
        "threat": report.flagged and {**_ATTACK, "enrichments": [_enrichment(one) for one in indicators]},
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
            "ask": report.ask.kind if report.flagged and report.ask else None,
            "reasons": [{"code": one.code, "weight": one.weight, "share": one.share} for one in report.reasons],
            "return_path": envelope.return_path,
            "authentication": _authentication(envelope),
            "reporter": _filled({"address": reporter.address, "name": reporter.name, "note": reporter.note}),
        },
    }
    groups = {name: _filled(group) if isinstance(group, dict) else group for name, group in event.items()}
    return orjson.dumps(_filled(groups), option=orjson.OPT_APPEND_NEWLINE)


def _attachment(attachment: Attachment) -> dict[str, Any]:
    fields = {"name": attachment.name, "mime_type": attachment.type, "hash": {"sha256": attachment.sha256}}
    return {"file": _filled(fields)}


def _addresses(*addresses: str) -> dict[str, Any]:
    return _filled({"address": list(filter(None, addresses))})


def _authentication(envelope: Envelope) -> dict[str, Any]:
    """Only these methods: a sender who could name fields could fill the index's mapping."""
    results = _filled({method: envelope.authentication.get(method) for method in ("spf", "dkim", "dmarc", "arc")})
    return results and {**results, **_filled({"server": envelope.authenticated_by}), "trusted": envelope.is_trusted}


def _enrichment(indicator: Indicator) -> dict[str, Any]:
    value = indicator.value
    fields: dict[str, dict[str, Any]] = {
        "domain": {"type": "domain-name", "url": {"domain": value}},
        "ip": {"type": "ipv6-addr" if ":" in value else "ipv4-addr", "ip": value},
        "url": {"type": "url", "url": {"original": value}},  # with no domain, which may be a shared host's
        "email": {"type": "email-addr", "email": {"address": value}},
        "sha256": {"type": "file", "file": {"hash": {"sha256": value}}},
    }
    description = f"{indicator.kind}, {indicator.role}"
    return {"indicator": {"name": value, "description": description, **fields.get(indicator.kind, {})}}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    """ECS leaves out a field that has no value. Zero is a value."""
    return {name: value for name, value in fields.items() if value or type(value) in (int, float)}
