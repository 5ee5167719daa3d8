"""Whether a text says anything that the best guess at a mail does not.

What is new is counted in words, and never as a share: a short lure must not vanish in a long twin.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import pairwise

from lurelens.mail.message import Content
from lurelens.mail.text.disguise import strip_invisible

NEW_WORDS = 6  # the shortest lures have this many
WINDOW = 15  # words, among which the new ones must stand
NEWSLETTER_CHARACTERS = 600

# Words of footers, icons and leaked markup. No lure rests on them.
_FURNITURE = frozenset(
    """logo icon image img picture photo button banner header footer png jpg gif cid facebook twitter instagram youtube
    linkedin pinterest tiktok fb tw ig yt follow unsubscribe mailing list emails receiving preferences powered browser
    nationbuilder mailchimp mailto nbsp zwnj amp rsquo span br href style font px http https""".split()
)
_PUNCTUATION = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))
_WIDE_PUNCTUATION = re.compile("[\xa0-\xbf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # each of these counts as a word
_BEYOND_ASCII = re.compile("[^\0-\x7f][^\0-\x7f]*")  # a pattern that starts with a set is searched for faster
_URL = re.compile(r"://[\w-]++\.[!-~]++")


def _spaced(run: re.Match[str]) -> str:
    return _space_cached(run[0]) if len(run[0]) < 20 else _space(run[0])


def _space(run: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", _WIDE_PUNCTUATION.sub(" ", strip_invisible(run)))


_space_cached = lru_cache(maxsize=1024)(_space)


class Known:
    """The words and ways out that are judged already."""

    def __init__(self, text: str, content: Content) -> None:
        self._text = text
        self._content = content

    @staticmethod
    def words_of(text: str) -> list[str]:
        if "://" in text:
            text = _URL.sub(" ", text)
        if not text.isascii():
            text = _BEYOND_ASCII.sub(_spaced, text)
        return text.lower().encode(errors="replace").translate(_PUNCTUATION).decode().split()

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(self.words_of(self._text)))

    def lacks_words(self, text: str) -> bool:
        """A word is old if it has one of its neighbours in the known text too."""
        words = self.words_of(text)
        if len(words) < NEW_WORDS:
            return False
        old = bytes((False, *map(self._pairs.__contains__, pairwise(words)), False))
        latest: dict[str, int] = {}  # each different new word in the window, and its place
        place = old.find(b"\0\0")
        while place >= 0:
            word = words[place]
            if word not in _FURNITURE and (not word.isascii() or (len(word) > 1 and not word[0].isdigit())):
                latest = {other: at for other, at in latest.items() if place - at < WINDOW} | {word: place}
                if len(latest) >= NEW_WORDS:
                    return True
            place = old.find(b"\0\0", place + 1)
        return False

    def new_lines(self, text: str) -> str:
        """The lines that have a new word, or a known word in a new place."""
        lines = text.split("\n")
        return "\n".join(line for line in lines if not self._has_line(self.words_of(line)))

    def _has_line(self, words: list[str]) -> bool:
        return self._pairs.issuperset(pairwise(words)) if len(words) != 1 else words[0] in self._words

    @cached_property
    def _words(self) -> set[str]:
        return set(self.words_of(self._text))

    @cached_property
    def _exits(self) -> set[str]:
        return _exits_of(self._content)

    @cached_property
    def is_tracked(self) -> bool:
        """A newsletter's links all pass through one counter of clicks, and its twin has the real targets."""
        hosts = Counter(link.host for link in self._content.links)
        host, count = hosts.most_common(1)[0] if hosts else ("", 0)
        is_counter = host.count(".") > 1 and not host.startswith("www.")
        return is_counter and count >= max(3, hosts.total() * 2 / 3) and len(self._text) > NEWSLETTER_CHARACTERS

    def lacks_exits(self, content: Content) -> bool:
        exits = _exits_of(content)
        return bool(exits) and not exits <= self._exits


def _exits_of(content: Content) -> set[str]:
    hosts = {link.host.removeprefix("www.") for link in content.links}
    return hosts | {link.url.partition("?")[0].lower() for link in content.contacts} | set(content.form_fields)
