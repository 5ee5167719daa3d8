"""Learning a profile from an organisation's own mail. Only names, addresses and server ids are kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from email.utils import getaddresses
from typing import NamedTuple

from lurelens.errors import LurelensError
from lurelens.judge.judge import Judge
from lurelens.mail.message import Content, Message
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item
from lurelens.mail.text.gateways import gateway_at
from lurelens.render.plain_words import counted
from lurelens.safe_text import printable
from lurelens.signals.authentication import MICROSOFT_365, without_numbers
from lurelens.signals.codes import CODES, Rule
from lurelens.signals.findings import Facts, examine
from lurelens.signals.lookalikes import GuardedDomains
from lurelens.signals.names import GENERIC_WORDS, words_of
from lurelens.signals.profile import Profile
from lurelens.signals.profile_file import is_valid
from lurelens.signals.sender import Sender, to_sender
from lurelens.signals.sites import site_of

OWN_SHARE = 0.25  # of the mail, that is to or from one of our domains
SERVER_SHARE = 0.7  # of the mail from outside: a sender cannot put their own header or links into that much
FEWEST_FOR_A_SERVER = 5
FEWEST_FROM_A_PARTNER = 2
_KEPT_HEADERS = ("from", "reply-to", "authentication-results")
_SHOWN = 5


class Trace(NamedTuple):
    """What is kept of one mail."""

    outline: Message  # its sender's headers, and no text
    sender: Sender
    recipients: list[Sender]
    server: str  # that wrote its authentication results; empty if none did
    gateway: str | None  # that its links go through: "" for none, and None if it has no link


def learn_profile(items: Iterable[Item], judge: Judge) -> tuple[Profile, str]:
    """The profile, and an account of it."""
    traces = []
    left_out: Counter[str] = Counter()
    cause = ""
    for item in items:
        try:
            if item.error:
                raise LurelensError(item.error)
            ruling = judge.rule([judge.examine(parse_message(item.raw))])[0]
        except Exception as error:  # hostile mail must not stop the rest
            left_out["unreadable"] += 1
            cause = f": {item.source}: {error}"
            continue
        if ruling.decision.verdict != "benign":
            left_out["flagged"] += 1
        elif trace := _trace(ruling.facts):
            traces.append(trace)
        else:
            left_out["with no sender"] += 1
    if not traces:
        raise LurelensError(f"there is no benign mail with a sender to learn from{cause}")
    # What the first draft shows to be impersonation must not become a colleague or a correspondent.
    draft = _profile_of(traces)
    genuine = [trace for trace in traces if not _would_be_flagged(trace, draft)]
    left_out["flagged"] += len(traces) - len(genuine)
    profile = _profile_of(genuine)
    return profile, _account(profile, len(genuine), +left_out)


def _trace(facts: Facts) -> Trace | None:
    message, sender = facts.message, facts.sender
    if not (sender and sender.site.name):
        return None
    headers = {name: message.headers[name] for name in _KEPT_HEADERS if name in message.headers}
    lines = [message.header(name)[:5000] for name in ("to", "cc", "delivered-to")]
    recipients = [to_sender(split_address(address)) for _, address in getaddresses(list(filter(None, lines)))]
    gateways = [gateway_at(link.host) or "" for link in message.content.links]
    return Trace(
        outline=Message(headers, "", "", "", [], [], [], Content()),
        sender=sender,
        recipients=[recipient for recipient in recipients if recipient.site.name],
        server=(facts.authentication.server or MICROSOFT_365) if facts.authentication.results else "",
        gateway=max(gateways) if gateways else None,
    )


def _would_be_flagged(trace: Trace, profile: Profile) -> bool:
    return any(CODES[finding.code].rule is Rule.FLOOR for finding in examine(trace.outline, profile).findings)


def _profile_of(traces: list[Trace]) -> Profile:
    domains = _own_domains(traces)
    ours = [trace for trace in traces if trace.sender.site.name in domains]
    outside = [trace for trace in traces if trace.sender.site.name not in domains]
    written_to = [recipient for trace in ours for recipient in trace.recipients if recipient.site.name not in domains]
    profile = Profile(
        domains=domains,
        people=frozenset(_as_person(trace.sender) for trace in ours if _is_a_person(trace.sender)),
        partners=_partners(outside, written_to),
        correspondents=frozenset(map(_as_entry, [trace.sender for trace in outside] + written_to)),
        trust_auth=_dominant([without_numbers(trace.server) for trace in outside]),
        gateways=_dominant([trace.gateway for trace in outside if trace.gateway is not None]),
    )
    named = ("domains", "people", "partners", "correspondents", "trust_auth")
    return replace(profile, **{key: frozenset(e for e in getattr(profile, key) if is_valid(key, e)) for key in named})  # type: ignore[arg-type]


def _own_domains(traces: list[Trace]) -> frozenset[str]:
    """The domain that most mail is to, and any other with much of it that is mostly the only one addressed."""
    received: Counter[str] = Counter()
    involved: Counter[str] = Counter()
    for trace in traces:
        sites = {party.site.name for party in trace.recipients if not party.site.has_free_mailboxes}
        received.update(sites)
        involved.update(sites | {trace.sender.site.name})
    main = max(received, key=lambda site: (involved[site], received[site]), default=None)
    if main is None or involved[main] < OWN_SHARE * len(traces):
        return frozenset()
    # A partner is written to by us; a second domain of ours is written to by others.
    alone = Counter(
        site
        for trace in traces
        if trace.sender.site.name != main and len(sites := {party.site.name for party in trace.recipients}) == 1
        for site in sites & received.keys()
    )
    return frozenset([main, *(site for site, count in alone.items() if count >= OWN_SHARE * len(traces))])


def _partners(outside: list[Trace], written_to: list[Sender]) -> frozenset[str]:
    """Firms that we write to and that write to us. Anyone can do only the second."""
    answered = {recipient.site.name for recipient in written_to if not recipient.site.carries_user_text}
    counts = Counter(trace.sender.site.name for trace in outside if not trace.sender.site.has_free_mailboxes)
    partners = GuardedDomains()
    for site, count in counts.most_common():  # so that a look-alike meets the domain that it imitates
        if count >= FEWEST_FROM_A_PARTNER and site in answered and not partners.imitated_by(site_of(site)):
            partners.add(site)
    return frozenset(partners.domains)


def _dominant(names: list[str]) -> frozenset[str]:
    least = max(FEWEST_FOR_A_SERVER, SERVER_SHARE * len(names))
    return frozenset(name for name, count in Counter(names).items() if name and count >= least)


def _is_a_person(sender: Sender) -> bool:
    words = words_of(sender.name)
    is_role = not GENERIC_WORDS.isdisjoint(word for word in words if len(word) > 3 or word in ("it", "hr"))
    return 2 <= len(words) <= 4 and not is_role and sender.is_own_name


def _as_person(sender: Sender) -> str:
    name = "".join(letter for letter in sender.name if letter.isalpha() or letter in " -'.")
    return f"{name.strip()} <{sender.address}>"


def _as_entry(party: Sender) -> str:
    return party.address if party.site.has_free_mailboxes else party.site.name


def _account(profile: Profile, learnt_from: int, left_out: Counter[str]) -> str:
    omissions = "".join(f"; left out {count:,} {why}" for why, count in left_out.items())
    lines = [f"Learnt from {counted(learnt_from, 'mail')}{omissions}"]
    for key in ("domains", "people", "partners", "correspondents", "trust_auth", "gateways"):
        entries = sorted(getattr(profile, key))
        more = f", and {len(entries) - _SHOWN:,} more" if len(entries) > _SHOWN else ""
        lines.append(printable(f"{key + ':':<16}{', '.join(entries[:_SHOWN]) or 'none found'}{more}"))
    return "\n".join(lines)
