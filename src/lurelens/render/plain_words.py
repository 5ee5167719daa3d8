"""A report's envelope, ask, exits and findings in the words that the terminal and the pages share."""

from typing import TYPE_CHECKING

from lurelens.mail.envelope import Envelope
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.text.links import host_of
from lurelens.report import Ask, Report
from lurelens.signals.ask_kinds import ASKS
from lurelens.signals.codes import Finding
from lurelens.signals.exit import Exit

if TYPE_CHECKING:
    from lurelens.triage import Indicator

# In the order in which exits are listed: what may be an attacker's comes first.
_STANDINGS = {
    "open": "anyone can publish there",
    "shortener": "a shortener hides its target",
    "unknown": "unknown",
    "free mailbox": "a free mailbox",
    "neutral": "a mail service or gateway hides its target",
    "own": "the sender's own",
    "known": "a known site",
}
_ORDER = {standing: place for place, standing in enumerate(_STANDINGS)}
_ROLES = {"lure": "the lure leads here", "reply": "gets replies", "address": "in the text", "qr": "QR code"}
_MARKS = {
    "risky_attachment": "risky attachment",
    "password_form": "login form",
    "attached_page": "attached page",
    "unread_content": "not all read",
    "no_readable_body": "not all read",
    "missing_extra": "needs an extra",
    "nothing_reported": "carries no mail",
}


def describe_ask(ask: Ask) -> str:
    return describe_ask_kind(ask.kind)


def describe_ask_kind(kind: str) -> str:
    return ASKS.get(kind, kind)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_date(date: str) -> str:
    return f"{date[:16].replace('T', ' ')} UTC"


def sender_parts(report: Report) -> tuple[str, str]:
    """The address, and what stands beside it. The address is shown first, where no long name can push it away."""
    written = split_address(report.sender)
    address = report.envelope.from_address if report.envelope else written.text
    return address, written.name if address == written.text else report.sender


def describe_results(envelope: Envelope) -> str:
    return " ".join(f"{method}={result}" for method, result in envelope.authentication.items())


def describe_trust(envelope: Envelope) -> str:
    """Whose word the authentication results are, or why there are none."""
    if not envelope.authentication:
        return "lost when the mail was forwarded inline" if envelope.is_quoted else ""
    server = envelope.authenticated_by or "a server with no name"
    return f"by {server}, which you trust" if envelope.is_trusted else f"by {server}; a pass is not believed"


def describe_indicator(indicator: "Indicator") -> str:
    return f"{_ROLES.get(indicator.role, indicator.role)}, {counted(indicator.mails, 'mail')}"


def describe_exit(exit: Exit) -> str:
    return _STANDINGS[exit.standing] + ("; the lure leads here" if exit.is_lure else "")


def buried_host(exit: Exit) -> str:
    """A link's real host, where the link does not plainly start with it."""
    host = host_of(exit.target)
    return "" if exit.target.lower().partition("//")[2].partition("/")[0].partition("?")[0] == host else host


def ordered_exits(report: Report) -> list[Exit]:
    """The lure's first. Attachments are listed by themselves."""
    exits = (exit for exit in report.exits if exit.kind != "attachment")
    return sorted(exits, key=lambda exit: (not exit.is_lure, _ORDER[exit.standing]))


def other_findings(report: Report) -> list[Finding]:
    """Those that are not among the reasons, having no weight."""
    weighed = {reason.code for reason in report.reasons}
    return [finding for finding in report.findings if finding.code not in weighed]


def content_marks(report: Report) -> list[str]:
    """What a listing must say of risky or unread content, whatever the verdict."""
    return list(dict.fromkeys(_MARKS[finding.code] for finding in report.findings if finding.code in _MARKS))
