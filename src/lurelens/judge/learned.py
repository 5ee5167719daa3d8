"""What `adapt` has learned about senders. It is stored in `model.json`, under `options`."""

from dataclasses import dataclass, field

from lurelens.model.folder import SETTINGS_FILE, Folder, damaged
from lurelens.signals.codes import CODES, Finding
from lurelens.signals.exit import CLICKED, STRANGERS
from lurelens.signals.findings import Facts

# These follow from who the sender is, and so can be excused for one who is known to be honest.
EXCUSABLE = frozenset(
    "sender_random sender_free_mail brand_mismatch name_of_another brand_claim brand_unbacked display_name_mismatch "
    "poses_as_recipient free_mail_organisation name_unrelated sender_unrelated lookalike_domain punycode_domain "
    "cheap_domain random_domain reply_to_free_mail free_mail_in_text link_redirect no_readable_body ask_callback "
    "ask_unconfirmed auth_doubtful".split()
)


@dataclass(frozen=True)
class HonestSender:
    weight: float
    places: list[str]  # where their mail led, besides known sites
    excused: list[str]  # the codes that their mail had


@dataclass(frozen=True)
class Learned:
    honest: dict[str, HonestSender] = field(default_factory=dict)  # by `sender_key`
    reported: list[str] = field(default_factory=list)  # the senders and places of phishing

    def apply(self, facts: Facts, weights: dict[Finding, float]) -> dict[Finding, float]:
        """The weights of a mail's findings, with what is known of its sender."""
        if not (self.honest or self.reported):
            return weights
        key, places = sender_key(facts), places_of(facts)
        if reported := sorted({key, *places}.intersection(self.reported)):
            finding = Finding("reported_before", f"{reported[0]} was in phishing that this model was adapted to")
            return {**weights, finding: CODES[finding.code].prior}
        sender = self.honest.get(key)
        # A forger can copy the From line, but gains nothing unless something else is new.
        if not sender or not places.issubset(sender.places):
            return weights
        kept = {finding: weight for finding, weight in weights.items() if finding.code not in sender.excused}
        if any(CODES[finding.code].voids_credit for finding in kept):
            return weights
        detail = f"from {key}, whom this model was taught to trust; it leads nowhere new"
        return {**kept, Finding("sender_learned", detail): sender.weight}


def sender_key(facts: Facts) -> str:
    """The site; or the address, where a site's mailboxes are anyone's. Empty for a mail with no sender."""
    sender = facts.sender
    if not (sender and sender.site.name):
        return ""
    return sender.address if sender.is_free_mail or sender.site.carries_user_text else sender.site.name


def places_of(facts: Facts) -> set[str]:
    """Where the mail leads that may be a stranger's. A page on a shared host is known by its whole URL."""
    places = {
        site.name if site.name and (standing == "unknown" or site.name != site.landlord) else link.url.partition("?")[0]
        for link, site, standing in facts.links
        if standing in STRANGERS
    }
    elsewhere = (exit for exit in facts.exits if exit.kind not in (*CLICKED, "attachment"))
    return places | {exit.target for exit in elsewhere if exit.standing in ("unknown", "free mailbox")}


def load_learned(folder: Folder) -> Learned:
    try:
        stored = folder.settings.options.get("learned", {})
        honest = {key: HonestSender(**fields) for key, fields in stored.get("honest", {}).items()}
        return Learned(honest, list(stored.get("reported", ())))
    except (AttributeError, TypeError) as error:
        raise damaged(folder.path, f"{SETTINGS_FILE}: learned: {error}") from error
