"""Every kind of finding, declared once. Calibration, the checks of model.json and docs/findings.md follow from it."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple


@dataclass(frozen=True)
class Finding:
    code: str
    detail: str


class Rule(Enum):
    """What a finding does besides adding its weight."""

    NONE = ""
    NO_CREDIT = "no credit"  # the sender's standing then earns nothing
    FLOOR = "at least `suspicious`"  # and no credit


class Code(NamedTuple):
    name: str
    prior: float  # its weight in log-odds, as judged before any data
    rule: Rule
    meaning: str

    @property
    def voids_credit(self) -> bool:
        return self.rule is not Rule.NONE


NONE, NO_CREDIT, FLOOR = Rule

BY_TOPIC = {
    "Credit": (
        Code("sender_agrees", -4.75, NONE, "The sender has standing, and every link is its own or to a known site"),
        Code("brand_agrees", -1.0, NONE, "Beside `sender_agrees`: the site is a listed brand's"),
        Code(
            "sender_known",
            -3.5,
            NONE,
            "The same, but some links go through a mail service or a gateway, which hides their targets",
        ),
        Code(
            "sender_consistent",
            0.0,
            NONE,
            "Name, address and links agree on a site of no standing. Anyone can arrange that, so it earns nothing",
        ),
        Code("sender_trusted", -2.5, NONE, "From one of the profile's domains or partners, and DMARC passed"),
        Code(
            "sender_learned",
            0.0,
            NONE,
            "`adapt` learned this sender, and the mail leads only where theirs did or to known sites. The weight "
            "is the sender's own",
        ),
        Code(
            "allowed", 0.0, NONE, "The sender is on the profile's allow list: the mail is `benign` unless a floor holds"
        ),
    ),
    "Sender": (
        Code("sender_invalid", 2.0, NO_CREDIT, "The From address has no registrable domain"),
        Code("sender_malformed", 2.5, NO_CREDIT, "From holds several senders, or loose words before the address"),
        Code(
            "sender_without_site",
            0.75,
            NONE,
            "The sender has no standing and the mail no link. Honest notices with alarming words mostly have one",
        ),
        Code("sender_random", 1.0, NONE, "The address looks machine-made"),
        Code("sender_free_mail", 1.0, NO_CREDIT, "The mailbox is at a free provider"),
        Code(
            "brand_mismatch",
            3.5,
            NO_CREDIT,
            "The display name is a well-known brand or the profile's own, and the domain is not",
        ),
        Code("name_of_another", 1.5, NO_CREDIT, "The display name is that of another listed brand"),
        Code("brand_claim", 1.5, NO_CREDIT, "The subject's tag or the copyright line speaks as a well-known brand"),
        Code(
            "brand_unbacked",
            1.0,
            NONE,
            "A short mail's subject names such a brand, and no address or link is the brand's",
        ),
        Code("display_name_mismatch", 2.0, NO_CREDIT, "The display name shows another domain or address"),
        Code(
            "poses_as_recipient",
            2.5,
            NO_CREDIT,
            "The display name is that of the recipient's own domain, and the mail is from elsewhere",
        ),
        Code("free_mail_organisation", 2.0, NO_CREDIT, "An organisation's name on a free mailbox"),
        Code("name_unrelated", 0.5, NONE, "The display name has nothing to do with a domain of no standing"),
        Code("sender_unrelated", 1.0, NONE, "Neither the name nor any link has to do with the domain"),
        Code("reply_to_elsewhere", 1.0, NONE, "Replies go to another domain"),
        Code("reply_to_free_mail", 2.0, NO_CREDIT, "Replies go to another, free mailbox"),
        Code("free_mail_in_text", 1.0, NO_CREDIT, "The text gives another, free mailbox to write to"),
        Code("recipient_in_subject", 1.5, NONE, "The subject calls the recipient by their address"),
        Code("recipients_hidden", 1.0, NONE, 'To is "undisclosed recipients"'),
        Code(
            "reported_before", 4.0, NO_CREDIT, "`adapt` was told of phishing from this sender, or that led to this site"
        ),
    ),
    "Impersonation": (
        Code("colleague_impersonated", 4.0, FLOOR, "The name of one of the profile's people, on another address"),
        Code(
            "own_domain_forged",
            4.0,
            FLOOR,
            "One of the profile's domains fails authentication, or is unconfirmed and wants replies elsewhere",
        ),
        Code(
            "thread_changed",
            3.0,
            FLOOR,
            "In a thread, the sender's or the reply domain is now a look-alike of an earlier one, or a firm's address "
            "wants replies at a free mailbox",
        ),
        Code(
            "thread_redirected",
            3.0,
            NO_CREDIT,
            "In a thread, replies now go to a free mailbox or an unknown domain, or a writer has another address. "
            "Lists and people do that honestly too",
        ),
        Code(
            "first_time_sender",
            0.5,
            NONE,
            "The profile has correspondents, and this sender of no standing is not among them",
        ),
        Code(
            "blocked",
            0.0,
            FLOOR,
            "The sender, the reply address or a link is on the profile's block list: the mail is `phishing`",
        ),
    ),
    "Asks": (
        Code("ask_bank_change", 5.0, NO_CREDIT, "Pay an invoice or a salary to new bank details"),
        Code("ask_gift_cards", 4.5, NO_CREDIT, "Buy gift cards and hand over their codes"),
        Code("ask_transfer", 3.5, NO_CREDIT, "Make an urgent or secret transfer"),
        Code("ask_callback", 3.5, NO_CREDIT, "Call a number to cancel or dispute a charge"),
        Code("ask_code", 4.0, NO_CREDIT, "Send back a one-time code, or enter a device code"),
        Code("ask_command", 4.0, NO_CREDIT, "Paste a command into the Run box or a shell"),
        Code("ask_wallet", 4.0, NO_CREDIT, "Pay to a crypto wallet"),
        Code(
            "ask_unconfirmed", 0.0, NO_CREDIT, "One of these from a sender of standing, whom no trusted server confirms"
        ),
        Code(
            "stranger_text",
            0.0,
            NO_CREDIT,
            "A service passes on an invoice, share or invitation that one of its users wrote",
        ),
    ),
    "Domains and links": (
        Code(
            "lookalike_domain",
            3.5,
            FLOOR,
            "The sender's or a link's domain imitates a well-known brand or one of the profile's domains: "
            "`paypa1.com`, `microsoftbilling.example`, `paypal.com.evil.example`",
        ),
        Code("punycode_domain", 1.0, NONE, "Such a domain has letters beyond a to z"),
        Code("cheap_domain", 1.5, NONE, "Such a domain has a suffix that throwaway domains often use"),
        Code("random_domain", 1.0, NONE, "Such a domain has a name that looks machine-made"),
        Code(
            "links_leave_sender",
            1.25,
            NONE,
            "No link goes to the sender's site, and one goes to a site that may be anyone's",
        ),
        Code("link_elsewhere", 0.5, NONE, "Beside the sender's own links, one goes to such a site"),
        Code("brand_links_elsewhere", 1.5, NONE, "The same, in mail from a listed brand"),
        Code("link_text_mismatch", 1.0, NONE, "A link shows one domain and goes to another that may be anyone's"),
        Code(
            "link_text_tracked",
            0.0,
            NONE,
            "The same, through the sender's own, a known or a mail service's click counter",
        ),
        Code(
            "link_obscured",
            1.5,
            NO_CREDIT,
            "A link has a false name before `@`, or a scheme that runs or opens something, such as `javascript:` "
            "or `search-ms:`",
        ),
        Code("link_ip_address", 2.0, NONE, "A link goes to a bare IP address"),
        Code("link_shortener", 1.0, NONE, "A link goes through a URL shortener"),
        Code(
            "link_redirect",
            1.0,
            NO_CREDIT,
            "A link goes through an advertising or search redirect, or carries a stranger's URL inside a known site's",
        ),
        Code("link_free_hosting", 2.5, NONE, "A link goes to a place where anyone can publish"),
        Code(
            "link_shared_file",
            0.75,
            NONE,
            "A link goes to a file or form that anyone could have shared, on a service that offices use",
        ),
        Code(
            "link_consent", 3.0, NO_CREDIT, "A link leads to a real page that lets an app or a device into an account"
        ),
        Code(
            "link_names_recipient",
            2.5,
            NONE,
            "A link hands the recipient's address to a stranger's site, as login kits do",
        ),
        Code("qr_code", 1.0, NONE, "A QR code holds a link"),
    ),
    "Content": (
        Code("form", 0.5, NONE, "The HTML has a field to type in"),
        Code("password_form", 3.5, FLOOR, "The mail or an attached page has a password field"),
        Code(
            "risky_attachment",
            3.0,
            FLOOR,
            "An attachment is a program, shortcut or disk image, has macros, is a login page or a page that "
            "builds itself by script, or has its name written backwards; or holds such a file; or is a locked "
            "archive whose password is in the mail",
        ),
        Code("attached_page", 1.5, NO_CREDIT, "Any other attached HTML or SVG page"),
        Code(
            "unread_attachment",
            2.0,
            FLOOR,
            "The mail points at a file that is locked, damaged, past a limit or of unknown kind, and its sender has "
            "no standing",
        ),
        Code("hidden_text", 0.75, NONE, "Over 300 characters are hidden, more than a preview line"),
        Code(
            "disguised_text",
            2.0,
            NONE,
            "Invisible characters, look-alike or decorative letters, spaced letters, or cut words",
        ),
        Code("missing_extra", 0.0, NONE, "Something was not read for want of an extra. Gives the install command"),
        Code("unread_content", 0.0, NONE, "Names the attachments and parts that were not read"),
        Code(
            "no_readable_body",
            1.0,
            FLOOR,
            "The body has under eight words, and its message is encrypted, or is in a picture that links to a "
            "stranger's site or that a sender of no standing keeps on a server. Or all of the body is hidden",
        ),
        Code(
            "other_view",
            0.0,
            NONE,
            "The report is about what only some clients show, since that is the worse. Says where it is",
        ),
        Code("attached_message", 0.0, NONE, "The mail had mail attached. Says which one the report is about"),
        Code("nothing_reported", 0.0, NONE, "With `--reported`: no mail is attached or quoted, so the note was judged"),
    ),
    "Authentication results": (
        Code("auth_fail", 3.0, FLOOR, "DMARC failed, and the domain's policy is not `p=none`"),
        Code(
            "auth_doubtful",
            1.0,
            NO_CREDIT,
            "DMARC failed under `p=none`; or it did not pass, SPF failed and no DKIM signature holds",
        ),
        Code(
            "auth_pass",
            0.0,
            NONE,
            "A trusted server says that DMARC passed. Much phishing passes too, so alone it earns nothing",
        ),
        Code("auth_unmatched", 0.0, NONE, "Servers are trusted, but none of them wrote a result into this mail"),
    ),
}
CODES = {code.name: code for codes in BY_TOPIC.values() for code in codes}
