"""URLs: finding them, and reading their host as a browser would. Never fetching."""

import re
from functools import lru_cache
from urllib.parse import unquote

from lurelens.mail.message import Link
from lurelens.mail.text.disguise import strip_invisible
from lurelens.mail.text.gateways import unwrap_once

UNWRAP_DEPTH = 5
LONGEST_HOST = 253
LONGEST_BASE_PATH = 200  # each relative link repeats it

# It starts with one set, which the regex engine finds fastest.
_BARE_URL = re.compile(
    r"[hHwW](?:[tT](?<=[hH].)[tT][pP][sS]?://|ww\.(?<=www\.)(?=\w)|WW\.(?<=WWW\.)(?=\w))"
    r"(?:[!#-;=?-~]++|[^\0-\x7f\s、，！？；「」『』（）【】])++"
)
# Browsers take backslashes for slashes, any number of them, and the host from after the last @.
_AUTHORITY = re.compile(r"(?:(?:https?|ftp):[/\\]*+|/[/\\]++|\\/++)(?:[^/\\?#@]*+@)*+([^/\\?#]*+)", re.I | re.A)
_PLAIN_HOST = re.compile(r"(?:[a-z0-9-]++\.)++[a-z]++")  # a browser leaves such a one as it is
_END_OF_WRITTEN_HOST = re.compile(r"[^/]*//(?:[^/?#@]*+@)*+[^/?#\[]*?(?=[|^)\]}(,;'*!]|:(?!\d)|。(?![A-Za-z]))")
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*+:(?!\d+(?:/|$))", re.I | re.A)
_OPENS_SOMETHING = re.compile(
    r"\\\\|(?:javascript|vbscript|data|blob|file|smb|davs?|search|search-ms|ms-[\w-]+|microsoft-edge[\w-]*|mhtml|its|mk"
    r"|jar|res|shell|ldaps?|onenote[\w-]*|view-source|intent|googlechromes?|x-safari-https?|firefox):",
    re.I,
)
_CONTACT = re.compile(r"(?:mailto|tel|callto|sms|smsto):", re.I)
_HOST_ALONE = re.compile(r"(?:(?:[\w-]{1,63}\.){1,20}([^\W\d_][\w-]{1,23})|\d+\.\d+\.\d+\.\d+)(?::\d+)?(?:[/?#]|$)")
_FILE_SUFFIXES = frozenset(
    "htm html shtml php asp aspx jsp cfm cgi txt pdf doc docx xls xlsx xml css js gif jpg jpeg png svg ics".split()
)
_CONTROLS_AND_SPACE = "".join(map(chr, range(33))) + "\xa0"


def host_of(url: str) -> str:
    """In lower-case ASCII. Empty unless a browser would look this host up."""
    match = _AUTHORITY.match(url)
    if not match:
        return ""
    written = match[1]
    if len(written) > 4 * LONGEST_HOST:  # browsers skip invisible characters, however many
        written = strip_invisible(unquote(written))
    return _resolve(written) if len(written) <= 4 * LONGEST_HOST else ""


@lru_cache(maxsize=8192)
def _resolve(host_and_port: str) -> str:
    if len(host_and_port) <= LONGEST_HOST and _PLAIN_HOST.fullmatch(host_and_port):
        return host_and_port
    import ada_url  # slow to import, and most mail has only plain hosts

    try:
        host = ada_url.parse_url(f"http://{host_and_port}/", attributes=("hostname",))["hostname"].rstrip(".")
    except ValueError:
        return ""
    return host if len(host) <= LONGEST_HOST else ""


def make_link(target: str, text: str = "", base: str = "") -> Link | None:
    """The link that clicking `target` follows; None for one that opens nothing, like `#`, or only starts a message."""
    url = _tidy(target)
    host = host_of(url)
    if not host:
        if _OPENS_SOMETHING.match(url) or ((written := _AUTHORITY.match(url)) and len(written[1]) > LONGEST_HOST):
            return Link(url, "", text)
        url = _complete(url, base)
        if _OPENS_SOMETHING.match(url):
            return Link(url, "", text)
        if not (host := host_of(url)):
            return None
    for _ in range(UNWRAP_DEPTH):
        inner = unwrap_once(url, host)
        if not (inner and (inner_host := host_of(inner := _tidy(inner)))):
            break
        url, host = inner, inner_host
    return Link(url, host, text)


def make_contact(target: str, text: str = "") -> Link | None:
    url = _tidy(target)
    return Link(url, "", text) if _CONTACT.match(url) else None


def _tidy(target: str) -> str:
    return target.replace("\t", "").replace("\r", "").replace("\n", "").strip(_CONTROLS_AND_SPACE)


def _complete(url: str, base: str) -> str:
    """A mail has no address of its own, so without a base, mail programs take a relative link for a host's name."""
    if not url or _SCHEME.match(url):
        return ""
    if base:
        import ada_url

        try:
            return ada_url.join_url(base, url) if len(url) < 10_000 else base
        except ValueError:
            return ""
    host = _HOST_ALONE.match(strip_invisible(url).replace("。", "."))
    return f"http://{url}" if host and (host[1] or "").lower() not in _FILE_SUFFIXES else ""


def short_base(href: str) -> str:
    """What a `<base href>` adds to relative links."""
    url = _tidy(href)
    if (written := _AUTHORITY.match(url)) and (host := host_of(url)):
        start = url[: written.end()] if written.end() <= LONGEST_HOST and url[0].isalpha() else f"https://{host}"
        return start + url[written.end() :][:LONGEST_BASE_PATH]
    return url[:LONGEST_BASE_PATH]


def find_links(text: str) -> list[Link]:
    """The URLs written out in a text."""
    if "://" not in text and "www." not in text and "WWW." not in text:
        return []
    return [link for url in dict.fromkeys(_BARE_URL.findall(text)) if (link := written_link(url))]


def written_link(url: str) -> Link | None:
    """Punctuation after a URL in a text is no part of it."""
    url = url.rstrip(".,;:!?)]}'*。")
    url = f"http://{url}" if url[0] in "wW" else url
    return make_link(cut[0] if (cut := _END_OF_WRITTEN_HOST.match(url)) else url)
