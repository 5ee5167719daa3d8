"""All findings about a message. docs/findings.md explains each code."""

from collections.abc import Collection
from itertools import chain

from lurelens.mail.message import Message
from lurelens.signals.authentication import authentication_findings
from lurelens.signals.codes import Finding
from lurelens.signals.content import content_findings
from lurelens.signals.links import link_findings, subject_findings
from lurelens.signals.sender import read_sender, sender_findings

# With one of these, a sender who seems to agree with their links is the forger's doing.
_VOID_AGREEMENT = frozenset(
    "auth_fail brand_mismatch display_name_mismatch lookalike_domain reply_to_free_mail sender_malformed "
    "risky_attachment password_form link_obscured".split()
)


def find_all(message: Message, trusted_servers: Collection[str] = ()) -> list[Finding]:
    """The first finding of each code."""
    sender = read_sender(message)
    found: dict[str, Finding] = {}
    for finding in chain(
        sender_findings(message, sender) if sender else (),
        authentication_findings(message, sender.domain, trusted_servers) if sender and trusted_servers else (),
        link_findings(message.content.links, sender),
        subject_findings(message, sender),
        content_findings(message),
    ):
        found.setdefault(finding.code, finding)
    if not _VOID_AGREEMENT.isdisjoint(found):
        found.pop("sender_agrees", None)
    if "sender_agrees" not in found or "reply_to_elsewhere" in found:
        found.pop("brand_agrees", None)
    if "brand_mismatch" in found or "brand_claim" in found:  # the same fact, said better
        found.pop("brand_unbacked", None)
    return list(found.values())


def is_text_only(message: Message) -> bool:
    """Whether this is pasted text, or a mail with neither a sender nor a link to check."""
    is_pasted = message.headers.keys().isdisjoint(("content-type", "received", "message-id"))
    return (is_pasted or not message.content.links) and "@" not in message.header("from")
