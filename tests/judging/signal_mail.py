"""Mail, and its findings, for the tests of signals."""

from mailing import HONEST, html_mail

from lurelens.mail.parse import parse_message
from lurelens.signals.findings import examine
from lurelens.signals.profile import Profile

CREDITS = {"sender_agrees", "sender_known", "brand_agrees", "sender_trusted"}


def facts(raw, **profile):
    return examine(parse_message(raw), Profile(**{key: frozenset(entries) for key, entries in profile.items()}))


def codes(raw, **profile):
    return {finding.code for finding in facts(raw, **profile).findings}


def linked(url, text="here", sender="Quillboard <no-reply@quillboard.example>", body=HONEST, **fields):
    return html_mail(f'<p>{body}</p> <a href="{url}">{text}</a>', sender=sender, **fields)


def results(*lines):
    return "".join(f"Authentication-Results: {line}\n" for line in lines)
