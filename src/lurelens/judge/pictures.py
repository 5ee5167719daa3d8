"""A second look at a mail whose message may be in a picture. Reading one costs as much as a thousand mails."""

from lurelens.judge.judge import Judge, Ruling
from lurelens.judge.verdict import SEVERITY
from lurelens.mail.message import Message, Picture
from lurelens.signals.content import FEW_WORDS, has_fewer_words
from lurelens.signals.findings import Facts, examine

SHORT_WORDS = 150  # a longer mail says what it has to say itself
SMALLEST = (200, 40)  # pixels of width and height that can hold a sentence
SMALLEST_BESIDE_TEXT = (300, 120)
CANDIDATES = 10


def rule_with_pictures(judge: Judge, shown: Facts, ruling: Ruling) -> Ruling:
    """The ruling with the pictures' words, where they could change it. They never make it milder."""
    message = shown.as_received
    if not message.content.carried.pictures or ruling.decision.verdict == "phishing" or _is_vouched_for(shown):
        return ruling
    is_all_there_is = has_fewer_words(message, FEW_WORDS, message.content.characters_in_files)
    if not (pictures := _may_carry_the_message(message, is_all_there_is)):
        return ruling
    from lurelens.mail.pictures import with_picture_words  # it loads the sandbox

    if not (fuller := with_picture_words(message, pictures, is_all_there_is and has_fewer_words(message, FEW_WORDS))):
        return ruling
    (second,) = judge.rule([[examine(fuller, judge.profile)]])
    return second if SEVERITY[second.decision.verdict] >= SEVERITY[ruling.decision.verdict] else ruling


def _is_vouched_for(facts: Facts) -> bool:
    """A well-known From line is not enough: a forger needs no link to show a number to call."""
    codes = {finding.code for finding in facts.findings}
    return "allowed" in codes or "sender_trusted" in codes or codes >= {"auth_pass", "sender_agrees"}


def _may_carry_the_message(message: Message, is_all_there_is: bool) -> list[Picture]:
    """The largest first. A scanned page is never decoration, so it counts beside a long body too."""
    width, height = SMALLEST if is_all_there_is else SMALLEST_BESIDE_TEXT
    is_short = has_fewer_words(message, SHORT_WORDS, message.content.characters_in_files)
    pictures = [
        picture
        for picture in message.content.carried.pictures
        if picture.page == 0 or (is_short and picture.width >= width and picture.height >= height)
    ]
    return sorted(pictures, key=lambda picture: -picture.width * picture.height)[:CANDIDATES]
