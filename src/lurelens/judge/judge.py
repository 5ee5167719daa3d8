"""The judge: a model's reading of the words, the findings and the profile, made into one ruling on a message."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lurelens.errors import LurelensError
from lurelens.judge.combiner import Combiner, load_combiner, sigmoid
from lurelens.judge.learned import load_learned
from lurelens.judge.lure import rank_lures
from lurelens.judge.verdict import SEVERITY, Decision
from lurelens.mail.message import Message
from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.reader.model import Reading, load_reader
from lurelens.signals.asks import SharpAsk, could_be_asked
from lurelens.signals.codes import Finding
from lurelens.signals.content import is_bare_greeting
from lurelens.signals.findings import NO_PROFILE, Facts, examine
from lurelens.signals.profile import Profile
from lurelens.signals.wording import Wording

FALSE_BANNER_WORDS, FALSE_BANNER_GAIN = 1.0, 2.5
WORST_WORDS = 100.0  # log-odds, beyond any model's limit on words

# The kind of attack that a finding shows, whatever the words look like.
_CATEGORIES = {
    "ask_callback": "callback",
    "ask_command": "malware",
    "ask_bank_change": "impersonation",
    "ask_gift_cards": "impersonation",
    "colleague_impersonated": "impersonation",
    "password_form": "credential",
    "risky_attachment": "malware",
}


class Ruling(NamedTuple):
    facts: Facts
    findings: tuple[Finding, ...]
    decision: Decision
    words: float | None = None  # their log-odds; this and the rest are None for a mail with no words
    lures: np.ndarray | None = None  # each sentence's weight
    ask: tuple[str, int] | None = None  # its kind and its sentence
    category: str | None = None
    was_read_twice: bool = False


class Judge:
    def __init__(self, folder: Folder, profile: Profile = NO_PROFILE) -> None:
        self.folder = folder
        self.profile = profile
        self.text_model = folder.load_text_model()
        self.combiner = _with_thresholds(load_combiner(folder), profile.thresholds)
        self.learned = load_learned(folder)
        self.reader = load_reader(folder) if self.combiner.second else None

    def examine(self, message: Message, wordings: Sequence[Wording] = ()) -> list[Facts]:
        """The facts of the message as best guessed, then of each other view of it."""
        wording, *of_views = wordings or wordings_of(message)
        shown = examine(message, self.profile, wording=wording)
        others = [
            examine(_beside(view, message), self.profile, authentication=shown.authentication, wording=of_view)
            for view, of_view in zip(message.views, of_views, strict=True)
        ]
        if shown.has_banner:
            whole = replace(message, where="what looks like a gateway's banner")
            others.append(shown._replace(message=whole, asks=[], wording=wording, has_banner_in=True))
        return [shown, *others]

    def rule(self, mails: Sequence[Sequence[Facts]]) -> list[Ruling]:
        """For the facts of each mail, the ruling on its worst view."""
        texts = [facts.message.plain_sentences for views in mails for facts in views]
        judgements = iter(self.text_model.judge(list(filter(None, texts))))
        return [self._worst_view(views, judgements) for views in mails]

    def score_words(self, mails: Sequence[Sequence[str]]) -> list[float]:
        """From 0 to 1, for sentences alone."""
        scores = []
        for sentences, judgement in zip(mails, self.text_model.judge(mails), strict=True):
            reading = self.reader.read(sentences, judgement.focus) if self.reader else None
            scores.append(sigmoid(self.combiner.words(judgement.logit, reading.logit if reading else None)))
        return scores

    def _worst_view(self, views: Sequence[Facts], judgements: Iterator[Judgement]) -> Ruling:
        judged = [(facts, next(judgements) if facts.message.plain_sentences else None) for facts in views]
        worst = self._rule(*judged[0])
        for facts, judgement in judged[1:]:
            if worst.decision.verdict == "phishing" and not facts.has_banner_in:
                continue
            ruling = self._rule(facts, judgement)
            gain = SEVERITY[ruling.decision.verdict] - SEVERITY[worst.decision.verdict]
            if (gain >= 0 and _is_false_banner(ruling, worst)) if facts.has_banner_in else gain > 0:
                where = Finding("other_view", f"the text that was judged is in {facts.message.where}")
                worst = ruling._replace(findings=(where, *ruling.findings))
        return worst

    def _rule(self, facts: Facts, judgement: Judgement | None) -> Ruling:
        weights = self.learned.apply(facts, self.combiner.weigh(facts.findings))
        if judgement is None:
            return Ruling(facts, tuple(weights), self.combiner.decide(None, weights, facts.is_text_only))
        words = self.combiner.words(judgement.logit)
        reading = None
        if self.reader and self._needs_second_reading(facts, judgement, weights):
            reading = self.reader.read(facts.message.plain_sentences, judgement.focus)
            words = self.combiner.words(judgement.logit, reading.logit)
            if words > 0 and (sharp_ask := _newly_found_ask(facts, reading)):
                facts = examine(facts.as_received, self.profile, sharp_ask, facts.authentication)
                weights = self.learned.apply(facts, self.combiner.weigh(facts.findings))
        if is_bare_greeting(facts.message, facts.exits):  # frauds open with one, so every model has learnt to fear it
            words = min(words, self.combiner.even_words)
        # The papers' methods are shown as they are: their sentence and class are what is being studied.
        lures, category = judgement.weights, judgement.category
        if self.folder.settings.runtime == "phrases":
            lures = rank_lures(facts, lures, reading.lures if reading else {})
            category = _shown_category(weights) or _read_category(judgement, reading)
        read_ask = (reading.ask, int(lures.argmax())) if reading and reading.ask else None
        return Ruling(
            facts=facts,
            findings=tuple(weights),
            decision=self.combiner.decide(words, weights, facts.is_text_only),
            words=words,
            lures=lures,
            ask=facts.asks[0] if facts.asks else read_ask,
            category=category,
            was_read_twice=reading is not None,
        )

    def _needs_second_reading(self, facts: Facts, judgement: Judgement, weights: dict[Finding, float]) -> bool:
        """Where the first pass is unsure, has only text or does not know the language; and to find the lure."""
        combiner = self.combiner
        if combiner.second is None:
            return False
        score = sigmoid(combiner.logit(combiner.words(judgement.logit), weights))
        is_unsure = score >= min(combiner.second.from_score, combiner.thresholds["suspicious"])
        return facts.is_text_only or (
            (is_unsure or not judgement.is_familiar) and self._words_could_flag(facts, weights)
        )

    def _words_could_flag(self, facts: Facts, weights: dict[Finding, float]) -> bool:
        """Enough credit outweighs the worst of words, unless they make a sharp ask, which voids it."""
        at_worst = self.combiner.decide(WORST_WORDS, weights)
        return at_worst.verdict != "benign" or bool(could_be_asked(facts.wording, facts.exits))


def wordings_of(message: Message) -> list[Wording]:
    return [Wording(view.plain_sentences) for view in (message, *message.views)]


def _newly_found_ask(facts: Facts, reading: Reading) -> SharpAsk | None:
    """A sharp ask that the word lists missed."""
    if facts.asks or facts.has_banner_in or reading.ask not in could_be_asked(facts.wording, facts.exits):
        return None
    return SharpAsk(reading.ask, max(reading.lures, key=reading.lures.__getitem__))


def _shown_category(findings: Iterable[Finding]) -> str | None:
    codes = {finding.code for finding in findings}
    return next((category for code, category in _CATEGORIES.items() if code in codes), None)


def _read_category(judgement: Judgement, reading: Reading | None) -> str | None:
    """In a language that they know, the phrases are right more often than the reader, who takes spam for a prize."""
    if reading is None or (judgement.category and judgement.is_familiar):
        return judgement.category
    return reading.category


def _is_false_banner(with_it: Ruling, without: Ruling) -> bool:
    """A true banner moves the words' log-odds a little, and a lure dressed as one far."""
    words = with_it.words or 0.0
    return words >= FALSE_BANNER_WORDS and (without.words is None or words - without.words >= FALSE_BANNER_GAIN)


def _beside(view: Message, shown: Message) -> Message:
    """A client that shows the view may show the mail's other links too, and has its attachments."""
    content = view.content
    links = [*content.links, *shown.content.links]
    return replace(view, content=replace(content, links=links, attachments=shown.content.attachments))


def _with_thresholds(combiner: Combiner, given: dict[str, float]) -> Combiner:
    if not given:
        return combiner
    thresholds = combiner.thresholds | given
    if thresholds["suspicious"] > thresholds["phishing"]:
        raise LurelensError(f"the profile puts the threshold suspicious above phishing: {thresholds}")
    text_only = given.get(
        "phishing", max(thresholds.get("text_only", thresholds["phishing"]), thresholds["suspicious"])
    )
    return replace(combiner, thresholds=thresholds | {"text_only": text_only})
