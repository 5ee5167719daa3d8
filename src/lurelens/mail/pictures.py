"""A message with the words of its pictures added."""

from collections import Counter
from dataclasses import replace

from lurelens.errors import LurelensError
from lurelens.mail.files import sandbox
from lurelens.mail.message import Message, Picture
from lurelens.mail.parse import read_sentences
from lurelens.mail.text.sentences import to_blocks
from lurelens.mail.unread import Cause, Unread

PICTURES = 3  # or scanned pages, of one mail
LINES_OF_TEXT = 3  # a logo or a banner has fewer


def with_picture_words(message: Message, pictures: list[Picture], is_all_there_is: bool) -> Message | None:
    """None if nothing was learned. Unless the pictures are all there is, only those that look like text are read.

    Addresses in a picture stay words: nobody can click them, and one misread letter would make a look-alike.
    """
    texts: list[str] = []
    failures: list[Unread] = []
    left = Counter(picture.label for picture in message.content.carried.pictures)
    for picture in pictures:
        if len(texts) == PICTURES:
            break
        try:
            if is_all_there_is or picture.page is not None or _looks_like_text(picture):
                page = b"" if picture.page is None else b"%d" % picture.page
                texts.append(sandbox.run("ocr", page + b"\n" + picture.data, picture.budget).decode())
                left[picture.label] -= 1
        except LurelensError as error:
            failure = Unread.by_error(f"the words in {picture.label}", error)
            # Honest small print runs out of time too, and is then what it was before: a picture.
            failures.append(failure._replace(cause=Cause.PICTURE) if failure.cause is Cause.DAMAGED else failure)
            break
    if not (any(texts) or failures):
        return None
    still_unread = [one for one in message.content.unread if one.cause is not Cause.PICTURE or left.get(one.what) != 0]
    message = replace(message, content=replace(message.content, unread=still_unread + failures))
    return _adding(message, to_blocks("\n\n".join(texts), wrapped=True)) if any(texts) else message


def _looks_like_text(picture: Picture) -> bool:
    return int(sandbox.run("lines", picture.data, picture.budget)) >= LINES_OF_TEXT


def _adding(message: Message, words: str) -> Message:
    before = f"{message.text}\n" if message.text else ""
    spans, sentences = read_sentences(words, [])  # a misread letter is no disguise
    added = len(before + words) - len(message.text)
    content = replace(
        message.content,
        bodies=[*message.content.bodies, words],
        characters_in_files=message.content.characters_in_files + added,
        characters_in_pictures=added,
    )
    return replace(
        message,
        text=before + words,
        spans=message.spans + [(len(before) + start, len(before) + end) for start, end in spans],
        plain_sentences=message.plain_sentences + sentences,
        content=content,
    )
