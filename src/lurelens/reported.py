"""A user's report of mail: which mail it carries, who reported it, and when the note around it is the threat."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lurelens.judge.verdict import SEVERITY
from lurelens.mail.envelope import addresses_in, read_date
from lurelens.mail.forward import body_of, is_reply, split_forward, without_subjects
from lurelens.mail.message import Message
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.text.links import host_of
from lurelens.report import Report, Reporter
from lurelens.signals.authentication import read_authentication
from lurelens.signals.codes import CODES, Rule
from lurelens.signals.exit import CLICKED, STRANGERS
from lurelens.signals.profile import Profile
from lurelens.signals.sender import read_sender
from lurelens.signals.sites import site_of

LONGEST_NOTE = 2000  # characters that a report keeps

_DELIVERED_FOR = re.compile(r"\sfor\s+<?[^\s<>@]{1,100}@([\w.-]{1,255})")


class Submission(NamedTuple):
    note: Message  # what the reporter wrote
    quoted: Message | None  # a mail that was forwarded inline
    whole: Message | None  # of a stranger's forward, whose quoted lines may be made up: the mail as it stands
    unread: list[str]  # attached messages that could not be read
    reporter: Reporter
    is_from_us: bool  # by the profile


def read_submission(message: Message, profile: Profile) -> Submission | None:
    """None when the message carries no mail."""
    attached = message.content.attached
    is_inside = _is_from_inside(message, profile)
    forward = split_forward(message) if is_inside or not is_reply(message) else None
    if not (forward or attached or message.content.unread_messages):
        return None
    sender = split_address(message.header("from"))
    note = forward.note if forward else message
    reporter = Reporter(sender.text, sender.name, body_of(note)[:LONGEST_NOTE], read_date(message))
    quoted = forward.quoted if forward else None
    if quoted and attached and is_inside and _only_carries(quoted, attached, sender.host):
        quoted, note = None, message
    if is_inside:
        # Mail that cannot be read gets a report of its own, and is not held against the colleague who sent it in.
        unread = [one for one in note.content.unread if str(one) not in message.content.unread_messages]
        note = replace(note, content=replace(note.content, unread=unread))
        note = without_subjects(note, [mail.subject for mail in attached])
    whole = message if forward and not is_inside else None
    return Submission(
        note, quoted, whole, message.content.unread_messages, reporter, is_inside and bool(profile.domains)
    )


def drop_made_up_passes(message: Message, profile: Profile, may_be_inside: bool = True) -> None:
    """In mail that a stranger attached, our own server's word that it passed is only the stranger's word."""
    is_inside = may_be_inside and _is_from_inside(message, profile)
    for mail in message.content.attached:
        sender = read_sender(mail)
        if (
            not is_inside
            and read_authentication(mail, sender.site.name if sender else "", profile.trust_auth).has_passed
        ):
            del mail.headers["authentication-results"]
        drop_made_up_passes(mail, profile, is_inside)


def _only_carries(quoted: Message, attached: list[Message], home: str) -> bool:
    """A colleague's own report that is passed on, or the copy that some report buttons put beside the attachment."""
    sender = split_address(quoted.header("from"))
    is_copy = any(
        mail.subject == quoted.subject and split_address(mail.header("from")).text == sender.text for mail in attached
    )
    return is_copy or sender.host == home


def _is_from_inside(message: Message, profile: Profile) -> bool:
    """Whether the sender is of the organisation that received the report, and would get the replies."""
    sender, reply = read_sender(message), read_sender(message, "reply-to")
    if not (sender and sender.site.name) or sender.is_free_mail or (reply and not sender.owns(reply.site)):
        return False
    if read_authentication(message, sender.site.name, profile.trust_auth).has_failed:
        return False
    if profile.domains:
        return profile.is_ours(sender.site.host)
    # A sender writes To as they like, so what the receiving server wrote comes first.
    delivered = _DELIVERED_FOR.findall(" ".join(line[:1000] for line in message.headers.get("received", ())[:5]))
    hosts = [address.rpartition("@")[2] for address in addresses_in(message, "delivered-to")] or delivered
    hosts = hosts[:1] or [address.rpartition("@")[2] for address in addresses_in(message, "to")[:1]]
    return any(sender.owns(site_of(host.lower())) for host in hosts)


def own_threat(submission: Submission, note: Report, whole: Report | None, mails: Sequence[Report]) -> Report | None:
    """The report on the outer message, where that is a danger in itself. Honest notes quote alarming words."""
    is_cleared = not any(mail.flagged for mail in mails)
    if is_cleared and whole and whole.flagged:
        return whole
    if not note.flagged:
        return None
    is_worst = all(SEVERITY[note.verdict] > SEVERITY[mail.verdict] for mail in mails)
    is_doubted = not submission.is_from_us and (is_cleared or (is_worst and _has_unknown_link(note)))
    return note if is_doubted or _has_own_way_out(note, mails) else None


def _has_unknown_link(note: Report) -> bool:
    return any(exit.kind in CLICKED and exit.standing != "known" for exit in note.exits)


def _has_own_way_out(note: Report, mails: Sequence[Report]) -> bool:
    """A stranger's link, a sharp ask or a damning fact that none of the reported mail has."""
    hosts = {host_of(exit.target) for mail in mails for exit in mail.exits if exit.kind in CLICKED}
    codes = {finding.code for mail in mails for finding in mail.findings}
    return any(
        exit.kind in CLICKED and exit.standing in STRANGERS and host_of(exit.target) not in hosts for exit in note.exits
    ) or any(
        finding.code not in codes and (CODES[finding.code].rule is Rule.FLOOR or finding.code.startswith("ask_"))
        for finding in note.findings
    )
