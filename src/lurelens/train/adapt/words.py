"""A small correction to the phrases' weights.

It touches only phrases of the user's mails, and leans on the rare ones, so other mail is hardly moved. The project's
written mail anchors it: no anchor may be pushed toward the wrong label.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.model.phrases.features import BUCKETS, extract_mail
from lurelens.model.phrases.model import LENGTH_FLOOR, LURE, PASSAGE, RARITY, WHOLE, PhraseModel
from lurelens.train.weighting import lure_grades
from lurelens.train.written import written_examples

STIFFNESS = 0.1  # how much error is borne to keep the correction small
NEW_PHRASE_RARITY = 0.5  # for a phrase new to the model that the user's mails share
LURE_MARGIN = 1.0
PASSES = 8


class Row(NamedTuple):
    """Asks that `values @ correction[buckets]` be at least `wanted`."""

    buckets: np.ndarray
    values: np.ndarray
    wanted: float


class WordCorrector:
    def __init__(self, base: PhraseModel, seed: int) -> None:
        self.base = base
        self.seed = seed

    @cached_property
    def _anchors(self) -> list[tuple[tuple[np.ndarray, np.ndarray], bool]]:
        return [
            (extract_mail(example.sentences).distinct(), is_harmful(example.label)) for example in written_examples()
        ]

    def move_scores(
        self, examples: Sequence[Example], shortfall: Callable[[PhraseModel, Example], float]
    ) -> PhraseModel:
        """`shortfall` says how far a mail's score under a model is from its right side."""
        if not examples:
            return self.base
        scales = self.base.parameters.scales
        found = [extract_mail(example.sentences).distinct() for example in examples]
        mails_with = np.bincount(np.concatenate([buckets for buckets, _ in found]), minlength=BUCKETS)
        weights = self.base.weights.astype(np.float32)
        is_new = (weights[:, RARITY] == 0) & (mails_with >= min(2, len(examples)))
        weights[is_new, RARITY] = NEW_PHRASE_RARITY**2 / scales[RARITY]
        model = self._with(weights)
        mass = model.weights[:, RARITY] * scales[RARITY]
        rarity = np.sqrt(mass)

        def row(buckets: np.ndarray, values: np.ndarray, harmful: bool, wanted: float) -> Row:
            unit = values * rarity[buckets] / math.sqrt(values**2 @ mass[buckets] + LENGTH_FLOOR)
            is_touched = mails_with[buckets] > 0
            return Row(buckets[is_touched], unit[is_touched] * (1 if harmful else -1), wanted)

        rows = [row(*features, harmful, 0.0) for features, harmful in self._anchors] + [
            row(*features, is_harmful(example.label), shortfall(model, example))
            for features, example in zip(found, examples, strict=True)
        ]
        correction = self._solve(rows) * rarity
        for column in (WHOLE, PASSAGE):
            weights[:, column] += correction / scales[column]
        return self._with(weights)

    def move_lures(
        self, model: PhraseModel, examples: Sequence[Example], rank: Callable[[Example], np.ndarray], leverage: float
    ) -> PhraseModel:
        """`rank` gives the shares of a mail's sentences, of whose logarithms the phrases decide `leverage`."""
        rows = [row for example in examples if (row := _lure_row(model, example, rank, leverage))]
        if not rows:
            return model
        weights = model.weights.astype(np.float32)
        weights[:, LURE] += self._solve(rows) / model.parameters.scales[LURE]
        return self._with(weights)

    def _with(self, weights: np.ndarray) -> PhraseModel:
        table = weights.round().clip(-32767, 32767).astype(np.int16)
        return PhraseModel(self.base.parameters, table, self.base.category_weights)

    def _solve(self, rows: Sequence[Row]) -> np.ndarray:
        """The smallest correction that nearly meets every row: dual coordinate descent on a squared hinge."""
        correction = np.zeros(BUCKETS)
        pushes = np.zeros(len(rows))
        generator = np.random.default_rng(self.seed)
        for _ in range(PASSES):
            for number in generator.permutation(len(rows)).tolist():
                buckets, values, wanted = rows[number]
                gap = wanted - values @ correction[buckets] - STIFFNESS * pushes[number]
                if step := max(gap / (values @ values + STIFFNESS), -pushes[number]):
                    pushes[number] += step
                    correction[buckets] += step * values
        return correction


def _lure_row(
    model: PhraseModel, example: Example, rank: Callable[[Example], np.ndarray], leverage: float
) -> Row | None:
    """Asks that a marked sentence outrank the one that the model picks instead."""
    grades = lure_grades(example)
    if not any(grades.values()):
        return None
    shares = rank(example) + 1e-12
    marked, picked = example.sentences.index(max(grades, key=grades.__getitem__)), int(shares.argmax())
    if grades[example.sentences[picked]]:
        return None
    values = np.zeros(BUCKETS)
    for place, sign in ((marked, 1), (picked, -1)):
        found, value = model.lure_values(example.sentences[place])
        np.add.at(values, found, sign * value)
    buckets = values.nonzero()[0]
    return Row(buckets, values[buckets], (math.log(shares[picked] / shares[marked]) + LURE_MARGIN) / leverage)
