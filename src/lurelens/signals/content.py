"""Findings about what a mail carries, hides or keeps from being read."""

from collections.abc import Iterator, Sequence

from lurelens.mail.message import Message
from lurelens.mail.unread import Cause, Unread
from lurelens.signals.codes import Finding
from lurelens.signals.exit import CLICKED, STRANGERS, Exit
from lurelens.signals.wording import Wording

PREVIEW_CHARACTERS = 300  # honest templates hide a line this long, for the inbox to show
FEW_WORDS = 8  # a body shorter than this says too little to stand for what it carries
GREETING_WORDS = 30  # a body shorter than this is there for its attachment, whether it says so or not
BARE_WORDS, BARE_CHARACTERS = 3, 40  # under these, a whole mail is too short to be a lure
NAMED = 10  # files, in one finding

_NOT_TYPED_IN = ("hidden", "submit", "button", "image", "checkbox", "radio", "reset")
_CLOSED = (Cause.LOCKED, Cause.DAMAGED, Cause.UNKNOWN_KIND)
_MAY_SHOW_WORDS = (Cause.PICTURE, Cause.MISSING_EXTRA)


def content_findings(
    message: Message, wording: Wording, exits: list[Exit], has_standing: bool, is_trusted: bool
) -> Iterator[Finding]:
    """`is_trusted`: the sender is an authenticated colleague or partner, which gives standing too."""
    content, carried = message.content, message.content.carried
    if carried.hazards:
        yield Finding("risky_attachment", _listed(carried.hazards))
    elif carried.unlocked and not is_trusted:
        detail = "is locked, with its password in the mail: that keeps out only scanners"
        yield Finding("risky_attachment", f"{carried.unlocked[0]} {detail}")
    if carried.pages:
        yield Finding("attached_page", f"{carried.pages[0]} is a web page, which opens in a browser")
    if "password" in content.form_fields:
        yield Finding("password_form", "a form in the mail asks for a password")
    elif any(kind not in _NOT_TYPED_IN for kind in content.form_fields):
        yield Finding("form", "the mail holds a form to fill in")
    if content.hidden_characters > PREVIEW_CHARACTERS:
        yield Finding("hidden_text", f"{content.hidden_characters:,} characters are hidden from the reader")
    if message.disguises:
        yield Finding("disguised_text", "the text is disguised with " + " and ".join(message.disguises))
    if content.unread:
        yield from _unread_findings(message, wording, has_standing or is_trusted)
    if detail := _why_no_body(message, exits, has_standing or is_trusted):
        yield Finding("no_readable_body", detail)


def _unread_findings(message: Message, wording: Wording, has_standing: bool) -> Iterator[Finding]:
    unread = message.content.unread
    yield Finding("unread_content", f"not read: {_listed(unread)}")
    if for_want_of := {one.detail: one for one in reversed(unread) if one.cause is Cause.MISSING_EXTRA}:
        yield Finding("missing_extra", f"not read: {_listed(list(for_want_of.values()))}")
    closed = [one for one in unread if one.cause in _CLOSED]
    if closed and not has_standing and _points_at(closed, message, wording):
        yield Finding(
            "unread_attachment", f"a sender of no standing points at what could not be read: {_listed(closed)}"
        )


def _points_at(closed: list[Unread], message: Message, wording: Wording) -> bool:
    content = message.content
    return (
        "attachment" in wording
        or any(one.cause is Cause.LOCKED for one in closed)  # nobody locks a file by the way
        or has_fewer_words(message, GREETING_WORDS, content.characters_in_files)
        or any(file.name in message.text for file in content.attachments[:NAMED] if "." in file.name)
    )


def _why_no_body(message: Message, exits: list[Exit], has_standing: bool) -> str:
    """A scan or a photo leads nowhere. A picture is a lure when it comes with a way out that may be a stranger's."""
    content = message.content
    if content.hidden_characters and not content.bodies and not content.images:
        return "all of the body's text is hidden, and was not read"
    if not (content.unread or content.images or content.carried.pictures) or content.attached:
        return ""
    # Words that were read in a picture do not count, or harmless ones would lift the floor.
    if not has_fewer_words(message, FEW_WORDS, content.characters_in_pictures):
        return ""
    causes = {one.cause for one in content.unread}
    if Cause.ENCRYPTED in causes:
        return "the body has next to no text: its message is in an encrypted part, which was not read"
    has_picture_file = bool(content.carried.pictures) or not causes.isdisjoint(_MAY_SHOW_WORDS)
    if not (content.images or has_picture_file):
        return ""
    for exit in exits:
        if exit.kind in CLICKED and _may_be_bait(exit, has_standing, is_on_a_picture=bool(content.images)):
            return "the body has next to no text: its message is in a picture, with a link that may be anyone's"
    if not (has_standing or has_picture_file):
        return "the body has next to no text: its message is in a picture on a server, which is never fetched"
    return ""


def _may_be_bait(exit: Exit, has_standing: bool, is_on_a_picture: bool) -> bool:
    """Anyone can have a site of their own. Under a scan, though, its written address is only a signature."""
    if exit.standing in STRANGERS:
        return True
    return not has_standing and exit.standing != "known" and (is_on_a_picture or exit.kind != "link")


def has_fewer_words(message: Message, words: int, without_last: int = 0) -> bool:
    """Of the body, less that many characters at its end."""
    body = message.text[len(message.subject) : max(0, len(message.text) - without_last)]
    return _is_shorter(body[: 125 * words], words)


def is_bare_greeting(message: Message, exits: list[Exit]) -> bool:
    """A word or two, with nothing unread and no way out but to answer."""
    content = message.content
    if len(message.text) > BARE_CHARACTERS or content.unread or content.images or content.hidden_characters:
        return False
    leads_nowhere = all(exit.kind == "reply" for exit in exits)
    return leads_nowhere and _is_shorter(" ".join(set(message.plain_sentences)), BARE_WORDS)


def _is_shorter(text: str, words: int) -> bool:
    spaced = len(text.split(maxsplit=words))
    # Scripts written without spaces have about two characters a word.
    return spaced < words and spaced + sum(map(_is_unspaced, text)) // 2 < words


def _is_unspaced(letter: str) -> bool:
    return "\u0e00" <= letter < "\u0f00" or "\u3040" <= letter < "\ua000"


def _listed(things: Sequence[object]) -> str:
    more = f", and {len(things) - NAMED} more" if len(things) > NAMED else ""
    return "; ".join(map(str, things[:NAMED])) + more
