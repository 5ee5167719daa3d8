"""What an attached HTML or SVG page would do in a browser, told from its source. Nothing is run."""

import html
import re

from lurelens.mail.files.formats import suffix_of

FEW_WORDS = 20  # a page that shows fewer is there for what it does

_SCRIPT = re.compile(
    r"<(?:\w{1,20}:)?script\b(?![^<>]{0,200}ld\+json)|[\s\"'/]on(?:load|error|begin|toggle|focus)\s{0,9}=", re.I
)
# A browser opens an attached page, and follows these where a mail client would not.
_REDIRECT = re.compile(
    r"""(?:content=["']?[\d.]{1,9}\s{0,9}[;,]\s{0,9}url\s{0,9}=|<i?frame[^<>]{0,300}?\ssrc=|(?P<link>xlink:href=)"""
    r"""|location(?:\.href)?\s{0,9}=|location\.(?:replace|assign)\()\s{0,9}["'`]?(?P<url>https?:[^\s"'`<>]+)""",
    re.I,
)
_PASSWORD_FIELD = re.compile(
    r"""type\s{0,9}=\s{0,9}\\?["']?password|text-security\s{0,9}:\s{0,9}(?:disc|circle|square)"""
    r"""|<input\b[^<>]{0,300}?\b(?:name|id|placeholder)\s{0,9}=\s{0,9}["']?[\w ]{0,20}?(?:passw|pwd\b|pass["'])""",
    re.I,
)
_DECODES = re.compile(
    r"""\b(?:atob|unescape|fromCharCode|fromCodePoint|fromBase64|Uint8Array|CryptoJS)\b|subtle\.decrypt"""
    r"""|\.reverse\(\)\s{0,9}\.join|decodeURI(?:Component)?\(\s{0,9}["'`]|%(?<!%..%)(?:[\da-fA-F]{2}%){30}|data:application/"""
)
_MAKES_FILE = re.compile(r"\bnew\s{1,9}(?:Blob|File)\b|createObjectURL|msSave(?:OrOpen)?Blob|\.download\s{0,9}=")
_MAKES_PAGE = re.compile(
    r"document\.write|\beval\b|\bFunction\s{0,9}\(|(?:inner|outer|insertAdjacent)HTML|srcdoc|\blocation\b\s{0,9}[.=\[]"
    r"|\.src\s{0,9}=|window\.open|createContextualFragment"
)
_SCRAMBLED = re.compile(
    r"\b_0x[\da-f]{4}|(?:\\x[\da-fA-F]{2}){8}|(?<![!+\[\]()])[!+\[\]()]{200}|\b(?:window|self|this)\[[^\]\n]{1,20}[\"']\s?\+"
)
_PAGE_IN_URL = re.compile(
    r"""(?:src|data|url|href)\s{0,9}=\s{0,9}["']?data:(?:text/(?:html|javascript)|application/x?html)""", re.I
)
_DOWNLOAD = re.compile(r"""\sdownload\s{0,9}=\s{0,9}["']?([^"'<>]{1,200})""", re.I)
_HARMLESS_DOWNLOADS = ("pdf", "csv", "txt", "ics", "vcf", "xml", "json", "png", "jpg")
_DRAWING = re.compile(r"\ufeff?(?:\s++|<\?[^>]*+>|<!--.*?-->|<!doctype svg[^>]*+>)*+<svg", re.I | re.S)


def has_script(page: str) -> bool:
    return _SCRIPT.search(page) is not None


def redirects(page: str) -> list[str]:
    return [html.unescape(found["url"]) for found in _REDIRECT.finditer(page)]


def page_hazard(page: str, text: str, form_fields: list[str]) -> str:
    """Words to follow the page's name; empty for one that only shows its `text`, as an invoice does."""
    if "password" in form_fields or _PASSWORD_FIELD.search(page):
        return "is a login page"
    shows_little = len(text.split(None, FEW_WORDS)) < FEW_WORDS and len(text.strip()) < 10 * FEW_WORDS
    if "data:" in page and any(suffix_of(name) not in _HARMLESS_DOWNLOADS for name in _DOWNLOAD.findall(page)):
        return "has a file hidden inside it"
    if _PAGE_IN_URL.search(page):
        return "has another page hidden inside it"
    if has_script(page):
        decodes = _DECODES.search(page)
        if decodes and _MAKES_FILE.search(page):
            return "builds a file by script"
        if (decodes and _MAKES_PAGE.search(page)) or _SCRAMBLED.search(page):
            return "builds a page by script"
        if _DRAWING.match(page):
            return "is a picture that runs a script"
        if shows_little:
            return "shows next to nothing but what its script builds"
    if shows_little and any(not found["link"] for found in _REDIRECT.finditer(page)):
        return "only sends the browser on to a site"
    return ""
