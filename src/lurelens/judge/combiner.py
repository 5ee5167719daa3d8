"""From the words' log-odds and the findings to a verdict: a weighted sum that anyone can read in `model.json`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from lurelens.judge.verdict import Decision, Reason, Verdict
from lurelens.model.folder import SETTINGS_FILE, Folder, Settings, damaged
from lurelens.signals.codes import CODES, Finding, Rule

WORDS = "words"  # the code of the reason that is no finding


@dataclass(frozen=True)
class SecondReading:
    """The words' log-odds, for mail that the second reader has read."""

    text: float
    reader: float
    bias: float
    from_score: float  # the first pass's score, from which it reads


@dataclass(frozen=True)
class Combiner:
    thresholds: dict[str, float]
    text: float = 1.0  # the weight of the text model's score
    bias: float = 0.0
    findings: dict[str, float] = field(default_factory=dict)  # negative weights speak for the mail
    second: SecondReading | None = None
    words_limit: float | None = None  # the most that words count either way, beside a sender or links
    base: float = 0.0  # where a mail starts that has a sender or links to check
    base_text_only: float = 0.0

    def __post_init__(self) -> None:
        for code in self.findings:
            if code not in CODES:
                raise ValueError(f"{code!r} is not the code of a finding")
        numbers = {name: getattr(self, name) for name in ("text", "bias", "base", "base_text_only")}
        numbers |= {
            "words_limit": self.words_limit or 0,
            **self.findings,
            **(asdict(self.second) if self.second else {}),
        }
        for name, weight in numbers.items():
            if type(weight) not in (int, float):
                raise ValueError(f"the weight of {name} is {weight!r}, which is not a number")

    def words(self, text_score: float, reader_score: float | None = None) -> float:
        """The log-odds that the words alone give."""
        if self.second and reader_score is not None:
            return self.second.bias + self.second.text * text_score + self.second.reader * reader_score
        return self.bias + self.text * text_score

    @property
    def even_words(self) -> float:
        """The log-odds of words that by themselves flag no mail."""
        return -max(self.base, self.base_text_only, 0.0)

    def _limited(self, words: float, is_text_only: bool) -> float:
        limit = math.inf if is_text_only or self.words_limit is None else self.words_limit
        return min(max(words, -limit), limit)

    def weigh(self, findings: Sequence[Finding]) -> dict[Finding, float]:
        """A finding that is newer than the model has no weight, which keeps a stored model's verdicts."""
        return {finding: self.findings.get(finding.code, 0.0) for finding in findings}

    def logit(self, words: float, weights: Mapping[Finding, float], is_text_only: bool = False) -> float:
        base = self.base_text_only if is_text_only else self.base
        return base + self._limited(words, is_text_only) + sum(weights.values())

    def decide(self, words: float | None, weights: Mapping[Finding, float], is_text_only: bool = False) -> Decision:
        """`words` is None for a mail that has none."""
        score = sigmoid(self.logit(words or 0.0, weights, is_text_only))
        phishing = self.thresholds.get("text_only" if is_text_only else "phishing", self.thresholds["phishing"])
        suspicious = self.thresholds["suspicious"]
        verdict: Verdict = "phishing" if score >= phishing else "suspicious" if score >= suspicious else "benign"
        codes = [finding.code for finding in weights]
        floor = next((code for code in codes if CODES[code].rule is Rule.FLOOR), None)
        rules = {}
        if "blocked" in codes and verdict != "phishing":
            verdict, score, rules = "phishing", phishing, {"blocked": "always phishing"}
        elif floor and verdict == "benign":
            verdict, score, rules = "suspicious", suspicious, {floor: "at least suspicious"}
        elif verdict == "benign" and (credit := self._overreaching_credit(words or 0.0, weights, phishing)):
            verdict, score, rules = "suspicious", suspicious, {credit: "under this model it cannot clear a mail"}
        elif "allowed" in codes and not floor and verdict != "benign":
            verdict, score, rules = "benign", suspicious / 2, {"allowed": "always benign"}
        counted = None if words is None else self._limited(words, is_text_only)
        return Decision(verdict, score, _reasons(counted, weights, rules))

    def _overreaching_credit(self, words: float, weights: Mapping[Finding, float], phishing: float) -> str | None:
        """With no limit on words, as in format 1, credit was fitted to soften `phishing` and never to clear it."""
        against = {finding: weight for finding, weight in weights.items() if weight > 0}
        if self.words_limit is not None or sigmoid(self.logit(words, against)) < phishing:
            return None
        codes = [finding.code for finding in weights]
        if "allowed" in codes or "sender_learned" in codes:
            return None
        return next((finding.code for finding, weight in weights.items() if weight < 0), None)

    def stored_in(self, settings: Settings) -> Settings:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        return replace(settings, thresholds=fields.pop("thresholds"), combiner=fields)


def _reasons(words: float | None, weights: Mapping[Finding, float], rules: dict[str, str]) -> tuple[Reason, ...]:
    weighed = [
        (finding.code, finding.detail, weight) for finding, weight in weights.items() if weight or finding.code in rules
    ]
    if words is not None:
        weighed.append((WORDS, _describe_words(words), words))
    total = sum(abs(weight) for _, _, weight in weighed) or 1.0
    return tuple(
        Reason(code, detail, round(weight, 3), round(abs(weight) / total, 3), rules.get(code))
        for code, detail, weight in sorted(weighed, key=lambda reason: -abs(reason[2]))
    )


def _describe_words(logit: float) -> str:
    if abs(logit) < 1:
        return "its words could be those of honest mail or of phishing"
    return "its words are like those of phishing" if logit > 0 else "its words are like those of honest mail"


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def load_combiner(folder: Folder) -> Combiner:
    try:
        fields: dict[str, Any] = dict(folder.settings.combiner)
        if folder.settings.format == 1 and "sender_agrees" in fields.get("findings", ()):  # it then covered both
            fields["findings"] = {"sender_consistent": fields["findings"]["sender_agrees"], **fields["findings"]}
        second = SecondReading(**fields.pop("second")) if "second" in fields else None
        return Combiner(folder.settings.thresholds, second=second, **fields)
    except (AttributeError, TypeError, ValueError) as error:
        raise damaged(folder.path, f"{SETTINGS_FILE}: {error}") from error
