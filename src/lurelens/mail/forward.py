"""An inline forward, cut into the note and the mail that it quotes."""

import re
from dataclasses import replace
from typing import NamedTuple

from lurelens.mail.envelope import QUOTED
from lurelens.mail.forward_block import Block, find_blocks, has_label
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
_PICTURE = re.compile(
    r"\[(?:cid:[^\[\]\s]*+|image: [^\[\]\n]{0,300}+|https?://[^\[\]\s]{1,500}?\.(?:png|jpe?g|gif|webp)(?:\?[^\[\]\s]*+)?)\]",
    re.I,
)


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
    home = split_address(message.header("from")).host
    if not (block := _original_block(lines, home)):
        return None
    above, below = lines[: block.start], lines[block.end :]
    signature = _signature(below, home)
    note, body = "\n".join(above + signature), "\n".join(below[: len(below) - len(signature)])
    notes_links = _links_of_note(message.content.links, "\n".join(lines[: block.end] + signature), body, home)
    # The media type tells the judge that this is a mail, and not text that somebody pasted.
    headers = {"content-type": ["text/plain"], QUOTED: [home], **{name: [text] for name, text in block.fields.items()}}
    if block == next(find_blocks(lines)):
        headers["message-id"] = _forwarded_id(message)
    subject = block.fields.get("subject", "")
    blank = replace(message, headers=headers, subject=subject, sender=block.fields["from"])

    def as_quoted(view: Message, text: str) -> Message:
        links = [link for link in view.content.links if link not in notes_links]
        content = replace(view.content, links=links, attached=[], unread_messages=[])
        return _with_text(replace(blank, where=view.where, disguises=view.disguises), *_as_sent(text, content))

    quoted = as_quoted(message, body)
    quoted.views = [as_quoted(view, _quoted_part(view, set(above), home)) for view in message.views]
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


def _original_block(lines: list[str], home: str) -> Block | None:
    """The first, unless that is a colleague's forward in its turn."""
    block = None
    for block in find_blocks(lines):
        host = split_address(block.fields["from"]).host
        if host not in (home, "") or not _FORWARD_SUBJECT.match(block.fields.get("subject", "")):
            break
    return block


def _forwarded_id(message: Message) -> list[str]:
    """Mail programs thread a forward under its original."""
    named = (message.header(name) for name in ("x-forwarded-message-id", "in-reply-to", "references"))
    return next(filter(None, named), "")[-1000:].split()[-1:]


def _signature(lines: list[str], home: str) -> list[str]:
    """Gmail signs below the quoted mail."""
    last = lines[1:][-SIGNATURE_LINES:]
    signature = last[len(last) - last[::-1].index("--") - 1 :] if "--" in last else []
    return signature if home and any(home in line.lower() for line in signature) else []


def _links_of_note(links: list[Link], note: str, body: str, home: str) -> set[Link]:
    """A link has no place in the text, so it is the note's only if nothing says that it is the quoted mail's."""
    own = set(find_links(note)) - set(find_links(body))
    own |= {
        link
        for link in {*links[:NOTE_LINKS], *links[-NOTE_LINKS:]}
        if link.text and link.text in note and link.text not in body
    }
    leading = links[:NOTE_LINKS]
    # The pictures of a signature stand among its other links, or lead to the writer's own site.
    for place, link in enumerate(leading):
        if link.text and link not in own:
            break
        if (link.text and link in own) or f".{link.host}".endswith(f".{home}"):
            own.update(leading[: place + 1])
    return own


def _quoted_part(view: Message, note_lines: set[str], home: str) -> str:
    """A view may have only those lines of the forward in which it differs."""
    lines = body_of(view).split("\n")
    block = _original_block(lines, home)
    rest = lines[block.end :] if block else [line for line in lines if not ("@" in line and has_label(line))]
    return "\n".join(line for line in rest if line not in note_lines)


def _as_sent(text: str, content: Content) -> tuple[str, Content]:
    """Undo what turning HTML into plain text did to links and pictures."""
    if "<" not in text and "[" not in text:
        return text, content
    labels = {link: label for label, url in _LABELLED_TARGET.findall(text) for link in find_links(url)}
    pictures = _PICTURE.findall(text)
    unpictured = _PICTURE.sub("", text)
    clickable = set(find_links(_LABELLED_TARGET.sub(r"<\2>", unpictured).replace("<", " <")))
    only_shown = set(find_links(" ".join((*pictures, *labels.values())))) - clickable
    links = [link._replace(text=labels.get(link, link.text)) for link in content.links if link not in only_shown]
    lines = (line.strip() for line in _TARGET.sub("", unpictured).split("\n"))
    return "\n".join(filter(None, lines)), replace(content, links=links, images=content.images + len(pictures))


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
