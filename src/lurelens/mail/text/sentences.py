"""Visible text as blocks, and blocks as sentences with exact offsets."""

import re

import sentencex

from lurelens.mail import limits
from lurelens.mail.text.disguise import LETTER_SPACING

LONGEST_SENTENCE = 500  # characters; text with no punctuation is cut at a space
WRAPPED_LINE = range(55, 101)  # the lengths at which mail programs wrap plain text
WRAPPED_WIDE_LINE = range(25, 101)  # the same for characters of double width

# It starts with one set, which the regex engine finds fastest.
_SENTENCE_END = re.compile(r"""[.!?…。｡．！？؟۔।](?:(?<![.!?…])|["'”’»)]*+ |(?<=[!?])[\u3040-\u9fff])""")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff01-\uff9f]")  # Chinese and Japanese
_PIECE = re.compile(rf"\S.{{0,{LONGEST_SENTENCE - 1}}}(?= |$)|\S{{{LONGEST_SENTENCE}}}")
_SPLITTER_INPUT = re.compile(r".{1,4000}$|.{1,4000}[.!?] |.{1,4000} |.{1,4000}")  # its cost is not linear
_BULLETS = frozenset("-*•·–—=_|#")


def to_blocks(text: str, *, wrapped: bool) -> str:
    """One tidy line per block. Lines that only continue the one above are joined to it, without their quote marks."""
    lines = text.splitlines()
    limits.enforce(len(lines), limits.TEXT_LINES, "lines of text")
    pieces: list[str] = []
    previous = ""
    quoted = False
    for line in lines:
        tidy = line.strip()
        if not tidy:
            previous = ""
            continue
        if "  " in tidy or not tidy.isprintable():  # the only printable space is the plain one
            tidy = _single_spaced(tidy)
        is_quote = wrapped and tidy[:1] == ">"
        if is_quote:
            tidy = tidy.lstrip("> ")
        if tidy:
            pieces += (_joint(previous, tidy, wrapped) if previous and is_quote == quoted else "\n", tidy)
        previous, quoted = tidy, is_quote
    return "".join(pieces[1:])


def _single_spaced(line: str) -> str:
    tidy = " ".join(line.split())
    if len(tidy) < len(line) and tidy.count(" ") * 3 > len(tidy) and LETTER_SPACING.search(tidy):
        return re.sub(r"\s{2,}", "  ", line)  # the wider gaps are all that parts the words
    return tidy


def _joint(previous: str, line: str, wrapped: bool) -> str:
    if previous[-1] >= "\u3000" and _UNSPACED.match(previous[-1]) and _UNSPACED.match(line):
        is_cut = previous[-1] in "、，" or (wrapped and len(previous) in WRAPPED_WIDE_LINE)
        return "" if is_cut and previous[-1] not in "。｡．！？：】" and line[0] not in "・【" else "\n"
    return " " if _continues(previous, line, wrapped) else "\n"


def _continues(previous: str, line: str, wrapped: bool) -> bool:
    if previous[-1] in ".!?:。！？؟۔":
        return False
    if line[0].islower() and len(previous) > 25:
        return True
    return wrapped and len(previous) in WRAPPED_LINE and line[0] not in _BULLETS


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence of a text made by `to_blocks`."""
    spans: list[tuple[int, int]] = []
    offset = 0
    for block in text.split("\n"):
        start = offset
        for sentence in _segment(block) if _SENTENCE_END.search(block) else (block,):
            sentence = sentence.strip()
            if not sentence:
                continue
            start = text.index(sentence, start)
            end = start + len(sentence)
            if len(sentence) <= LONGEST_SENTENCE:
                spans.append((start, end))
            else:
                spans += (piece.span() for piece in _PIECE.finditer(text, start, end))
            start = end
        offset += len(block) + 1
    return spans


def _segment(block: str) -> list[str]:
    if len(block) <= 4000:
        return sentencex.segment("en", block)
    return [sentence for piece in _SPLITTER_INPUT.findall(block) for sentence in sentencex.segment("en", piece)]
