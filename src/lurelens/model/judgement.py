"""What every kind of text model answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True, slots=True)
class Judgement:
    logit: float  # log-odds that the mail is harmful, or a margin that the combiner scales to them
    weights: np.ndarray  # one per sentence, 0 to 1; higher is better evidence
    category: str | None = None
    is_familiar: bool = True  # the model knows most of the words
    focus: range | None = None  # the places of the passage that gave the score, unless the whole mail did


class TextModel(Protocol):
    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        """Judge each mail, given as its sentences (at least one). A result does not depend on the rest of the batch."""
        ...
