"""A report's ask, exits and findings in the words that the terminal and the pages share."""

from lurelens.report import Ask, Report
from lurelens.signals.ask_kinds import ASKS
from lurelens.signals.codes import Finding
from lurelens.signals.exit import Exit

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
    return ASKS.get(ask.kind, ask.kind)


def describe_exit(exit: Exit) -> str:
    return _STANDINGS[exit.standing] + ("; the lure leads here" if exit.is_lure else "")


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
