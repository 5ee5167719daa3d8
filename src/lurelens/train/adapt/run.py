"""From the user's mail to an adapted folder, and an account of what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.judge.judge import Judge
from lurelens.model.folder import CARD_FILE, Folder, write_folder
from lurelens.model.phrases.model import PhraseModel
from lurelens.safe_text import printable
from lurelens.train.adapt.adapter import Adapter, rule
from lurelens.train.written import written_examples

FOLDS = 4
_STRANGER = "notice-mailer.example"


class Change(NamedTuple):
    """How many of some mails were flagged before and after."""

    mails: str
    total: int
    before: int
    after: int


def adapt(examples: Sequence[Example], folder: Folder, out: Path, seed: int = 0) -> str:
    """Write the adapted model, and return what changed."""
    adapter = Adapter(folder, seed)
    judge = adapter.adapt(examples)
    rows = [("Flagged, of mail not fitted", "mails", "before", "after"), *changes(adapter, examples, judge)]
    table = "\n".join("{:<44}{:>8}{:>8}{:>8}".format(*row) for row in rows)
    options = folder.settings.options | {"learned": asdict(judge.learned)}
    settings = judge.combiner.stored_in(replace(folder.settings, name=out.resolve().name, options=options))
    base_card = folder.path / CARD_FILE
    card = (
        f"# {settings.name}\n\nThe model {folder.model_name}, adapted to {len(examples)} mails. `model.json` names "
        "their senders and where they led, and the weights reflect hashed phrases of theirs: share it as you would "
        "share them."
        f"\n\n```\n{table}\n```\n\nThe card of the original follows.\n\n"
    ) + (base_card.read_text(encoding="utf-8") if base_card.exists() else "")
    assert isinstance(judge.text_model, PhraseModel)
    write_folder(
        out, settings, {name: folder.read(name) for name in folder.settings.files} | judge.text_model.files(), card
    )
    wrong = list(still_wrong(judge, examples))
    ending = (
        f"{len(wrong):,} of your mails are still judged wrongly:"
        if wrong
        else "Each of your mails is now judged rightly."
    )
    return "\n".join((table, "", ending, *wrong))


def changes(adapter: Adapter, examples: Sequence[Example], adapted: Judge) -> Iterator[Change]:
    """Before and after, each mail judged by a model that was not fitted to it."""
    folds = min(FOLDS, len(examples))
    yours = [
        (
            adapter.adapt([other for number, other in enumerate(examples) if number % folds != fold]),
            examples[fold::folds],
        )
        for fold in range(folds if folds > 1 else 0)
    ]
    copies = [copied_by_a_stranger(example) for example in examples if adapter.has_sender(example)]
    built_in = [(adapted, written_examples(kept_back=True))]
    for name, trials, harmful in (
        ("your honest mail", yours, False),
        ("your phishing", yours, True),
        ("strangers' copies of your honest mail", [(adapted, copies)], False),
        ("built-in honest mail", built_in, False),
        ("built-in phishing", built_in, True),
    ):
        judged = [(judge, mail) for judge, mails in trials for mail in mails if is_harmful(mail.label) == harmful]
        if judged:
            before = sum(is_flagged(adapter.base, mail) for _, mail in judged)
            yield Change(name, len(judged), before, sum(is_flagged(judge, mail) for judge, mail in judged))


def still_wrong(judge: Judge, examples: Sequence[Example]) -> Iterator[str]:
    for example in examples:
        verdict, _, reasons = rule(judge, example).decision
        harmful = is_harmful(example.label)
        if (verdict != "benign") != harmful:
            against = [reason for reason in reasons if reason.rule or (reason.weight > 0) != harmful]
            cause = (
                max(against, key=lambda reason: bool(reason.rule)).detail
                if against
                else "nothing speaks for your label"
            )
            yield printable(f"  {example.source} is {verdict}: {cause}")


def is_flagged(judge: Judge, example: Example) -> bool:
    return rule(judge, example).decision.verdict != "benign"


def copied_by_a_stranger(example: Example) -> Example:
    """The same name and words, from another site and with links to a third."""
    message = example.message
    assert message
    name = message.sender.partition("<")[0].replace('"', "")
    headers = {"from": [f'"{name}" <notice@{_STRANGER}>'], "content-type": ["text/html"]}
    links = [link._replace(url=f"https://my-{_STRANGER}/", host=f"my-{_STRANGER}") for link in message.content.links]
    return replace(
        example, message=replace(message, headers=headers, content=replace(message.content, links=links), views=[])
    )
