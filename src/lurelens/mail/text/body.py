"""Plain text or HTML to the blocks and links of a `Content`."""

import re

from lurelens.mail import limits
from lurelens.mail.message import Content, Link
from lurelens.mail.text.disguise import strip_invisible, turn_round
from lurelens.mail.text.links import find_links
from lurelens.mail.text.sentences import to_blocks
from lurelens.mail.unread import Cause, Unread

_HTML = re.compile(r"<(?:!doctype html|html|body|br ?/?>|/(?:p|div|a|td|span|b|font|h[1-6])>|img\s+src)", re.I)
LETTER = re.compile(r"[^\W_]")
# Only what could not be words goes: the markers, a short header, and lines of base64.
_PGP_MESSAGE = re.compile(
    r"-----BEGIN PGP MESSAGE-----(?:\s++(?:(?:Version|Charset): \S{1,20}(?: [v(\d]\S{1,20}){0,3}"
    r"|[A-Za-z\d+/]{40,76}|[A-Za-z\d+/]*+=[A-Za-z\d+/=]*+|[A-Za-z\d+/]++(?=\s++(?:=|-----END)))(?=\s|$))*+"
    r"\s*+(?:-----END PGP MESSAGE-----)?"
)


def guess_type(text: str) -> str:
    return "text/html" if _HTML.search(text) else "text/plain"


def add_text(text: str, content: Content, disguises: list[str], anchors: list[Link] | None = None) -> None:
    """Add plain `text`; or what `read_html` returned, with the links that it found as `anchors`."""
    if "-----BEGIN PGP MESSAGE" in text:
        text = _PGP_MESSAGE.sub("", text)
        content.unread.append(Unread("PGP-encrypted text", Cause.ENCRYPTED))
    text = strip_invisible(turn_round(text), disguises)
    if written := find_links(text):
        # In HTML, a URL that is a link's label leads to the link's target, not to itself.
        labels = set(find_links(" ".join(link.text for link in anchors or ())))
        content.links += (link for link in written if link not in labels)
    limits.enforce(len(content.links), limits.LINKS, "links")
    if LETTER.search(text):
        content.bodies.append(to_blocks(text, wrapped=anchors is None))
