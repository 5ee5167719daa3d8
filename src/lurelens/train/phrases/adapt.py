"""`lurelens adapt`: a small correction to a phrase model, from a few of the user's own mails. Needs no PyTorch.

The correction touches only phrases of those mails, and leans on the rare ones, so other mail is hardly moved. The
project's written mail anchors it: no anchor may be pushed toward the wrong label.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.errors import LurelensError
from lurelens.judge.combiner import load_combiner
from lurelens.model.folder import CARD_FILE, Folder, write_folder
from lurelens.model.phrases.features import BUCKETS, WORD_BUCKETS, extract, extract_mail
from lurelens.model.phrases.model import LENGTH_FLOOR, LURE, PASSAGE, RARITY, WHOLE, PhraseModel, load
from lurelens.signals.findings import find_all
from lurelens.train.phrases.data import lure_grades
from lurelens.train.written import written_examples

MARGIN = 4.0  # in log-odds: how far past its threshold each of the user's mails is moved
STIFFNESS = 0.1  # how much error is borne to keep the correction small
NEW_PHRASE_RARITY = 0.5  # for a phrase new to the model that the user's mails share
LURE_MARGIN = 1.0
PASSES = 8
FOLDS = 4


class Row(NamedTuple):
    """Asks that `values @ correction[buckets]` be at least `wanted`."""

    buckets: np.ndarray
    values: np.ndarray
    wanted: float


@dataclass(frozen=True)
class Change:
    """How many of some mails were flagged before and after."""

    mails: str
    count: int
    before: int
    after: int


class Adapter:
    def __init__(self, folder: Folder, seed: int = 0) -> None:
        if folder.settings.runtime != "phrases":
            raise LurelensError(
                f"adapt corrects the bundled model or another of the phrases method, not {folder.settings.method}: "
                "train that one again with your mail added"
            )
        self.folder = folder
        self.base = load(folder)
        self.combiner = load_combiner(folder)
        self.seed = seed
        written = written_examples()
        self.unfitted = written[::4]
        self.anchors = [
            (extract_mail(example.sentences).distinct(), is_harmful(example.label))
            for number, example in enumerate(written)
            if number % 4
        ]

    def adapt(self, examples: Sequence[Example]) -> PhraseModel:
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

        rows = [row(*features, harmful, 0.0) for features, harmful in self.anchors] + [
            row(*features, is_harmful(example.label), self._shortfall(model, example))
            for features, example in zip(found, examples, strict=True)
        ]
        correction = self._solve(rows) * rarity
        for column in (WHOLE, PASSAGE):
            weights[:, column] += correction / scales[column]
        model = self._with(weights)
        if lure_rows := [lure_row for example in examples if (lure_row := self._lure_row(model, example))]:
            weights[:, LURE] += self._solve(lure_rows) / scales[LURE]
        return self._with(weights)

    def _with(self, weights: np.ndarray) -> PhraseModel:
        table = weights.round().clip(-32767, 32767).astype(np.int16)
        return PhraseModel(self.base.parameters, table, self.base.category_weights)

    def _shortfall(self, model: PhraseModel, example: Example) -> float:
        """How far the text's score must move for the mail, findings included, to be well on its right side."""
        codes = [finding.code for finding in find_all(example.message)] if example.message else []
        logit = self.combiner.text_logit(max(model.scores(example.sentences)))
        logit += sum(self.combiner.findings.get(code, 0.0) for code in codes)
        harmful = is_harmful(example.label)
        threshold = min(self.combiner.thresholds["phishing" if harmful else "suspicious"], 0.9999)
        distance = (logit - math.log(threshold / (1 - threshold))) * (1 if harmful else -1)
        return (MARGIN - distance) / self.combiner.text

    def _lure_row(self, model: PhraseModel, example: Example) -> Row | None:
        """Asks that a marked sentence outrank the one that the model picks instead."""
        grades = lure_grades(example)
        if not any(grades.values()):
            return None
        sentences = list(grades)
        shares = model.judge([sentences])[0].weights + 1e-12
        marked, picked = int(np.argmax(list(grades.values()))), int(shares.argmax())
        if grades[sentences[picked]]:
            return None
        values = np.zeros(WORD_BUCKETS)
        for place, sign in ((marked, 1), (picked, -1)):
            words = extract([sentences[place]]).words
            np.add.at(values, words.ravel(), sign / np.cbrt(words.shape[1]))
        buckets = values.nonzero()[0]
        return Row(buckets, values[buckets], math.log(shares[picked] / shares[marked]) + LURE_MARGIN)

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

    def count_flagged(self, model: PhraseModel, examples: Sequence[Example]) -> int:
        judgements = model.judge([example.sentences for example in examples])
        return sum(
            self.combiner.decide(judgement.logit, find_all(example.message) if example.message else ())[0] != "benign"
            for judgement, example in zip(judgements, examples, strict=True)
        )

    def changes(self, examples: Sequence[Example], adapted: PhraseModel) -> list[Change]:
        """Before and after, each mail judged by a model that was not adapted to it."""
        folds = min(FOLDS, len(examples))
        held_out = [
            (self.adapt([e for number, e in enumerate(examples) if number % folds != fold]), examples[fold::folds])
            for fold in range(folds if folds > 1 else 0)
        ]
        changes = []
        for whose, trials in (("your", held_out), ("the built-in", [(adapted, self.unfitted)])):
            for harmful, kind in ((False, "honest mail"), (True, "phishing")):
                parts = [(model, [e for e in mails if is_harmful(e.label) == harmful]) for model, mails in trials]
                if count := sum(len(mails) for _, mails in parts):
                    before = sum(self.count_flagged(self.base, mails) for _, mails in parts)
                    after = sum(self.count_flagged(model, mails) for model, mails in parts)
                    changes.append(Change(f"{whose} {kind}", count, before, after))
        return changes


def adapt(examples: Sequence[Example], folder: Folder, out: Path, seed: int = 0) -> str:
    """Write the adapted model, and return a table of what changed."""
    adapter = Adapter(folder, seed)
    model = adapter.adapt(examples)
    rows: list[tuple[object, ...]] = [("Flagged, of mail not fitted", "mails", "before", "after")]
    rows += (tuple(asdict(change).values()) for change in adapter.changes(examples, model))
    table = "\n".join("{:<30}{:>8}{:>8}{:>8}".format(*row) for row in rows)
    settings = replace(folder.settings, name=out.resolve().name)
    base_card = folder.path / CARD_FILE
    card = (
        f"# {settings.name}\n\nThe model {folder.settings.name} {folder.settings.version}, adapted to "
        f"{len(examples)} mails. Its weights reflect hashed phrases of those mails: share it as you would share them."
        f"\n\n```\n{table}\n```\n\nThe card of the original follows.\n\n"
    ) + (base_card.read_text(encoding="utf-8") if base_card.exists() else "")
    write_folder(out, settings, model.files(), card)
    return table
