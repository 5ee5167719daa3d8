"""Labelled mail, read through the same parser as scanning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lurelens.data.labelled import read_labelled
from lurelens.data.labels import is_harmful
from lurelens.errors import LurelensError, UnreadableError
from lurelens.mail.message import Message
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.paths import AnyPath
from lurelens.progress import track, warn

FORWARDING_NOTE = 500  # characters; around an attached mail, so short a text is not what the label is about


@dataclass(slots=True)
class Example:
    sentences: list[str]
    label: str
    columns: dict[str, Any] = field(default_factory=dict)
    message: Message | None = None
    source: str = ""  # as in a report
    is_validation: bool = False  # like the mail that the model is to judge


def read_examples(paths: Iterable[AnyPath], where: Iterable[str] = ()) -> list[Example]:
    """The labelled mail that has text. `where` keeps table rows by COLUMN=VALUE or COLUMN!=VALUE."""
    examples = []
    skipped = []
    for label, item in track(read_labelled(paths, where), "Reading"):
        try:
            message = parse_message(item.raw)
            while message.content.attached and len(message.text) < FORWARDING_NOTE:
                message = message.content.attached[0]
            if not message.plain_sentences:
                raise UnreadableError("no text")
            examples.append(Example(message.plain_sentences, label, item.columns, message, item.source))
        except UnreadableError as error:
            skipped.append(f"{item.source}: {error}")
    if skipped:
        warn(f"left out {len(skipped)} unreadable messages, such as {skipped[0]}")
    if not examples:
        raise LurelensError("the data holds no labelled mail with text")
    return examples


def check_both_classes(examples: Sequence[Example]) -> None:
    if len({is_harmful(example.label) for example in examples}) < 2:
        raise LurelensError("training needs both phishing and benign mail; `lurelens adapt` learns from one label")
