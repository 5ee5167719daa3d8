"""Address headers. The standard parser gives up on the malformed lines that phishing has."""

import re
from typing import NamedTuple

from lurelens.mail.mime.headers import header_text

_ANGLE_ADDRESS = re.compile(r"<([^<>]*)>")
_QUOTED_OR_COMMENT = re.compile(r'"[^"]*"|\([^()]*\)')
_ADDRESS = re.compile(r"""(?<![^\s<>"',;:(])([^\s<>"',;:(@]{1,100})@([^\s<>",;()]{1,255})""")
LONGEST_LINE = 2000


class Address(NamedTuple):
    name: str
    mailbox: str
    host: str  # empty when the line has no address

    @property
    def text(self) -> str:
        return f"{self.mailbox}@{self.host}" if self.host else ""


def split_address(raw: str) -> Address:
    """Split before decoding, so that an address in the name is not taken for the real one."""
    raw = raw[-LONGEST_LINE:]
    bare = _QUOTED_OR_COMMENT.sub(lambda match: " " * len(match[0]), raw)
    bracketed = list(_ANGLE_ADDRESS.finditer(bare))
    if bracketed:
        address, name = bracketed[-1][1], raw[: bracketed[-1].start()]
    elif match := _ADDRESS.search(bare):
        address, name = match[0], raw[: match.start()] + raw[match.end() :]
    else:
        address, name = "", raw
    mailbox, at, host = header_text(address).lower().rpartition("@")
    return Address(header_text(name).strip(" \"'()"), mailbox, host.rstrip(".") if at else "")


def is_malformed(raw: str) -> bool:
    """Whether a line holds several addresses, or loose words where one should be."""
    bare = _QUOTED_OR_COMMENT.sub("", raw[-LONGEST_LINE:])
    # "Doe, Jane <jane@...>" is a common slip of honest programs; a comma just before the address is not.
    return bare.count("<") > 1 or re.search(r",\s*<", bare) is not None
