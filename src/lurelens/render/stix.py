"""Campaigns and their indicators as a STIX 2.1 bundle. It is made to be shared, so it has no recipient or mail text."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import orjson

from lurelens.render.plain_words import counted
from lurelens.triage import Campaign, Indicator

_CONFIDENCE = {"phishing": 85, "suspicious": 50}  # "high" and "medium" on the specification's scale
_PATHS = {
    "domain": "domain-name:value",
    "ip": "ipv4-addr:value",
    "url": "url:value",
    "email": "email-addr:value",
    "sha256": "file:hashes.'SHA-256'",
    # STIX has no type for these.
    "phone": "x-phone-number:value",
    "iban": "x-bank-account:iban",
    "wallet": "x-cryptocurrency-wallet:value",
}


def bundle(campaigns: Sequence[Campaign]) -> bytes:
    now = _timestamp(datetime.now(UTC).isoformat())
    objects = [one for campaign in campaigns if campaign.indicators for one in _objects(campaign, now)]
    fields = {"type": "bundle", "id": f"bundle--{uuid4()}", **({"objects": objects} if objects else {})}
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def _objects(campaign: Campaign, now: str) -> Iterator[dict[str, Any]]:
    def make(type: str, **fields: Any) -> dict[str, Any]:
        common = {"type": type, "spec_version": "2.1", "id": f"{type}--{uuid4()}", "created": now, "modified": now}
        return {**common, "confidence": _CONFIDENCE[campaign.verdict], **fields}

    seen = {"first_seen": campaign.first_seen, "last_seen": campaign.last_seen}
    whole = make(
        "campaign",
        name=f"Lurelens campaign {campaign.id}",
        description=f"{counted(campaign.mails, 'mail')}, {campaign.verdict}: {campaign.category or 'no category'}",
        **{name: _timestamp(date) for name, date in seen.items() if date},
    )
    yield whole
    for indicator in campaign.indicators:
        one = make(
            "indicator",
            name=indicator.value,
            indicator_types=["malicious-activity" if campaign.verdict == "phishing" else "anomalous-activity"],
            labels=[indicator.role],
            pattern=_pattern(indicator),
            pattern_type="stix",
            valid_from=now,  # a mail's date is its sender's word
        )
        yield one
        yield make("relationship", relationship_type="indicates", source_ref=one["id"], target_ref=whole["id"])


def _pattern(indicator: Indicator) -> str:
    path = "ipv6-addr:value" if indicator.kind == "ip" and ":" in indicator.value else _PATHS[indicator.kind]
    value = indicator.value.replace("\\", "\\\\").replace("'", "\\'")
    return f"[{path} = '{value}']"


def _timestamp(date: str) -> str:
    return datetime.fromisoformat(date).isoformat(timespec="milliseconds").replace("+00:00", "Z")
