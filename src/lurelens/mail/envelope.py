"""Who sent a mail to whom, when and from where, as its headers say."""

import re
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from ipaddress import ip_address

from lurelens.mail.message import Message
from lurelens.mail.mime.addresses import split_address

QUOTED = "quoted by"  # among the headers of a mail that was cut out of a forward; no real name has a space
MOST_ADDRESSES = 1000  # of one header
_LONGEST_LIST, _LONGEST_VALUE, _MOST_HOPS = 100_000, 1000, 30

_NAME = re.compile(r'"[^"]{0,300}"(?!@)|\([^()]{0,300}\)|=\?[^?\s]{1,40}\?[bBqQ]\?[^?]{0,300}\?=')
_ADDRESS = re.compile(r"""(?<![^\s<>"',;:(\[])[^\s<>",;:()\[\]@]{1,100}@[^\s<>"',;()\[\]@]{1,255}+(?!\s{0,5}<)""")
_MESSAGE_ID = re.compile(r"<[^<>]+>")
_IP = r"(?:ipv6:)?(\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{0,4}:[\da-f:.]{2,40})"
_CHECKED_IP = re.compile(rf'(?:sender ip is |designates? |(?:client|remote)-ip="?){_IP}')
_BRACKETED_IP = re.compile(rf"(?<!helo=)[\[(]{_IP}[\])]")
_HOP = re.compile(r"\s*from\s(.*?)\sby\s", re.S)
_INSIDE = re.compile(r"(?:0|10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.|::1$|f[cde][\da-f]{2}:")


@dataclass(frozen=True, slots=True)
class Envelope:
    """All of it is the sender's word, but for what a receiving server added."""

    from_address: str = ""
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    date: str | None = None  # ISO 8601, in UTC
    message_id: str = ""
    reply_to: tuple[str, ...] = ()
    return_path: str = ""
    sending_ip: str = ""
    authentication: dict[str, str] = field(default_factory=dict, hash=False)  # each method's result
    authenticated_by: str = ""  # the server that wrote the results
    is_trusted: bool = False  # the user believes that server
    is_quoted: bool = False  # read from the few lines that an inline forward keeps


def read_envelope(message: Message, results: dict[str, str], server: str, is_trusted: bool) -> Envelope:
    return Envelope(
        from_address=split_address(message.header("from")).text,
        to=addresses_in(message, "to"),
        cc=addresses_in(message, "cc"),
        date=read_date(message),
        message_id=_message_id(message),
        reply_to=addresses_in(message, "reply-to"),
        return_path="".join(addresses_in(message, "return-path")[:1]),
        sending_ip=_sending_ip(message),
        authentication=results,
        authenticated_by=server,
        is_trusted=is_trusted,
        is_quoted=is_quoted(message),
    )


def is_quoted(message: Message) -> bool:
    return QUOTED in message.headers


def addresses_in(message: Message, header: str) -> tuple[str, ...]:
    """In lower case, and without those that are only part of a name."""
    if header not in message.headers:
        return ()
    line = ", ".join(message.headers[header])[:_LONGEST_LIST]
    return tuple(dict.fromkeys(_ADDRESS.findall(_NAME.sub(" ", line).lower())))[:MOST_ADDRESSES]


def read_date(message: Message) -> str | None:
    try:
        date = parsedate_to_datetime(message.header("date")[:100])
        if date.tzinfo is None and is_quoted(message):  # the clock of whoever forwarded it
            return None
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return None


def _message_id(message: Message) -> str:
    written = " ".join(message.header("message-id")[:_LONGEST_VALUE].split())
    return match[0] if (match := _MESSAGE_ID.search(written)) else written


def _sending_ip(message: Message) -> str:
    """The address that the receiver checked for SPF; else the last public one to pass the mail on."""
    checked = message.header("authentication-results")[: 2 * _LONGEST_VALUE].lower()
    if (match := _CHECKED_IP.search(checked)) and _is_outside(match[1]):
        return match[1]
    for line in message.headers.get("received", ())[:_MOST_HOPS]:
        # The client's greeting comes first, and may be any address.
        found = _BRACKETED_IP.findall(hop[1]) if (hop := _HOP.match(line[:_LONGEST_VALUE].lower())) else ()
        if found and _is_outside(found[-1]):
            return found[-1]
    return ""


def _is_outside(address: str) -> bool:
    try:
        return not _INSIDE.match(address) and bool(ip_address(address))
    except ValueError:
        return False
