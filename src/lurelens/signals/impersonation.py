"""Findings about a sender who poses as someone whom the recipient knows."""

import re
from collections.abc import Iterator
from itertools import islice

from lurelens.mail.message import Message
from lurelens.signals.authentication import Authentication
from lurelens.signals.codes import Finding
from lurelens.signals.exits import Destination
from lurelens.signals.lookalikes import imitated_domain
from lurelens.signals.names import skeleton, words_of
from lurelens.signals.profile import Profile, holds
from lurelens.signals.sender import Sender, read_sender
from lurelens.signals.sites import Site, site_of
from lurelens.signals.suffixes import label_of

_QUOTED_ADDRESS = re.compile(r"[<\[](?:mailto:)?([\w.+-]{1,64}@[\w.-]{3,100})[>\]]")
_BEFORE_A_NAME = re.compile(r"[\n<>\[\]:;,@]")
_REPLY_SUBJECT = re.compile(r"(?:re|aw|antw|sv|odp|r|ynt|res|fwd?|wg|tr|rv|回复|答复) ?[:：]", re.I)
_MESSAGE_ID_HOST = re.compile(r"@([\w.-]{3,100})>")
_MOST_HOSTS = 200  # of links, that are compared with the profile's domains


def profile_findings(
    message: Message, sender: Sender | None, links: list[Destination], authentication: Authentication, profile: Profile
) -> Iterator[Finding]:
    reply = read_sender(message, "reply-to")
    places = {site: "the link to" for _, site, standing in links if standing != "known"}
    places |= {
        party.site: role for party, role in ((reply, "the reply address at"), (sender, "the sender's domain")) if party
    }
    for site, role in list(reversed(places.items()))[:_MOST_HOSTS]:
        is_familiar = profile.is_ours_or_a_partners(site.host) or holds(profile.allow, site.host)
        if not is_familiar and (domain := profile.guarded_domains.imitated_by(site)):
            yield Finding("lookalike_domain", f"{role} {site.host} imitates {domain}")
    for site, role in places.items():
        if holds(profile.block, site.host):
            yield Finding("blocked", f"{role} {site.host} is on the profile's block list")
    for party in filter(None, (sender, reply)):
        if party.address in profile.block:
            yield Finding("blocked", f"{party.address} is on the profile's block list")
    if not sender:
        return
    if profile.is_ours(sender.site.host):
        if authentication.has_failed:
            yield Finding("own_domain_forged", f"the mail claims our own {sender.site.name}, and fails authentication")
        elif reply and not authentication.has_passed and not profile.is_ours_or_a_partners(reply.site.host):
            yield Finding(
                "own_domain_forged", f"the mail claims our own {sender.site.name}, and replies go to {reply.address}"
            )
        return
    is_a_vendor = holds(profile.partners, sender.site.host) or sender.is_listed
    # A service that writes for one of our people puts their name on its own address.
    if not (sender.has_standing and sender.site.carries_user_text):
        if _has_a_colleagues_name(sender, profile):
            yield Finding(
                "colleague_impersonated", f"the name is one of our people's, but the mail is from {sender.address}"
            )
        elif not is_a_vendor and (brand := profile.own_brands.claimed_by(sender.name)):
            yield Finding("brand_mismatch", f"the name says {brand.name}, but the mail is from {sender.site.name}")
    known = (profile.partners, profile.correspondents, profile.allow)
    is_known = any(holds(entries, sender.site.host, sender.address) for entries in known)
    if profile.correspondents and not is_known and not sender.has_standing:
        yield Finding("first_time_sender", f"the profile knows no earlier mail from {sender.address}")


def _has_a_colleagues_name(sender: Sender, profile: Profile) -> bool:
    """In any order, and whatever stands around it."""
    if not profile.people:
        return False
    words = set(map(skeleton, words_of(sender.name or sender.mailbox)))
    addresses = [
        person.address
        for word in words
        for person in profile.people_by_word.get(word, ())
        if words >= person.name and (len(words) == 1 or not person.has_one_name)
    ]
    return bool(addresses) and sender.address not in addresses


