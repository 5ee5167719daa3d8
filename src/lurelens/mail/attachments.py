"""Parts that are not the body."""

import hashlib
from collections.abc import Callable

from lurelens.errors import UnreadableError
from lurelens.mail.message import Content, Message
from lurelens.report import Attachment

_MESSAGE_TYPES = ("message/rfc822", "message/global")
_NO_CONTENT = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")


def read_attachment(
    name: str, media_type: str, data: bytes, content: Content, parse: Callable[[bytes], Message]
) -> None:
    """List an attachment in `content`, with what can be read of it. `parse` reads an attached message."""
    content.attachments.append(Attachment(name, media_type, hashlib.sha256(data).hexdigest()))
    label = f"attachment {name}" if name else f"an unnamed {media_type} part"
    if media_type in _MESSAGE_TYPES or name.lower().endswith(".eml"):
        try:
            content.attached.append(parse(data))
        except UnreadableError as error:
            content.unread.append(f"{label} ({error})")
    elif media_type not in _NO_CONTENT:
        content.unread.append(label)
