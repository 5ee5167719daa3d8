"""Which mails to learn from, and which of their classes are harmful."""

import random
from collections import defaultdict
from collections.abc import Sequence

from lurelens.data.examples import Example
from lurelens.data.labels import HARMFUL, HARMLESS
from lurelens.errors import LurelensError
from lurelens.progress import warn


def draw_examples(examples: Sequence[Example], shots: int | None, seed: int) -> list[Example]:
    """`shots` mails of each class, those with a rationale first. A larger draw contains a smaller one of its seed."""
    by_class = defaultdict(list)
    for example in examples:
        by_class[example.label].append(example)
    drawn = []
    for label, members in sorted(by_class.items()):
        if shots and len(members) < shots:
            warn(f"class {label!r} has only {len(members)} mails, not {shots}: using them all")
        random.Random(f"{seed} {label}").shuffle(members)
        members.sort(key=lambda member: not member.columns.get("rationale"))
        drawn += members[:shots]
    return drawn


def draw_unlabelled(examples: Sequence[Example], excluded: Sequence[Example], most: int, seed: int) -> list[list[str]]:
    """The text of other mails, each once. Neither their labels nor their order plays a part."""
    texts = sorted({tuple(mail.sentences) for mail in examples} - {tuple(mail.sentences) for mail in excluded})
    return list(map(list, random.Random(seed).sample(texts, min(most, len(texts)))))


def check_validation(validation: Sequence[Example], drawn: Sequence[Example]) -> list[Example]:
    """The validation mail that is not also trained on."""
    if unknown := {mail.label for mail in validation} - {mail.label for mail in drawn}:
        raise LurelensError(f"the validation mail has classes that the training mail lacks: {sorted(unknown)}")
    trained_on = {tuple(mail.sentences) for mail in drawn}
    held_out = [mail for mail in validation if tuple(mail.sentences) not in trained_on]
    if len(held_out) < len(validation):
        warn(f"left out {len(validation) - len(held_out)} validation mails that are also trained on")
    return held_out


def choose_harmful(classes: Sequence[str], named: Sequence[str]) -> list[str]:
    listing = ", ".join(map(repr, classes))
    if len(classes) < 2:
        raise LurelensError(f"training needs two or more classes, and the data has only {listing}")
    spelling = {name.casefold(): name for name in classes}
    if not named:
        # Beside phishing, spam may or may not count as harm: only two classes are ever obvious.
        if len(classes) == 2 and spelling.keys() & HARMLESS:
            named = list(spelling.keys() & HARMFUL)
        if not named:
            raise LurelensError(f"say which classes are harmful, with --harmful once for each. The classes: {listing}")
    harmful = set()
    for name in named:
        if name.casefold() not in spelling:
            raise LurelensError(f"--harmful {name!r} is not one of the classes: {listing}")
        harmful.add(name if name in classes else spelling[name.casefold()])
    if len(harmful) == len(classes):
        raise LurelensError("--harmful names every class: at least one must be harmless")
    return sorted(harmful)
