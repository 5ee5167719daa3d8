"""Whether a text says anything that the best guess at a mail does not.

What is new is counted in words, and never as a share: a short lure must not vanish in a long twin.
"""

import operator
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from lurelens.mail.message import Content
from lurelens.mail.text.disguise import strip_invisible, unusual_characters

NEW_WORDS = 6  # the shortest lures have this many
WINDOW = 10  # words, among which the new ones must stand
NEWSLETTER_CHARACTERS = 600

# Words of footers, icons and leaked markup. No lure rests on them.
_FURNITURE = frozenset(
    """logo icon image img picture photo button banner header footer png jpg gif cid facebook twitter instagram youtube
    linkedin pinterest tiktok fb tw ig yt follow unsubscribe mailing list emails receiving preferences powered browser
    nationbuilder mailchimp mailto nbsp zwnj amp rsquo span br href style font px
    family size helvetica arial sans serif po box""".split()
)
# Turns ASCII letters to lower case, and ASCII punctuation to spaces.
_PLAIN = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256)).lower()
_WIDE_PUNCTUATION = re.compile("[\xa0-\xbf\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # each of these counts as a word
_URL = re.compile(r"://[\w-]++\.[!-~]++")


@lru_cache(maxsize=4096)
def _spaced(character: str) -> str:
    if _UNSPACED.match(character):
        return f" {character} "
    return " " if _WIDE_PUNCTUATION.match(character) else strip_invisible(character)


def _pairs_of(words: list[str]) -> Iterator[str]:
    return map(operator.add, words, words[1:])


class Known:
    """The words and ways out that are judged already."""

    def __init__(self, text: str, content: Content) -> None:
        self._text = text
        self._content = content

    @staticmethod
    def words_of(text: str) -> list[str]:
        if "://" in text:
            text = _URL.sub("://", text).replace("https://", " ").replace("http://", " ")
        unusual = unusual_characters(text)
        if unusual != unusual.lower():
            text, unusual = text.lower(), unusual.lower()
        characters = set(unusual)
        if len(characters) > 40:
            text = text.translate({ord(character): _spaced(character) for character in characters})
        else:  # far faster for a few
            for character in characters:
                text = text.replace(character, _spaced(character))
        return text.encode(errors="replace").translate(_PLAIN).decode().split()

    @cached_property
    def _sequence(self) -> list[str]:
        return self.words_of(self._text)

    @cached_property
    def _pairs(self) -> set[str]:
        return set(_pairs_of(self._sequence))

    def _new_words(self, words: list[str]) -> Iterator[tuple[int, str]]:
        """Each with its place. A word is old if it has one of its neighbours in the known text too."""
        old = bytes((False, *map(self._pairs.__contains__, _pairs_of(words)), False))
        place = old.find(b"\0\0") if words else -1
        while place >= 0:
            word = words[place]
            if word not in _FURNITURE and (not word.isascii() or (len(word) > 1 and not word[0].isdigit())):
                yield place, word
            place = old.find(b"\0\0", place + 1)

    def lacks_words(self, text: str) -> bool:
        words = self.words_of(text) if text.strip() else []
        latest: dict[str, int] = {}  # each different new word in the window, and its place
        for place, word in self._new_words(words) if len(words) >= NEW_WORDS else ():
            latest[word] = place
            if len(latest) >= NEW_WORDS:
                latest = {other: at for other, at in latest.items() if place - at < WINDOW}
                if len(latest) >= NEW_WORDS:
                    return True
        return False

    def new_lines(self, text: str) -> str:
        return "\n".join(line for line in text.split("\n") if self._is_new(line))

    def _is_new(self, line: str) -> bool:
        """A number alone is no lure, but may be the one that a lure says to call."""
        words = self.words_of(line)
        return not self._words.issuperset(words) or (len(words) > 1 and any(self._new_words(words)))

    @cached_property
    def _words(self) -> set[str]:
        return set(self._sequence)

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
