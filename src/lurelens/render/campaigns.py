"""Campaigns as summaries to paste into a ticket, as JSON Lines, as a table of indicators and as a page."""

from collections import Counter
from collections.abc import Iterator, Sequence

import orjson

from lurelens.judge.verdict import SEVERITY
from lurelens.render import csv
from lurelens.render.excerpt import shorten
from lurelens.render.inert import inert
from lurelens.render.plain_words import counted, describe_ask_kind, describe_date, describe_indicator
from lurelens.safe_text import defang, printable
from lurelens.triage import Campaign

COLUMNS = "kind value role mails campaign verdict first_seen last_seen subject".split()
SHOWN_VALUES = 10
SHOWN_LINES = 100  # of Message-IDs, and of each kind of indicator but URLs


def render(campaigns: Sequence[Campaign], format: str) -> Iterator[bytes]:
    if format == "jsonl":
        yield from (orjson.dumps(campaign, option=orjson.OPT_APPEND_NEWLINE) for campaign in campaigns)
    elif format == "csv":
        yield indicator_csv(campaigns)
    elif format == "stix":
        from lurelens.render.stix import bundle

        yield bundle(campaigns)
    elif format == "html":
        from lurelens.render.pages import templates

        page = templates().get_template("campaigns.html")
        yield from (piece.encode() for piece in page.generate(campaigns=campaigns, ticket=ticket, totals=totals))
    else:
        yield from (f"{ticket(one)}\n".encode() if one.flagged else _brief(one) for one in campaigns)
        yield f"{'' if not campaigns or campaigns[-1].flagged else chr(10)}{totals(campaigns)}\n".encode()


def totals(campaigns: Sequence[Campaign]) -> str:
    if not campaigns:
        return "No messages found."
    verdicts: Counter[str] = Counter(campaign.verdict for campaign in campaigns)
    mails = counted(sum(campaign.mails for campaign in campaigns), "mail")
    kinds = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in SEVERITY if verdicts[verdict])
    return f"{mails} in {counted(len(campaigns), 'campaign')}: {kinds}"


def ticket(campaign: Campaign) -> str:
    """Plain text in which nothing is a link."""
    dates = dict.fromkeys(map(describe_date, filter(None, (campaign.first_seen, campaign.last_seen))))
    fields = {
        "Verdicts": ", ".join(f"{count:,} {verdict}" for verdict, count in campaign.verdicts.items()),
        "Error": campaign.error,
        "Subject": _some(campaign.subjects, 3, " | "),
        "Lure": campaign.lure,
        "Category": campaign.category,
        "Asks to": campaign.ask and describe_ask_kind(campaign.ask),
        "Sent": " to ".join(dates),
        "From": _some([defang(sender) for sender in campaign.senders]),
        "Received by": _some(campaign.recipients, SHOWN_LINES),
        "Reported by": _some(campaign.reporters, SHOWN_LINES),
        "Sources": _some(list(dict.fromkeys(campaign.sources)), 3),
    }
    lines = [f"{campaign.verdict.upper()} campaign {campaign.id}: {counted(campaign.mails, 'mail')}"]
    lines += (f"  {name + ':':<12} {inert(value)}" for name, value in fields.items() if value)
    notes = [inert(shorten(" ".join(note.split()), 300)) for note in campaign.notes[:SHOWN_VALUES]]
    sections = {
        "Reporters' notes": [*notes, *_more(len(campaign.notes) - SHOWN_VALUES)],
        "Indicators to block, defanged": list(_indicator_lines(campaign)),
        "Message-IDs to purge" if campaign.flagged else "Message-IDs": list(_purge_lines(campaign)),
    }
    for title, section in sections.items():
        lines += [f"  {title}:", *(f"    {line}" for line in section)] if section else []
    return "".join(f"{line}\n" for line in lines)


def _indicator_lines(campaign: Campaign) -> Iterator[str]:
    counts: Counter[str] = Counter()
    left_out = 0
    for indicator in campaign.indicators:
        counts[indicator.kind] += 1
        if counts[indicator.kind] > (SHOWN_VALUES if indicator.kind == "url" else SHOWN_LINES):
            left_out += 1
        else:
            yield f"{indicator.kind:<6} {printable(defang(indicator.value))}  ({describe_indicator(indicator)})"
    yield from _more(left_out)


def _purge_lines(campaign: Campaign) -> Iterator[str]:
    yield from map(inert, campaign.message_ids[:SHOWN_LINES])
    yield from _more(len(campaign.message_ids) - SHOWN_LINES)
    if campaign.without_message_id:
        yield f"{counted(campaign.without_message_id, 'mail')} without one: search by sender and subject"


def _more(count: int) -> list[str]:
    return [f"and {count:,} more, in --format jsonl"] if count > 0 else []


def _some(values: Sequence[str], most: int = SHOWN_VALUES, separator: str = ", ") -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return separator.join(shorten(value, 400) for value in values[:most]) + more


def _brief(campaign: Campaign) -> bytes:
    title = shorten(campaign.error or campaign.subject, 100)
    origin = _some(campaign.senders or campaign.sources, 1)
    line = f"{campaign.verdict.upper():<10} {campaign.id}  {counted(campaign.mails, 'mail')}  {title}  ({origin})"
    return f"{inert(line)}\n".encode()


def indicator_csv(campaigns: Sequence[Campaign]) -> bytes:
    """A row for each indicator of each campaign, not defanged."""
    rows = (
        (
            *(indicator.kind, indicator.value, indicator.role, str(indicator.mails)),
            *(campaign.id, campaign.verdict, campaign.first_seen, campaign.last_seen, campaign.subject),
        )
        for campaign in campaigns
        for indicator in campaign.indicators
    )
    return csv.line(COLUMNS) + b"".join(map(csv.line, rows))
