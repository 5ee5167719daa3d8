"""Every kind of finding, declared once. Calibration, the checks of model.json and docs/findings.md follow from it."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    detail: str


class Code(NamedTuple):
    name: str
    prior: float  # its weight in log-odds, as judged before any data
    meaning: str


BY_TOPIC = {
    "Sender": (
        Code(
            "sender_agrees",
            -2.5,
            "Speaks for the mail. The name fits the address, and every link goes to the sender's o"
            "wn domains or to a social network. A failed check, a mismatch or a risky attachment withdraws it",
        ),
        Code(
            "brand_agrees",
            -2.5,
            "Speaks for the mail. As above, where the name is a well-known brand and the domain is that brand's own",
        ),
        Code("sender_invalid", 2.0, "The From address has no registrable domain"),
        Code("sender_malformed", 2.5, "From holds several senders, or loose words before the address"),
        Code("sender_random", 1.0, "The address looks machine-made"),
        Code("brand_mismatch", 3.5, "The display name is a well-known brand, and the domain is not that brand's"),
        Code("brand_claim", 1.5, "The subject's tag or the copyright line speaks as such a brand"),
        Code("brand_unbacked", 1.0, "A short mail's subject names a brand, and no address or link is the brand's"),
        Code("display_name_mismatch", 2.0, "The display name shows another domain or address"),
        Code("free_mail_organisation", 2.0, "An organisation's name on a free mailbox"),
        Code("name_unrelated", 1.0, "The display name has nothing to do with the domain"),
        Code("sender_unrelated", 2.0, "Neither the name nor any link has to do with the domain"),
        Code("reply_to_elsewhere", 1.0, "Replies go to another domain"),
        Code("reply_to_free_mail", 2.5, "Replies go to another, free mailbox"),
        Code("recipient_in_subject", 1.5, "The subject calls the recipient by their address"),
        Code("recipients_hidden", 1.0, 'To is "undisclosed recipients"'),
    ),
    "Domains and links": (
        Code(
            "lookalike_domain",
            3.5,
            "The sender's or a link's domain imitates a brand: `paypa1.com`, `paypal.com.evil.example`",
        ),
        Code("punycode_domain", 1.0, "Such a domain has letters beyond a to z"),
        Code("cheap_domain", 1.0, "Such a domain has a suffix that throwaway domains often use"),
        Code("links_leave_sender", 0.5, "No link goes to the sender's domain"),
        Code("link_text_mismatch", 0.5, "A link shows one domain and goes to another"),
        Code(
            "link_text_tracked",
            0.0,
            "The same, through the sender's own or a mail service's click counter. It has no weight",
        ),
        Code("link_obscured", 1.5, "A link has a false name before `@`, or a `javascript:`, `data:` or `file:` scheme"),
        Code("link_ip_address", 2.0, "A link goes to a bare IP address"),
        Code("link_shortener", 1.0, "A link goes through a URL shortener"),
        Code("link_redirect", 1.5, "A link goes through an advertising or search redirect"),
        Code("link_free_hosting", 2.0, "A link goes to a place where anyone can publish"),
        Code("link_names_recipient", 2.5, "A link has an address after its `#`, as login kits use"),
        Code("qr_code", 1.0, "A QR code holds a link"),
    ),
    "Content": (
        Code("form", 0.5, "The HTML has a field to type in"),
        Code("password_form", 3.5, "The HTML has a password field"),
        Code(
            "risky_attachment", 3.0, "An attachment can run code or show a login page, or its name is written backwards"
        ),
        Code("hidden_text", 0.5, "Over 300 characters are hidden, more than a preview line. They are not judged"),
        Code(
            "disguised_text",
            2.0,
            "Invisible characters, look-alike or decorative letters, spaced letters, or cut words",
        ),
        Code("unread_content", 0.0, "Names the attachments and parts that were not read. It has no weight"),
        Code(
            "no_readable_body",
            1.0,
            "The body has under eight words, beside an image or something unread; or all of it is hidden",
        ),
        Code(
            "other_view",
            0.0,
            "The report is about what only some clients show, since that is the worse. Says where it is",
        ),
        Code("attached_message", 0.0, "The mail had mail attached. Says which one the report is about"),
    ),
    "Authentication results": (
        Code("auth_fail", 3.0, "DMARC failed; or there is no DMARC result, SPF failed and no DKIM signature holds"),
        Code("auth_pass", -0.5, "DMARC passed for the From domain. Much phishing passes too, so it counts for little"),
    ),
}
CODES = {code.name: code for codes in BY_TOPIC.values() for code in codes}
