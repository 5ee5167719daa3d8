"""Making a mail's text harmless where it is shown."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line in which escape sequences and direction overrides are spelt out, not obeyed."""
    return _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


def defang(url: str) -> str:
    """A URL that no program turns into a link."""
    return re.sub("^http", "hxxp", url, flags=re.I).replace(".", "[.]").replace(":", "[:]", 1)
