"""QR codes that are no picture: drawn with the cells of a table, or set in block letters. Runs in the sandbox."""

import html
import re
from collections.abc import Iterator

from PIL import Image, ImageOps
from selectolax.lexbor import LexborHTMLParser, LexborNode
from tinycss2.color3 import RGBA, parse_color

from lurelens.mail.files.opened import Opened
from lurelens.mail.files.qr import SHORTEST_SIDE, find_codes

LONGEST_SIDE = 400  # cells or letters; the largest QR code has 177 modules

_Grid = list[list[bool]]  # whether each module is dark

_BACKGROUND = re.compile(r"background(?:-color)?\s*:\s*([^;!]{1,60})", re.I)
_UNSEEN_BLOCKS = re.compile(
    r"(?<![\w-])color\s?:\s?(?:transparent|white|#fff|rgba\([\d, ]{5,15},\s?0\))[^<>]{0,200}>([^<>]*)", re.I
)
_TAG = re.compile(r"<[^<>]*>")
_RUN_OF_LINES = re.compile(r"(?:^[^\n█▀▄]*+[█▀▄].*+\n){10,}", re.M)


def read_drawn_codes(data: bytes) -> bytes:
    page = data.decode()
    opened = Opened()
    for grid in (*_tables(page), *_block_letters(page)):
        opened.codes += _codes_in(grid)
    return opened.to_bytes()


def _tables(page: str) -> Iterator[_Grid]:
    for body in LexborHTMLParser(page).css("tbody"):
        rows = [_cells(row) for row in body.iter()]
        if SHORTEST_SIDE <= len(rows) <= LONGEST_SIDE and (first := next(filter(None, rows), None)):
            yield [[_is_dark(colour) for colour, _ in row] for row in rows]
            yield [[cell == first[0] for cell in row] for row in rows]  # a stylesheet gives the colours


def _cells(row: LexborNode) -> list[tuple[str, str]]:
    """The colour and the class at each column."""
    cells: list[tuple[str, str]] = []
    for cell in row.iter():
        attributes = cell.attributes
        styled = _BACKGROUND.search(attributes.get("style") or "")
        span = (attributes.get("colspan") or "")[:3]
        look = (styled[1] if styled else attributes.get("bgcolor") or "", attributes.get("class") or "")
        cells += [look] * (int(span) if span.isdecimal() else 1)
        if len(cells) > LONGEST_SIDE:
            break
    return cells


def _is_dark(colour: str) -> bool:
    parsed = parse_color(colour) or parse_color(f"#{colour}")
    return isinstance(parsed, RGBA) and parsed.alpha > 0.5 and parsed.red + parsed.green + parsed.blue < 1.5


def _block_letters(page: str) -> Iterator[_Grid]:
    """A letter is two modules high, or one if the lines are squeezed."""
    page = _UNSEEN_BLOCKS.sub(lambda unseen: ">" + " " * len(html.unescape(unseen[1])), page.replace("\r", ""))
    text = html.unescape(_TAG.sub("", re.sub(r"<(br|/div|/p|/tr)\b[^<>]*>\n?", "\n", page, flags=re.I)))
    for run in _RUN_OF_LINES.findall(text + "\n"):
        lines = [line[:LONGEST_SIDE] for line in run.splitlines()[:LONGEST_SIDE]]
        yield [[letter in half for letter in line] for line in lines for half in ("█▀", "█▄")]
        yield [[letter == "█" for letter in line] for line in lines]


def _codes_in(grid: _Grid) -> list[str]:
    width = max(map(len, grid))
    if width < SHORTEST_SIDE:
        return []
    image = Image.frombytes("L", (width, len(grid)), b"".join(bytes(row).ljust(width, b"\0") for row in grid))
    light_on_dark = image.point(lambda is_dark: 255 * is_dark)
    forms = (ImageOps.expand(form, 4, 255) for form in (ImageOps.invert(light_on_dark), light_on_dark))
    return [code for form in forms for code in find_codes(form)]