def recipient_findings(message: Message, sender: Sender | None, recipient: Sender | None) -> Iterator[Finding]:
    """A stranger who knows only the recipient's address makes the most of it."""
    if "undisclosed" in message.header("to")[:100].lower():
        yield Finding("recipients_hidden", "the mail went to a list of recipients that is not shown")
    if not (recipient and recipient.site.name) or (sender and sender.has_standing and sender.site.carries_user_text):
        return
    if recipient.address in message.subject[:500].lower():
        yield Finding("recipient_in_subject", "the subject calls the recipient by their address")
    # These write in their customers' names.
    is_a_vendor = sender and (sender.is_listed or (sender.has_standing and sender.is_relaying))
    if sender and not is_a_vendor and not recipient.is_free_mail and not recipient.site.has_same_owner(sender.site):
        label = "".join(words_of(label_of(recipient.site.name)))
        if len(label) >= 5 and label in "".join(words_of(sender.name)):
            yield Finding(
                "poses_as_recipient",
                f"the name is the recipient's own {recipient.site.name}, but the mail is from {sender.site.name}",
            )


def thread_findings(message: Message, sender: Sender) -> Iterator[Finding]:
    """A conversation that somebody else has taken over. No header can switch this off, only on."""
    if "in-reply-to" not in message.headers and not _REPLY_SUBJECT.match(message.subject):
        return
    reply = read_sender(message, "reply-to")
    if reply and reply.site.name and reply.address != sender.address and not sender.owns(reply.site):
        is_to_a_list = reply.address in f"{message.header('to')[:2000]} {message.header('cc')[:2000]}".lower()
        detail = f"in the middle of a thread, replies go to {reply.address}"
        if imitated_domain(reply.site, [sender.site.name]) or (reply.is_free_mail and _is_at_work(sender)):
            yield Finding("thread_changed", detail)
        elif reply.is_free_mail or not (is_to_a_list or reply.has_standing):
            yield Finding("thread_redirected", detail)
    if sender.has_standing:
        return
    earlier = list(islice(_quoted_writers(message.text[:50_000]), 50))
    if any(party.address == sender.address for party in earlier):
        return
    hosts = _MESSAGE_ID_HOST.findall(
        f"{message.header('in-reply-to')[:2000]} {message.header('references')[-5000:]}".lower()
    )
    sites = {party.site.name for party in earlier} | {site_of(host).name for host in hosts}
    if sender.site.name not in sites and (site := imitated_domain(sender.site, sorted(sites - {""}), loosely=False)):
        yield Finding("thread_changed", f"the thread was with {site}, and goes on from {sender.site.name}")
    name = set(words_of(sender.name))
    for party in earlier:
        if len(name) > 1 and name <= set(words_of(party.name)) and party.site.name != sender.site.name:
            # People do have two addresses, and seldom two that look alike.
            code = "thread_changed" if _are_alike(sender.site, party.site) else "thread_redirected"
            yield Finding(code, f"{sender.name} wrote from {party.address} before, and now from {sender.address}")


def _is_at_work(sender: Sender) -> bool:
    """Not a list or a service, which puts its writer's own mailbox under Reply-To."""
    return not (sender.is_free_mail or sender.has_standing or sender.is_relaying)


def _are_alike(one: Site, other: Site) -> bool:
    return bool(imitated_domain(one, [other.name]) or imitated_domain(other, [one.name]))


def _quoted_writers(text: str) -> Iterator[Sender]:
    for match in _QUOTED_ADDRESS.finditer(text):
        name = _BEFORE_A_NAME.split(text[max(0, match.start() - 60) : match.start()])[-1]
        mailbox, _, host = match[1].lower().rpartition("@")
        yield Sender(name, mailbox, site_of(host))
