"""What the fields of a document and the formulas of a sheet open."""

import re

from lurelens.mail.files.opened import Opened

_HYPERLINK = re.compile(r'HYPERLINK[\s(]{1,9}"([^"]{1,2000})"', re.I)
_COMMAND = re.compile(
    r"(?:^|\x13)\s{0,9}DDE(?:AUTO)?\s|\b(?:cmd|powershell|mshta|msexcel)(?:\.exe)?\s{0,9}\|\s{0,9}'", re.I | re.M
)


def read_fields(instructions: str, opened: Opened) -> None:
    opened.urls += _HYPERLINK.findall(instructions)
    if _COMMAND.search(instructions):
        opened.hazards.append("has a field that starts a program")
