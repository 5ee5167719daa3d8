"""Undoing the tricks that make a word look the same to a reader and different to a filter."""

import re
import unicodedata
from collections import Counter

_INVISIBLE = (
    "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffc"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_PLAIN_ASCII = bytes((*range(9, 14), *range(32, 127)))
_INVISIBLE_RUN = re.compile(f"[{_INVISIBLE}][{_INVISIBLE}]*")  # a leading set is searched for faster than a repeat
_INVISIBLE_IN_WORD = re.compile(f"[{_INVISIBLE}](?<=[A-Za-z].)[{_INVISIBLE}]*+(?=[A-Za-z])")
_OVERRIDDEN = re.compile("\u202e([^\u202c-\u202e\n\u0590-\u08ff]*)")

_LOOKALIKES = {
    "a": "аαɑᴀ", "b": "ьЬʙƅ", "c": "сϲᴄⅽς", "d": "ԁᴅ", "e": "еεᴇҽ℮є", "f": "ꜰ", "g": "ɡɢցԍ", "h": "һհʜн",
    "i": "іιɪӏı", "j": "јϳᴊ", "k": "кκᴋ", "l": "ʟǀ", "m": "мᴍ", "n": "ոпηɴ", "o": "оοօᴏσ", "p": "рρᴘ", "q": "ԛզ",
    "r": "гʀ", "s": "ѕꜱ", "t": "тτᴛ", "u": "υսᴜ", "v": "νѵᴠ", "w": "ԝѡωᴡ", "x": "хχ", "y": "уγʏү", "z": "ᴢ",
    "A": "АΑᎪ", "B": "ВΒ", "C": "СϹᏟ", "D": "Ꭰ", "E": "ЕΕᎬ", "F": "Ϝ", "G": "Ԍ", "H": "НΗҺ", "I": "ІΙӀ", "J": "Ј",
    "K": "КΚ", "L": "Ꮮ", "M": "МΜ", "N": "Ν", "O": "ОΟՕ", "P": "РΡ", "Q": "Ԛ", "S": "Ѕ", "T": "ТΤ", "V": "Ѵ",
    "W": "Ԝ", "X": "ХΧ", "Y": "УΥҮ", "Z": "Ζ",
}  # fmt: skip
TO_LATIN = {ord(twin): latin for latin, twins in _LOOKALIKES.items() for twin in twins}
_TWINS = "".join(_LOOKALIKES.values()).replace("ı", "")  # the dotless i is everyday Turkish
_TWIN = re.compile(f"[{_TWINS}]")
_OWN_LETTER = re.compile(f"[\u0370-\u058f](?<=[^\\W\\d{_TWINS}])")  # Greek, Cyrillic or Armenian, and no twin
_MIXED = re.compile(f"[A-Za-z][{_TWINS}]|[{_TWINS}][A-Za-z]")
_WORD = re.compile(r"[^\W\d_]+")
_STYLED = re.compile("[\u24b6-\u24e9\U0001d400-\U0001d7ff\U0001f130-\U0001f149]{3}")
_MARK = re.compile("[\u0300-\u036f\u20d0-\u20ff]")
_STRAY_MARKS = re.compile(f"(?<=[A-Za-z\xc0-\u024f]){_MARK.pattern}+")
_BEYOND_LATIN = re.compile("[^\x00-\u024f\u2010-\u2027\u20ac]")

# Four or more single letters in a row. It starts with two spaces, which the regex engine checks fastest.
LETTER_SPACING = re.compile(r" . (?<=[^\W\d_] ) {0,2}[^\W\d_] {1,3}[^\W\d_] {1,3}[^\W\d_]\b")
_SPACED_RUN = re.compile(r"(?<!\w)\w(?: \w(?!\w))+")
_DOTTED_WORD = re.compile(r"(?<![\w.*-])[^\W\d_]([._*·-])(?:[^\W\d_]\1){3,}[^\W\d_](?!\w)")
_DOTTED_HINT = re.compile(r"([._*·-]).\1(?<=[^\W\d_].)\w\1\w\1")


def unusual_characters(text: str) -> str:
    """All but plain ASCII. In most mail they are few, and far quicker to search than the whole text."""
    return text.encode("utf-8", "surrogatepass").translate(None, _PLAIN_ASCII).decode("utf-8", "surrogatepass")


def strip_invisible(text: str, disguises: list[str] | None = None) -> str:
    """Drop characters that take no room. Inside several words they are a disguise; as padding they are not."""
    if not _INVISIBLE_RUN.search(unusual_characters(text)):
        return text
    stripped = _INVISIBLE_RUN.sub("", text)
    if disguises is not None and len(stripped) < len(text):
        inside = _INVISIBLE_IN_WORD.findall(text)
        soft_hyphens = inside.count("\xad")  # typesetters put a few in long words
        if len(inside) - soft_hyphens >= 3 + len(text) // 500 or soft_hyphens >= 3 + len(text) // 25:
            disguises.append("invisible characters inside words")
    return stripped


def turn_round(text: str) -> str:
    """Latin text after a right-to-left override is shown backwards."""
    return _OVERRIDDEN.sub(lambda run: run[1][::-1], text) if "\u202e" in text else text


def ligature_letters(text: str) -> int:
    """How much longer `undisguise` can make the text."""
    if unicodedata.is_normalized("NFKC", unusual := unusual_characters(text)):
        return 0
    return sum(count * (len(unicodedata.normalize("NFKC", one)) - 1) for one, count in Counter(unusual).items())


def undisguise(text: str, disguises: list[str]) -> str:
    """The text in ordinary letters, line for line; the kinds of disguise found are added to `disguises`."""
    unusual = unusual_characters(text)
    if _BEYOND_LATIN.search(unusual):
        if _STYLED.search(unusual) and _STYLED.search(text):
            disguises.append("mathematical or decorative letters")
        text = unicodedata.normalize("NFKC", text)
        unusual = unusual_characters(text)
        text = _STRAY_MARKS.sub("", text) if _MARK.search(unusual) else text
    if LETTER_SPACING.search(text):
        spaced = text.split("\n")
        lines = [_join_letters(line) if LETTER_SPACING.search(" " + line) else line for line in spaced]
        gaps = sum(len(before) - len(line) for before, line in zip(spaced, lines, strict=True) if not line.isupper())
        if gaps >= 20 + len(text) // 100:  # a spaced heading is only typography
            disguises.append("spaced-out letters")
        text = "\n".join(lines)
    if _DOTTED_HINT.search(text):
        text = _DOTTED_WORD.sub(lambda word: word[0].replace(word[1], ""), text)
    if _TWIN.search(unusual):
        latin = "\n".join(map(_to_latin, text.split("\n")))
        if len(_MIXED.findall(text)) - len(_MIXED.findall(latin)) >= 2:
            disguises.append("look-alike letters from another alphabet")
        text = latin
    return text


def _join_letters(line: str) -> str:
    return _SPACED_RUN.sub(lambda run: run[0].replace(" ", ""), line)


def _to_latin(line: str) -> str:
    """Real Russian or Greek has letters with no Latin twin; there only words that mix alphabets change."""
    if not _MIXED.search(line):
        return line
    if not _OWN_LETTER.search(line):
        return line.translate(TO_LATIN)
    return _WORD.sub(
        lambda word: (
            word[0].translate(TO_LATIN) if _MIXED.search(word[0]) and not _OWN_LETTER.search(word[0]) else word[0]
        ),
        line,
    )
