"""Choosing, among all that some mail program might show, what is worth judging besides the best guess."""

from collections.abc import Iterator

from lurelens.mail import limits
from lurelens.mail.message import Content, Variant
from lurelens.mail.text.body import add_text
from lurelens.mail.text.links import find_links
from lurelens.mail.text.novelty import Known


def choose_views(text: str, content: Content) -> Iterator[tuple[str, Content, list[str]]]:
    """Where each view is, its content and its disguises. `text` and `content` are the best guess's."""
    known = Known(text, content)
    seen = set()
    for variant in content.variants:
        if not (view := _view(variant, known, content)):
            continue
        own, disguises = view
        key = (*own.bodies, *{link.host for link in own.links})
        if key not in seen:
            seen.add(key)
            limits.enforce(len(seen), limits.VIEWS, "different ways to show the message")
            yield variant.where, own, disguises


def _view(variant: Variant, known: Known, main: Content) -> tuple[Content, list[str]] | None:
    own = variant.content
    exits = Content(links=own.links or find_links(variant.text), contacts=own.contacts, form_fields=own.form_fields)
    is_picture = variant.is_whole and own.images and not variant.text.strip()
    if not variant.is_html and exits.links and known.is_tracked and all(link.host for link in exits.links):
        main.twin_links += exits.links
        exits.links = []
    leads_elsewhere = known.lacks_exits(exits)
    if not (is_picture or leads_elsewhere or known.lacks_words(variant.text)):
        return None
    disguises: list[str] = []
    add_text(variant.text, own, disguises, list(own.links) if variant.is_html else None)
    if not leads_elsewhere:  # if it does, the old words are the lure for the new link
        own.bodies = [lines for body in own.bodies if (lines := known.new_lines(body))]
    if not own.links:  # the reader has the rest of the mail's
        own.links = main.links
    own.contacts = own.contacts or main.contacts
    own.attachments = main.attachments
    own.images = own.images if is_picture else 0
    own.hidden_characters = own.cut_words = 0
    return own, disguises
