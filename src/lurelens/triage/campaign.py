"""Grouping reports, and summing up each group."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple, TypeVar, get_args

from lurelens.judge.verdict import FLAGGED, SEVERITY, Verdict
from lurelens.mail.envelope import Envelope
from lurelens.mail.mime.addresses import split_address
from lurelens.report import Report, Reporter
from lurelens.triage.indicators import Indicator, Kind, indicators_of
from lurelens.triage.likeness import are_alike, keys_of, signature_with

T = TypeVar("T")

_KIND_ORDER = {kind: place for place, kind in enumerate(get_args(Kind))}


@dataclass(frozen=True, slots=True)
class Campaign:
    """Mails that are alike. Lists of values have the commonest first."""

    id: str
    verdict: Verdict  # this and the next are the worst mail's
    score: float | None
    category: str | None
    subject: str
    lure: str
    ask: str | None
    error: str | None
    mails: int
    verdicts: dict[str, int]
    first_seen: str | None
    last_seen: str | None
    senders: tuple[str, ...]
    subjects: tuple[str, ...]
    recipients: tuple[str, ...]
    reporters: tuple[str, ...]
    notes: tuple[str, ...]  # each is "ADDRESS: NOTE"
    message_ids: tuple[str, ...]
    without_message_id: int
    indicators: tuple[Indicator, ...]
    sources: tuple[str, ...]
    members: tuple[int, ...]  # the place of each report among those given, from 0

    @property
    def flagged(self) -> bool:
        return self.verdict in FLAGGED


class _Mail(NamedTuple):
    """What is kept of a report."""

    place: int
    source: str
    verdict: Verdict
    score: float | None
    category: str | None
    subject: str
    lure: str
    ask: str | None
    error: str | None
    envelope: Envelope
    reporter: Reporter | None
    indicators: list[Indicator]


def campaigns(reports: Iterable[Report]) -> list[Campaign]:
    """Each report is in exactly one. The worst verdict comes first, and then the largest."""
    mails: list[_Mail] = []
    signatures: list[bytes] = []
    leaders: list[int] = []
    first_with: dict[int, int] = {}

    def leader_of(place: int) -> int:
        while leaders[place] != place:
            leaders[place] = leaders[leaders[place]]
            place = leaders[place]
        return place

    for place, report in enumerate(reports):
        mails.append(_keep(place, report))
        signatures.append(signature_with(report, mails[place].indicators))
        leaders.append(place)
        for other in {first_with.setdefault(key, place) for key in keys_of(signatures[place])}:
            ours, theirs = leader_of(place), leader_of(other)
            if ours != theirs and are_alike(signatures[other], signatures[place]):
                leaders[max(ours, theirs)] = min(ours, theirs)
    groups: dict[int, list[_Mail]] = {}
    for mail in mails:
        groups.setdefault(leader_of(mail.place), []).append(mail)
    return sorted(map(_summarise, groups.values()), key=lambda one: (-SEVERITY[one.verdict], -one.mails))


def summarise(reports: Iterable[Report]) -> Campaign:
    """Reports, of which there must be one or more, as one campaign."""
    return _summarise([_keep(place, report) for place, report in enumerate(reports)])


def _keep(place: int, report: Report) -> _Mail:
    return _Mail(
        place=place,
        source=report.source,
        verdict=report.verdict,
        score=report.score,
        category=report.category,
        subject=report.subject,
        lure=report.evidence[0].text if report.flagged and report.evidence else "",
        ask=report.ask.kind if report.flagged and report.ask else None,
        error=report.error,
        envelope=report.envelope or Envelope(split_address(report.sender).text),
        reporter=report.reporter,
        indicators=indicators_of(report) if report.flagged else [],
    )


def _summarise(mails: Sequence[_Mail]) -> Campaign:
    worst = max(mails, key=lambda mail: (SEVERITY[mail.verdict], mail.score or 0))
    reporters = [mail.reporter for mail in mails if mail.reporter]
    dates = [date for mail in mails if (date := mail.envelope.date or (mail.reporter and mail.reporter.date))]
    subjects = _commonest(mail.subject for mail in mails)
    verdicts = Counter(mail.verdict for mail in mails)
    first = mails[0]
    return Campaign(
        id=sha256(repr((first.place, first.source, first.subject, first.envelope)).encode()).hexdigest()[:10],
        verdict=worst.verdict,
        score=worst.score,
        category=next(iter(_commonest(mail.category for mail in mails)), None),
        subject=next(iter(subjects), ""),
        lure=next(iter(_commonest(mail.lure for mail in mails)), ""),
        ask=next(iter(_commonest(mail.ask for mail in mails)), None),
        error=worst.error,
        mails=len(mails),
        verdicts={verdict: verdicts[verdict] for verdict in SEVERITY if verdict in verdicts},  # type: ignore[index]
        first_seen=min(dates, default=None),
        last_seen=max(dates, default=None),
        senders=_commonest(mail.envelope.from_address for mail in mails),
        subjects=subjects,
        recipients=_commonest(address for mail in mails for address in (*mail.envelope.to, *mail.envelope.cc)),
        reporters=_commonest(reporter.address for reporter in reporters),
        notes=_commonest(f"{reporter.address}: {reporter.note}" for reporter in reporters if reporter.note),
        message_ids=_commonest(mail.envelope.message_id for mail in mails),
        without_message_id=sum(not mail.envelope.message_id for mail in mails),
        indicators=_indicators(mails),
        sources=tuple(mail.source for mail in mails),
        members=tuple(mail.place for mail in mails),
    )


def _commonest(values: Iterable[T | None]) -> tuple[T, ...]:
    return tuple(value for value, _ in Counter(filter(None, values)).most_common())


def _indicators(mails: Sequence[_Mail]) -> tuple[Indicator, ...]:
    found: dict[tuple[str, str], Indicator] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for indicator in (indicator for mail in mails for indicator in mail.indicators):
        counts[key := (indicator.kind, indicator.value)] += 1
        if key not in found or indicator.role == "lure":
            found[key] = indicator
    counted = (replace(one, mails=counts[key]) if counts[key] > 1 else one for key, one in found.items())
    return tuple(sorted(counted, key=lambda one: (_KIND_ORDER[one.kind], one.role != "lure", -one.mails)))
