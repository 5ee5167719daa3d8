"""Plain text or HTML to the blocks and links of a `Content`."""

import re

from lurelens.mail import limits
from lurelens.mail.message import Content
from lurelens.mail.text.disguise import strip_invisible
from lurelens.mail.text.links import find_links
from lurelens.mail.text.sentences import to_blocks

_HTML = re.compile(r"<(?:!doctype html|html|body|br ?/?>|/(?:p|div|a|td|span|b|font|h[1-6])>|img\s+src)", re.I)
LETTER = re.compile(r"[^\W_]")
_PGP_MESSAGE = re.compile(
    r"-----BEGIN PGP MESSAGE-----(?:\s+(?:[A-Z]\w+: [^\n]*|[\w+/=]{4,}+(?=\r?\n)))*+\s*(?:-----END PGP MESSAGE-----)?"
)


def guess_type(text: str) -> str:
    return "text/html" if _HTML.search(text) else "text/plain"


def add_text(text: str, is_html: bool, content: Content, disguises: list[str]) -> None:
    """Add `text`, which is what `read_html` returned if `is_html`."""
    if "-----BEGIN PGP MESSAGE" in text:
        text = _PGP_MESSAGE.sub("", text)
        content.unread.append("PGP-encrypted text")
    text = strip_invisible(text, disguises)
    # In HTML, a URL that is a link's label leads to the link's target, not to itself.
    labels = (
        " ".join(link.text for link in content.links if "://" in link.text or "www." in link.text) if is_html else ""
    )
    shown_only = set(find_links(labels))
    content.links += (link for link in find_links(text) if link not in shown_only)
    limits.enforce(len(content.links), limits.LINKS, "links")
    if LETTER.search(text):
        content.bodies.append(to_blocks(text, wrapped=not is_html))
