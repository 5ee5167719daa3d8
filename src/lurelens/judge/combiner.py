"""From the text's log-odds and the findings to one score: a weighted sum that anyone can read in `model.json`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from lurelens.judge.verdict import Verdict
from lurelens.model.folder import SETTINGS_FILE, Folder, damaged
from lurelens.signals.codes import CODES, Finding


@dataclass(frozen=True)
class Combiner:
    thresholds: dict[str, float]
    text: float = 1.0  # the weight of the text's log-odds
    bias: float = 0.0
    findings: dict[str, float] = field(default_factory=dict)  # negative weights speak for the mail

    def __post_init__(self) -> None:
        for code in self.findings:
            if code not in CODES:
                raise ValueError(f"{code!r} is not the code of a finding")
        for name, weight in {"text": self.text, "bias": self.bias, **self.findings}.items():
            if type(weight) not in (int, float):
                raise ValueError(f"the weight of {name} is {weight!r}, which is not a number")

    def text_logit(self, text_score: float) -> float:
        return self.bias + self.text * text_score

    def decide(
        self, text_score: float, findings: Iterable[Finding], is_text_only: bool = False
    ) -> tuple[Verdict, float]:
        codes = [finding.code for finding in findings]
        weights = [self.findings.get(code, 0.0) for code in codes]
        logit = self.text_logit(text_score)
        score = sigmoid(logit + sum(weights))
        # A From line can be forged, so it softens strong evidence but never clears it; nor is silence innocence.
        is_strong = sigmoid(logit + sum(weight for weight in weights if weight > 0)) >= self.thresholds["phishing"]
        # No finding can add to a bare text, so it has a threshold of its own.
        if score >= self.thresholds["text_only" if is_text_only and "text_only" in self.thresholds else "phishing"]:
            return "phishing", score
        if score >= self.thresholds["suspicious"] or is_strong or "no_readable_body" in codes:
            return "suspicious", max(score, self.thresholds["suspicious"])
        return "benign", score


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def load_combiner(folder: Folder) -> Combiner:
    try:
        return Combiner(folder.settings.thresholds, **folder.settings.combiner)
    except (AttributeError, TypeError, ValueError) as error:
        raise damaged(folder.path, f"{SETTINGS_FILE}: {error}") from error
