"""The phrase model, which the bundled model uses: linear scores over hashed phrases.

One set of weights judges the whole mail, a second its worst passage (so that filler cannot drown a lure), a third
selects the lure sentence, and a small table names the category.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.phrases.features import Features, extract
from lurelens.model.phrases.shapes import SHAPES, lure_damping, sentence_shapes

WEIGHTS_FILE = "weights.npy"  # int16 [buckets, 4], columns as below
CATEGORIES_FILE = "categories.npy"  # int16 [fewer buckets, categories]
WHOLE, RARITY, PASSAGE, LURE = range(4)

PASSAGE_SENTENCES = np.array([[2], [4], [8], [16], [32]])
# Text that a passage leaves out counts for nothing only when there is this much of it; a footer is not filler.
PAGE_WORDS = 400
SHORT_CUT_PENALTY = 1.0
LENGTH_FLOOR = 2.0  # added to a squared length, so that a few rare words are not blown up to a verdict
BRIEF_LENGTH = 10.0  # the squared length of about five words
EVERYDAY_RARITY = 0.07  # that of a word in about one mail in a hundred
FAMILIAR_SAMPLE, FAMILIAR_SHARE = 200, 0.27
SURE_CATEGORY = 0.6
CLEARLY_HONEST = -1.0  # below this score no category is worked out


@dataclass(frozen=True)
class Parameters:
    """The part of the model that is in `model.json`."""

    scales: list[float]  # of the weights' columns
    whole_bias: float
    stretch_bias: float  # of the passage score; the name is that of stored folders
    lure_shape: list[float]  # the weights of `sentence_shapes`
    lure_drive: float  # how much a sentence's own push toward phishing adds to its rank
    categories: list[str]
    category_scale: float
    category_bias: list[float]
    brevity: float  # a few words seldom prove anything: this is taken off their score, fading with length
    lure_reads_runs: bool = False  # in format 1 it reads only words


class PhraseModel:
    def __init__(self, parameters: Parameters, weights: np.ndarray, category_weights: np.ndarray) -> None:
        self.parameters = parameters
        self.weights = weights
        self.category_weights = category_weights
        self._rows = weights.view(np.int64)[:, 0]  # a row as one number, which is much faster to fetch
        self._scales = np.array(parameters.scales, float).reshape(4)
        # Format 1 has no weights for the last shapes.
        self._lure_shape = np.pad(np.array(parameters.lure_shape, float), (0, SHAPES - len(parameters.lure_shape)))

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [self._judge(mail) for mail in mails]

    def _judge(self, mail: Sequence[str]) -> Judgement:
        distinct = list(dict.fromkeys(mail))
        features = extract(distinct)
        lengths = features.sentence_lengths()
        by_words = self._sum_by_sentence(features.words, features.word_starts)
        sums = by_words + self._sum_by_sentence(features.runs, features.line_ends.nonzero()[0])
        whole = self._whole_score(features)
        passage, where = self._worst_passage(lengths, sums)
        logit, focus = (passage, _places_in(mail, distinct[where])) if passage > whole else (whole, None)
        weights = self._lure_weights(features, lengths, by_words, sums)
        if len(distinct) < len(mail):
            places = {sentence: place for place, sentence in enumerate(distinct)}
            weights = weights[[places[sentence] for sentence in mail]]
        category = self._category(features) if logit > CLEARLY_HONEST else None
        return Judgement(logit, weights, category, self._is_familiar(features), focus)

    def _is_familiar(self, features: Features) -> bool:
        """Whether enough of the words are everyday ones of the training mail."""
        words = features.words[0, :FAMILIAR_SAMPLE]
        rarity = (
            self._fetch(words[words != words[0]])[:, RARITY] * self._scales[RARITY]
        )  # the first is a sentence's mark
        return bool(np.count_nonzero((rarity > 0) & (rarity < EVERYDAY_RARITY)) >= FAMILIAR_SHARE * len(rarity))

    def scores(self, mail: Sequence[str]) -> tuple[float, float, range]:
        """Of the whole mail and of its worst passage, the higher being the mail's; and where that passage is."""
        distinct = list(dict.fromkeys(mail))
        features = extract(distinct)
        sums = self._sum_by_sentence(features.words, features.word_starts)
        sums += self._sum_by_sentence(features.runs, features.line_ends.nonzero()[0])
        passage, where = self._worst_passage(features.sentence_lengths(), sums)
        return self._whole_score(features), passage, _places_in(mail, distinct[where])

    def lure_values(self, sentence: str) -> tuple[np.ndarray, float]:
        """The buckets whose lure weights add up to a sentence's rank, and what each counts for."""
        features = extract([sentence])
        if self.parameters.lure_reads_runs:
            return features.by_sentence()[0], 1 / lure_damping(features)[0]
        return features.words.ravel(), 1 / np.cbrt(features.words.shape[1])

    def _fetch(self, buckets: np.ndarray) -> np.ndarray:
        return self._rows.take(buckets).view(np.int16).reshape(*buckets.shape, 4)

    def _whole_score(self, features: Features) -> float:
        buckets, values = features.distinct()
        rows = self._fetch(buckets)
        # In whole numbers, so that every machine gets the same score.
        total = int(values @ rows[:, WHOLE].astype(np.int64))
        mass = int((values * values) @ rows[:, RARITY].astype(np.int64))
        parameters = self.parameters
        squared_length = mass * parameters.scales[RARITY] + LENGTH_FLOOR
        score = total * parameters.scales[WHOLE] / squared_length**0.5 + parameters.whole_bias
        return score - parameters.brevity / (squared_length + BRIEF_LENGTH)

    def _sum_by_sentence(self, buckets: np.ndarray, starts: np.ndarray) -> np.ndarray:
        rows = self._fetch(buckets)
        columns = np.add(rows[0].T, rows[1].T, dtype=np.int32, order="C")
        return np.add.reduceat(columns, starts, 1, np.int32).T * self._scales

    def _worst_passage(self, lengths: np.ndarray, sums: np.ndarray) -> tuple[float, slice]:
        """The highest score of the first sentence, usually the subject, with any passage of the rest; and its place."""
        words = lengths.sum()
        if words < 0.75 * PAGE_WORDS:
            return -np.inf, slice(None)
        score, mass, kept_words = map(_sum_over_passages, (sums[:, PASSAGE], sums[:, RARITY], lengths))
        penalty = SHORT_CUT_PENALTY * np.maximum(0, 1 - (words - kept_words) / PAGE_WORDS)
        scores = score / np.sqrt(mass + LENGTH_FLOOR) - penalty
        size, before = divmod(int(scores.argmax()), len(lengths))
        start = min(before + 1, len(lengths) - 1)
        return float(scores.max()) + self.parameters.stretch_bias, slice(start, start + PASSAGE_SENTENCES[size, 0])

    def _lure_weights(
        self, features: Features, lengths: np.ndarray, by_words: np.ndarray, sums: np.ndarray
    ) -> np.ndarray:
        drive = by_words[:, WHOLE] / np.sqrt(by_words[:, RARITY] + LENGTH_FLOOR)
        reads_runs = self.parameters.lure_reads_runs
        scores = sums[:, LURE] / lure_damping(features) if reads_runs else by_words[:, LURE] / np.cbrt(lengths)
        scores += sentence_shapes(features, lengths) @ self._lure_shape + self.parameters.lure_drive * drive
        shares = np.exp(scores - scores.max())
        return shares / shares.sum()

    def _category(self, features: Features) -> str | None:
        if not self.parameters.categories:
            return None
        buckets = category_buckets(features, len(self.category_weights))
        scores = self.category_weights.take(buckets, 0).sum(0) * (self.parameters.category_scale / len(buckets) ** 0.5)
        scores += self.parameters.category_bias
        best = int(scores.argmax())
        return self.parameters.categories[best] if np.exp(scores - scores[best]).sum() <= 1 / SURE_CATEGORY else None

    def files(self) -> dict[str, bytes]:
        return {WEIGHTS_FILE: _to_npy(self.weights), CATEGORIES_FILE: _to_npy(self.category_weights)}


def _places_in(mail: Sequence[str], passage: Sequence[str]) -> range:
    return range(mail.index(passage[0]), mail.index(passage[-1]) + 1)


def _sum_over_passages(values: np.ndarray) -> np.ndarray:
    """[passage lengths, sentences]: the first sentence's value, plus those of the passage after each sentence."""
    running = values.cumsum()
    ends = np.minimum(np.arange(len(values)) + PASSAGE_SENTENCES, len(values) - 1)
    return values[0] + running[ends] - running


def category_buckets(features: Features, buckets: int) -> np.ndarray:
    found = np.sort(features.words[0, :300] % buckets)
    return found[np.append(True, found[1:] != found[:-1])]


def _to_npy(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def load(folder: Folder) -> PhraseModel:
    weights, categories = (np.load(io.BytesIO(folder.read(name))) for name in (WEIGHTS_FILE, CATEGORIES_FILE))
    return PhraseModel(Parameters(**folder.settings.options["parameters"]), weights, categories)
