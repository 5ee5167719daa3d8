"""An inline forward, cut into the note and the mail that it quotes."""

import re
from dataclasses import replace
from typing import NamedTuple

from lurelens.mail.envelope import QUOTED
from lurelens.mail.forward_block import Block, find_attribution, find_blocks, has_label
from lurelens.mail.forward_words import FORWARD_PREFIXES, REPLY_PREFIXES
from lurelens.mail.message import Content, Link, Message
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.parse import read_sentences
from lurelens.mail.text.body import LETTER
from lurelens.mail.text.links import find_links

SIGNATURE_LINES = 15
NOTE_LINKS = 100

_FORWARD_SUBJECT = re.compile(rf"(?:\[[^\]]{{1,30}}\] ?)?(?:{FORWARD_PREFIXES}) ?[:：]", re.I)
_REPLY_SUBJECT = re.compile(rf"(?:\[[^\]]{{1,30}}\] ?)?(?:{REPLY_PREFIXES}) ?[:：]", re.I)
# What a link and a picture become in plain text.
_TARGET = re.compile(r" ?<(?:https?://|mailto:|tel:)[^<>\s]*+>")
_LABELLED_TARGET = re.compile(r"(?<![^\s(\[])((?:https?://|www\.)[^<>\s]{1,2000}+) ?<(https?://[^<>\s]++)>")
_PICTURE = re.compile(r"\[(?:cid:[^\[\]\s]*+|https?://[^\[\]\s]{1,500}?\.(?:png|jpe?g|gif|webp))\]", re.I)


class Forward(NamedTuple):
    note: Message
    quoted: Message


def is_reply(message: Message) -> bool:
    return _REPLY_SUBJECT.match(message.subject) is not None


def body_of(message: Message) -> str:
    return message.text[len(message.subject) :].lstrip("\n")


def split_forward(message: Message) -> Forward | None:
    """None when no mail is quoted. Attachments go with the quoted mail, but attached messages with neither."""
    lines = body_of(message).split("\n")
    name, _, home = split_address(message.header("from"))
    blocks = list(find_blocks(lines))
    if prefix := _FORWARD_SUBJECT.match(message.subject):
        line = find_attribution(lines[: blocks[0].start] if blocks else lines, message.subject[prefix.end() :].strip())
        blocks = [line, *blocks] if line else blocks
    if not blocks:
        return None
    block = next((block for block in blocks if not _is_passed_on(block, home)), blocks[-1])
    above, below = lines[: block.start], lines[block.end :]
    signature = _signature(below, name, home)
    note, body = "\n".join(above + signature), "\n".join(below[: len(below) - len(signature)])
    notes_links = _links_of_note(message.content.links, "\n".join(above), "\n".join(signature), body, home)
    # The media type tells the judge that this is a mail, and not text that somebody pasted.
    headers = {"content-type": ["text/plain"], QUOTED: [home], **{name: [text] for name, text in block.fields.items()}}
    if block is blocks[0]:
        headers["message-id"] = _forwarded_id(message)
    subject = block.fields.get("subject", "")
    blank = replace(message, headers=headers, subject=subject, sender=block.fields["from"])

    def as_quoted(view: Message, text: str) -> Message:
        links = [link for link in view.content.links if link not in notes_links]
        content = replace(view.content, links=links, attached=[], unread_messages=[])
        return _with_text(replace(blank, where=view.where, disguises=view.disguises), *_as_sent(text, content))

    quoted = as_quoted(message, body)
    quoted.views = [as_quoted(view, _quoted_part(view, set(above))) for view in message.views]
    own = Content(links=[link for link in message.content.links if link in notes_links])
    return Forward(without_subjects(_with_text(replace(message, disguises=[]), note, own), [subject]), quoted)


def without_subjects(note: Message, subjects: list[str]) -> Message:
    """A note whose subject only repeats that of a reported mail must not be judged by it."""
    prefix = _FORWARD_SUBJECT.match(note.subject) or _REPLY_SUBJECT.match(note.subject)
    own = note.subject[prefix.end() if prefix else 0 :].strip()
    if not any(subject.endswith(own) for subject in subjects):
        return note
    bare = _with_text(replace(note, subject=""), body_of(note), note.content)
    return replace(bare, views=[without_subjects(view, subjects) for view in note.views])


def _is_passed_on(block: Block, home: str) -> bool:
    """Whether the quoted mail is a colleague's forward in its turn. Exchange gives no address for a colleague."""
    is_colleagues = split_address(block.fields["from"]).host in (home, "")
    return is_colleagues and _FORWARD_SUBJECT.match(block.fields.get("subject", "")) is not None


def _forwarded_id(message: Message) -> list[str]:
    """Mail programs thread a forward under its original."""
    named = (message.header(name) for name in ("x-forwarded-message-id", "in-reply-to", "references"))
    return next(filter(None, named), "")[-1000:].split()[-1:]


def _signature(lines: list[str], name: str, home: str) -> list[str]:
    """Gmail signs below the quoted mail."""
    last = lines[1:][-SIGNATURE_LINES:]
    signature = last[len(last) - last[::-1].index("--") - 1 :] if "--" in last else []
    text = " ".join(signature).lower()
    return signature if name and home and name.lower() in text and home in text else []


def _links_of_note(links: list[Link], above: str, below: str, body: str, home: str) -> set[Link]:
    """A link has no place in the text, so it is the note's only if nothing says that it is the quoted mail's."""
    note, unspaced = f"{above}\n{below}", "".join(body.split())

    def is_only_in_note(label: str) -> bool:
        letters = "".join(label.split())
        return label in note and letters not in unspaced and letters[::-1] not in unspaced  # a style may turn it round

    own = set(find_links(note)) - set(find_links(body))
    own |= {link for link in (*links[:NOTE_LINKS], *links[-NOTE_LINKS:]) if link.text and is_only_in_note(link.text)}
    # The pictures of a signature stand before its other links, or lead to the writer's own site.
    for place, link in enumerate(links[:NOTE_LINKS]):
        if link.text and link not in own:
            break
        if link.text and link.text in above:
            own.update(links[:place])
        elif f".{link.host}".endswith(f".{home}") and link.url not in body:
            own.add(link)
    return own


def _quoted_part(view: Message, note_lines: set[str]) -> str:
    """A view may have only those lines of the forward in which it differs."""
    lines = body_of(view).split("\n")
    return "\n".join(line for line in lines if line not in note_lines and not ("@" in line and has_label(line)))


def _as_sent(text: str, content: Content) -> tuple[str, Content]:
    """Undo what turning HTML into plain text did to the words. Every link stays: the sender may have written it."""
    if "<" not in text and "[" not in text:
        return text, content
    labels = {link: label for label, url in _LABELLED_TARGET.findall(text) for link in find_links(url)}
    targets = [link._replace(text=labels[link]) for link in content.links if link in labels]
    links = targets + [link for link in content.links if link not in labels]
    text, pictures = _PICTURE.subn("", _TARGET.sub("", text))
    lines = filter(None, map(str.strip, text.split("\n")))
    return "\n".join(lines), replace(content, links=links, images=content.images + pictures)


def _with_text(message: Message, body: str, content: Content) -> Message:
    bodies = [body] if LETTER.search(body) else []
    text = "\n".join(filter(None, (message.subject, *bodies)))
    disguises = list(message.disguises)
    spans, sentences = read_sentences(text, disguises)
    return replace(
        message,
        text=text,
        spans=spans,
        plain_sentences=sentences,
        disguises=list(dict.fromkeys(disguises)),
        content=replace(content, bodies=bodies),
        views=[],
    )
