"""What an iCalendar file shows. Only its lines matter here, so one that a strict parser refuses is read too."""

import re
from dataclasses import dataclass, field

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.text.body import guess_type
from lurelens.mail.text.decoding import decode_text

PROPERTIES = 5_000

_FOLD = re.compile(rb"\r?\n[ \t]")  # may fall inside a character, so it is undone before decoding
_PROPERTY = re.compile(
    r'^(SUMMARY|DESCRIPTION|X-ALT-DESC|LOCATION|COMMENT|URL|ATTACH|CONFERENCE)((?:;(?:"[^"\n]*+"|[^":\n])*+)?):(.*)',
    re.I | re.M,
)
_ESCAPE = re.compile(r"\\([nN,;\\])")
_ALARM_TEXTS = ("reminder", "this is an event reminder")


@dataclass
class Event:
    texts: list[str] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)  # HTML
    urls: list[str] = field(default_factory=list)
    has_files: bool = False


def read_calendar(data: bytes, charset: str | None) -> Event:
    text = decode_text(_FOLD.sub(b"", data), charset)
    limits.enforce(text.count("\n"), limits.TEXT_LINES, "lines of text")
    properties = dict.fromkeys(_PROPERTY.findall(text))
    limits.enforce(len(properties), PROPERTIES, "texts and links in a calendar")
    if not properties:
        raise UnreadableError("it holds no event")
    event = Event()
    for name, parameters, escaped in properties:
        value = _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], escaped.strip())
        if name.upper() == "ATTACH" and "BASE64" in parameters.upper():
            event.has_files = True
        elif name.upper() in ("URL", "ATTACH", "CONFERENCE"):
            event.urls.append(value)
        elif value.lower() not in _ALARM_TEXTS:
            (event.pages if guess_type(value) == "text/html" else event.texts).append(value)
    return event
