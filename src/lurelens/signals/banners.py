"""Sentences that are not the sender's own: the banner that a recipient's gateway puts on mail from outside."""

import re
from dataclasses import replace

from lurelens.mail.message import Message
from lurelens.signals.names import words_of
from lurelens.signals.profile import Profile
from lurelens.signals.wording import Wording

AT_THE_TOP, AT_THE_END = 9, 4  # sentences among which a banner may stand
LONGEST_FILLER, LONGEST_ASIDE = 160, 20  # characters, of a sentence that belongs to the banner by its place

_OUTSIDE = r"ext|extern\w{0,3}|esterno|внешн\w{2}|外部|社外|zewnętrzn\w|harici|outside"
_TAG = re.compile(
    rf"[\[(*<{{【]{{1,4}}\s?(?:\w{{1,12}}[ :-]{{1,3}})?"
    rf"(?:{_OUTSIDE})(?:[ :-]{{1,3}}[\w -]{{1,30}})?\s?[\])*>}}】]{{1,4}}:? ?"
    rf"|^(?:{_OUTSIDE})(?: e-?mail| sender)?: ",
    re.I,
)
_FIRST_CONTACT_LINK = "aka.ms/learnaboutsenderidentification"


def without_banner(message: Message, wording: Wording, profile: Profile) -> Message:
    """The same object, if it has no banner and no tag in its subject."""
    banner = _banner_sentences(message, wording, profile)
    sentences = message.plain_sentences
    if message.subject and sentences and (untagged := _TAG.sub("", sentences[0], 1)) != sentences[0]:
        sentences = [untagged or "-", *sentences[1:]]
        message = replace(message, subject=_TAG.sub("", message.subject, 1), plain_sentences=sentences)
    if not banner:
        return message
    links = [link for link in message.content.links if not link.url.lower().endswith(_FIRST_CONTACT_LINK)]
    own = [place for place in range(len(sentences)) if place not in banner]
    return replace(
        message,
        spans=[message.spans[place] for place in own],
        plain_sentences=[sentences[place] for place in own],
        content=replace(message.content, links=links),
    )


def advice_in(wording: Wording) -> set[int]:
    """The sentences that warn against links, attachments or giving out a password."""
    return wording["careful"] & wording["bait"]


def _banner_sentences(message: Message, wording: Wording, profile: Profile) -> set[int]:
    sentences = message.plain_sentences
    if "outside" not in wording and "careful" not in wording and not profile.banners:
        return set()
    first = sum(start < len(message.subject) for start, _ in message.spans[:AT_THE_TOP])
    body = range(first, len(sentences))
    edges = {*body[:AT_THE_TOP], *body[-AT_THE_END:]}
    # A banner threatens nothing and offers nothing.
    possible = edges - wording["scarcity"] - wording["reciprocity"]
    brief = {place for place in possible if len(sentences[place]) <= LONGEST_FILLER}
    warnings = wording["careful"] | wording["banner_filler"]
    from_outside = wording["outside"] & possible
    banner = {
        place
        for place in from_outside
        if (place in wording["mail"] or place in warnings or len(sentences[place]) < 12)
        and (place == first or not warnings.isdisjoint((place - 1, place, place + 1)))
    }
    if profile.banners:
        banner |= {place for place in edges if _is_declared(sentences[place], profile)}
    companions = (wording["careful"] | wording["outside"]) & possible | (
        wording["banner_filler"] | wording["bait"] & wording["never"]
    ) & brief
    companions |= {place for place in possible if len(sentences[place]) <= LONGEST_ASIDE and place + 1 in companions}
    while beside := ({place + step for place in banner for step in (-1, 1)} & companions) - banner:
        banner |= beside
    return banner


def _is_declared(sentence: str, profile: Profile) -> bool:
    words = " ".join(words_of(sentence))
    return any(f" {words} " in f" {banner} " for banner in profile.banner_words)
