"""A judge that has learnt from the user's mail.

Honest mail teaches who sent it and where it leads, and not its words: its copy has those too. Words are corrected
only by phishing, and by honest mail that has no sender.
"""

import copy
import math
from collections.abc import Sequence

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.errors import LurelensError
from lurelens.judge.judge import Judge, Ruling
from lurelens.judge.learned import EXCUSABLE, HonestSender, Learned, places_of, sender_key
from lurelens.judge.lure import PHRASES_SHARE
from lurelens.model.folder import Folder
from lurelens.model.phrases.model import PhraseModel
from lurelens.signals.findings import Facts
from lurelens.signals.sender import read_sender
from lurelens.train.adapt.remembering import RememberingJudge
from lurelens.train.adapt.words import WordCorrector

MARGIN = 3.0  # in log-odds: how far past its threshold each of the user's mails is moved
LEAST_CREDIT = 4.0  # of a learned sender, whose next mail may have more alarming words


class Adapter:
    def __init__(self, folder: Folder, seed: int = 0) -> None:
        if folder.settings.runtime != "phrases":
            raise LurelensError(
                f"adapt corrects the bundled model or another of the phrases method, not {folder.settings.method}: "
                "train that one again with your mail added"
            )
        self.base = RememberingJudge(folder)
        assert isinstance(self.base.text_model, PhraseModel)
        self._corrector = WordCorrector(self.base.text_model, seed)

    def adapt(self, examples: Sequence[Example]) -> Judge:
        for_words = [
            example
            for example in examples
            if (is_harmful(example.label) or not self.has_sender(example))
            and self._shortfall(self._corrector.base, example) > 0
        ]
        model = self._corrector.move_scores(for_words, self._shortfall)
        judge = self._judging_by(model)

        def rank(example: Example) -> np.ndarray:
            ruling = rule(judge, example)
            is_whole = ruling.lures is not None and ruling.facts.message.plain_sentences == example.sentences
            return ruling.lures if is_whole else model.judge([example.sentences])[0].weights  # type: ignore[return-value]

        judge.text_model = self._corrector.move_lures(model, examples, rank, PHRASES_SHARE if judge.reader else 1.0)
        judge.learned = _learn_senders(judge, examples)
        return judge

    def has_sender(self, example: Example) -> bool:
        assert example.message
        return bool(sender_key(self.base.examine(example.message)[0]))

    def _judging_by(self, model: PhraseModel) -> Judge:
        judge = copy.copy(self.base)
        judge.text_model = model
        return judge

    def _shortfall(self, model: PhraseModel, example: Example) -> float:
        """How far the phrases' score must move for the mail, findings included, to be well on its right side."""
        combiner, harmful = self.base.combiner, is_harmful(example.label)
        distance = _logit(rule(self._judging_by(model), example).decision.score) - _logit(
            combiner.thresholds["phishing" if harmful else "suspicious"]
        )
        slope = combiner.second.text if combiner.second else combiner.text
        return (MARGIN - (distance if harmful else -distance)) / slope


def rule(judge: Judge, example: Example) -> Ruling:
    (ruling,) = rule_each(judge, [example])
    return ruling


def rule_each(judge: Judge, examples: Sequence[Example]) -> list[Ruling]:
    return judge.rule([judge.examine(example.message) for example in examples if example.message])


def _learn_senders(judge: Judge, examples: Sequence[Example]) -> Learned:
    honest, reported = dict(judge.learned.honest), set(judge.learned.reported)
    cleared: set[str] = set()
    threshold = _logit(judge.combiner.thresholds["suspicious"])
    for example, ruling in zip(examples, rule_each(judge, examples), strict=True):
        facts, key = ruling.facts, sender_key(ruling.facts)
        if is_harmful(example.label):
            reported |= places_of(facts) | ({key} if _is_the_attackers(facts) else set())
            continue
        cleared |= {key, *places_of(facts)}
        if key:
            weights = judge.combiner.weigh([finding for finding in facts.findings if finding.code not in EXCUSABLE])
            excess = judge.combiner.logit(ruling.words or 0.0, weights) - threshold
            known = honest.get(key, HonestSender(-LEAST_CREDIT, [], []))
            honest[key] = HonestSender(
                weight=round(min(known.weight, -excess - MARGIN), 2),
                places=sorted(places_of(facts).union(known.places)),
                excused=sorted(EXCUSABLE.intersection(finding.code for finding in facts.findings).union(known.excused)),
            )
    return Learned(honest, sorted(reported - cleared - honest.keys() - {""}))


def _is_the_attackers(facts: Facts) -> bool:
    """Whether the From address can be held against later mail. One that may be forged is some honest party's."""
    sender, recipient = facts.sender, read_sender(facts.message, "to")
    if not sender or sender.has_standing or facts.authentication.has_failed:
        return False
    if recipient and recipient.site.name == sender.site.name and not sender.is_free_mail:
        return False
    leads_home = any(standing == "own" for _, _, standing in facts.links)
    return leads_home or any(
        exit.kind == "reply" and exit.target == sender.address for exit in facts.exits if not facts.links
    )


def _logit(score: float) -> float:
    score = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(score / (1 - score))
