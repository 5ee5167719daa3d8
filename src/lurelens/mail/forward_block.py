"""Finding the lines that open a forwarded mail: From, Date, To and Subject, as a mail program quotes them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lurelens.mail.forward_words import FIELD_OF_LABEL, ON_BEHALF_OF
from lurelens.mail.text.sentences import WRAPPED_WIDE_LINE

SEARCHED_LINES = 400
LONGEST_BLOCK = 40  # lines; a table has two for each field, and a list of recipients is wrapped
LONGEST_LINE = 20_000

_ANY_LABEL = "|".join(map(re.escape, sorted(FIELD_OF_LABEL, key=len, reverse=True)))
_LABEL = re.compile(rf"\*?({_ANY_LABEL}) ?[:：]\*? ?", re.I)  # bold type becomes stars in plain text
_JOINED_LABEL = re.compile(rf"(?:(?<= )|(?=[\u3040-\u9fff]))(?-i:(?![a-zà-ÿа-я])){_LABEL.pattern}", re.I)
_RULE = re.compile(r"[-_—=]{2,}[^\n]{0,60}[-_—=]{2,}|[^\n.!?]{8,50}[:：]")  # or "Begin forwarded message:"
_MAILTO_TWIN = re.compile(r"(@[\w.-]{1,255}+) ?<mailto:[^<>]{0,400}>")
_MAILTO = re.compile(r"[\[<]mailto:([^\[\]<>]{0,400})[\]>]")
# Outlook for Mac has only a line such as: On 4/1/27, 09:15, "Name" <address> wrote:
_ATTRIBUTION = re.compile(r"""(?=.*\d[:.]\d\d).*?(?:["«„“] ?([^"»”]*?) ?["»”] )?\(?<([^<>\s]+@[^<>\s]+)>.*:""")
_PADDED_ADDRESS = re.compile(r"< ?([^<>\s]{1,400}) ?>")
_ON_BEHALF = re.compile(rf"(.{{0,400}}>) (?:{ON_BEHALF_OF}) (.+)", re.I)


class Block(NamedTuple):
    start: int  # its first line, or the rule above that
    end: int
    fields: dict[str, str]  # by the name of the header


def find_blocks(lines: list[str]) -> Iterator[Block]:
    place = 0
    while place < min(len(lines), SEARCHED_LINES):
        if block := _block_at(lines, place):
            yield block
        place = block.end if block else place + 1


def find_attribution(lines: list[str], subject: str) -> Block | None:
    for place, line in enumerate(lines[:SEARCHED_LINES]):
        if len(line) < 300 and "@" in line and (match := _ATTRIBUTION.fullmatch(_as_header(line))):
            return Block(place, place + 1, {"from": f"{match[1] or ''} <{match[2]}>".lstrip(), "subject": subject})
    return None


def has_label(line: str) -> bool:
    return _LABEL.match(line) is not None


def _block_at(lines: list[str], start: int) -> Block | None:
    rows: dict[str, str] = {}
    place, last = start, min(len(lines), start + LONGEST_BLOCK)
    is_table = False
    while place < last and (label := _LABEL.match(lines[place])):
        field, value = _field_of(label), lines[place][label.end() : LONGEST_LINE]
        if (field in rows and field != "other") or ("subject" in rows and _is_prose(field, value)):
            break
        is_table = is_table if rows else not value
        place += 1
        while place < last and not has_label(lines[place]) and _goes_on(field, value, lines, place, is_table):
            value = f"{value} {lines[place][:LONGEST_LINE]}".lstrip()
            place += 1
        rows[field] = value
    fields = _part_joined_lines(rows)
    fields.pop("other", None)
    has_enough = len(fields) >= 3 or ("subject" in fields and "@" in fields.get("from", ""))
    if not (fields.get("from") and has_enough):
        return None
    for name in fields.keys() - {"subject", "date"}:
        fields[name] = _as_header(fields[name])
    return Block(start - bool(start and _RULE.fullmatch(lines[start - 1])), place, fields)


def _field_of(label: re.Match[str]) -> str:
    return FIELD_OF_LABEL.get(label[1].lower(), "other")


def _is_prose(field: str, value: str) -> bool:
    """A mail's first line may look like a field, and must not be dropped for it."""
    return field in ("cc", "reply-to", "other") and value.count(" ") > 4 * (1 + value.count("@") + value.count(";"))


def _goes_on(field: str, value: str, lines: list[str], place: int, is_table: bool) -> bool:
    """Whether this line still belongs to the field above it."""
    if not value:
        return is_table
    if field in ("subject", "date", "other"):
        return False
    is_cut = value[-1] in ",;<" or (field == "from" and "@" not in value)
    return "@" in lines[place] and (is_cut or any(map(has_label, lines[place + 1 : place + 2])))


def _part_joined_lines(rows: dict[str, str]) -> dict[str, str]:
    """A long line of plain text was taken for a wrapped one, and the next was joined to it."""
    fields = dict(rows)
    for field, value in rows.items():
        start = 0
        for label in _JOINED_LABEL.finditer(value, WRAPPED_WIDE_LINE.start // 2):
            if (following := _field_of(label)) not in fields:
                fields[field] = value[start : label.start()].rstrip()
                field, start = following, label.end()
                fields[field] = value[start:]
    return fields


def _as_header(value: str) -> str:
    value = _PADDED_ADDRESS.sub(r"<\1>", _MAILTO.sub(r"<\1>", _MAILTO_TWIN.sub(r"\1", value)))
    if deputy := _ON_BEHALF.fullmatch(value):  # Outlook puts the Sender first, and then the From
        return deputy[2] if "@" in deputy[2] else f"{deputy[2]} <{deputy[1].rpartition('<')[2]}"
    return value
