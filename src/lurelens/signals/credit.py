"""What speaks for a mail: a sender whom there is reason to believe, and exits that leave a forger nothing to gain."""

from collections.abc import Collection, Iterator

from lurelens.signals.authentication import Authentication
from lurelens.signals.codes import CODES, Finding
from lurelens.signals.exit import CLICKED, STRANGERS, Exit
from lurelens.signals.profile import Profile, holds
from lurelens.signals.sender import Sender


def credit_findings(
    sender: Sender, exits: list[Exit], codes: Collection[str], authentication: Authentication, profile: Profile
) -> Iterator[Finding]:
    site = sender.site
    if authentication.has_failed:
        return
    # Where our server says who sent each mail, a From line that it does not confirm is only a claim.
    is_believed = authentication.has_passed or not (profile.trust_auth or authentication.is_trusted)
    if is_believed and holds(profile.allow, site.host, sender.address):
        yield Finding("allowed", f"{sender.address} is on the profile's allow list")
    if any(CODES[code].voids_credit for code in codes):
        return
    if authentication.has_passed and profile.is_ours_or_a_partners(site.host):
        whose = "our own" if profile.is_ours(site.host) else "a partner's"
        yield Finding("sender_trusted", f"from {site.name}, {whose}, and authenticated")
    is_familiar = is_believed and profile.is_ours_or_a_partners(site.host)
    standings = {exit.standing for exit in exits if exit.kind in CLICKED}
    if any(_may_be_a_strangers(exit, bool(standings), profile) for exit in exits):
        return
    if not (sender.has_standing or is_familiar):
        if "own" in standings and sender.name_fits_address:
            yield Finding("sender_consistent", f"name, address and links agree, but {site.name} is not known")
        return
    who = f"from {site.name}, {'widely known' if sender.has_standing else 'known to the profile'}"
    if "neutral" in standings:
        yield Finding("sender_known", f"{who}; its links go through a mail service, which hides their targets")
        return
    links = {frozenset(): "it has no link", frozenset(["own"]): "every link is its own"}
    yield Finding(
        "sender_agrees", f"{who}; {links.get(frozenset(standings), 'every link is its own or to a known site')}"
    )
    if sender.is_listed:
        yield Finding("brand_agrees", f"{site.name} is a listed brand's own")


def _may_be_a_strangers(exit: Exit, has_links: bool, profile: Profile) -> bool:
    if exit.kind in CLICKED:
        return exit.standing in STRANGERS
    return exit.kind == "reply" and _is_answered_by_a_stranger(exit, has_links, profile)


def _is_answered_by_a_stranger(reply: Exit, has_links: bool, profile: Profile) -> bool:
    """A known site's mailbox is no gain to a forger, unless replying is all that the mail allows."""
    if reply.standing == "own" or profile.is_ours_or_a_partners(reply.target.rpartition("@")[2]):
        return False
    return not (reply.standing == "known" and has_links)
