"""The phrase model, which the bundled model uses: linear scores over hashed phrases.

One set of weights judges the whole mail, a second its worst passage (so that filler cannot drown a lure), a third
selects the lure sentence, and a small table names the category.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.phrases.features import Features, extract, extract_each
from lurelens.model.phrases.segments import Segments
from lurelens.model.phrases.shapes import SHAPES, lure_damping, sentence_shapes

WEIGHTS_FILE = "weights.npy"  # int16 [buckets, 4], columns as below
CATEGORIES_FILE = "categories.npy"  # int16 [fewer buckets, categories]
WHOLE, RARITY, PASSAGE, LURE = range(4)

PASSAGE_SENTENCES = np.array([[2], [4], [8], [16], [32]])
# Text that a passage leaves out counts for nothing only when there is this much of it; a footer is not filler.
PAGE_WORDS = 400
LONG_MAIL_WORDS = 300  # a shorter mail is judged only as a whole
SHORT_CUT_PENALTY = 1.0
LENGTH_FLOOR = 2.0  # added to a squared length, so that a few rare words are not blown up to a verdict
BRIEF_LENGTH = 10.0  # the squared length of about five words
EVERYDAY_RARITY = 0.07  # that of a word in about one mail in a hundred
FAMILIAR_SAMPLE, FAMILIAR_SHARE = 200, 0.27
SURE_CATEGORY = 0.6
CLEARLY_HONEST = -1.0  # below this score no category is worked out
BATCH_CHARACTERS = 50_000  # their arrays then stay in the processor's cache
_NO_PASSAGE = -np.inf, slice(None)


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


class _Scored(NamedTuple):
    """Some mails, in each of which a repeated sentence counts once."""

    distinct: list[list[str]]
    features: Features
    by_words: np.ndarray  # [columns, sentences]: the summed weights of words and pairs
    sums: np.ndarray  # and with those of runs
    wholes: list[float]
    passages: list[tuple[float, slice]]


class PhraseModel:
    def __init__(self, parameters: Parameters, weights: np.ndarray, category_weights: np.ndarray) -> None:
        self.parameters = parameters
        self.weights = weights
        self.category_weights = category_weights
        self._rows = weights.view(np.int64)[:, 0]  # a row as one number, which is much faster to fetch
        self._scales = np.array(parameters.scales, float).reshape(4, 1)
        # Format 1 has no weights for the last shapes.
        self._lure_shape = np.pad(np.array(parameters.lure_shape, float), (0, SHAPES - len(parameters.lure_shape)))

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [judgement for batch in _batches(mails) for judgement in self._judge_together(batch)]

    def scores(self, mail: Sequence[str]) -> tuple[float, float, range]:
        """Of the whole mail and of its worst passage, the higher being the mail's; and where that passage is."""
        scored = self._score([mail])
        passage, where = scored.passages[0]
        return scored.wholes[0], passage, _places_in(mail, scored.distinct[0][where])

    def _score(self, mails: Sequence[Sequence[str]]) -> _Scored:
        distinct = [list(dict.fromkeys(mail)) for mail in mails]
        features = extract_each(distinct)
        by_words = self._sum_by_sentence(features.words, features.sentence_words)
        sums = by_words + self._sum_by_sentence(features.runs, features.sentence_bytes)
        wholes, passages = self._whole_scores(features), self._worst_passages(features, sums)
        return _Scored(distinct, features, by_words * self._scales, sums * self._scales, wholes, passages)

    def _judge_together(self, mails: Sequence[Sequence[str]]) -> Iterator[Judgement]:
        scored = self._score(mails)
        features = scored.features
        lures, are_familiar = self._lure_weights(scored), self._are_familiar(features)
        places = zip(features.mail_sentences.slices(), features.mail_words.slices(), strict=True)
        for number, (sentences, words) in enumerate(places):
            mail, distinct, whole = mails[number], scored.distinct[number], scored.wholes[number]
            passage, where = scored.passages[number]
            logit, focus = (passage, _places_in(mail, distinct[where])) if passage > whole else (whole, None)
            category = self._category(features.words[0, words]) if logit > CLEARLY_HONEST else None
            yield Judgement(
                logit, _with_repeats(lures[sentences], distinct, mail), category, are_familiar[number], focus
            )

    def lure_values(self, sentence: str) -> tuple[np.ndarray, float]:
        """The buckets whose lure weights add up to a sentence's rank, and what each counts for."""
        features = extract([sentence])
        if self.parameters.lure_reads_runs:
            return features.by_sentence()[0], 1 / lure_damping(features)[0]
        return features.words.ravel(), 1 / np.cbrt(features.words.shape[1])

    def _fetch(self, buckets: np.ndarray) -> np.ndarray:
        return self._rows.take(buckets).view(np.int16).reshape(*buckets.shape, 4)

    def _sum_by_sentence(self, buckets: np.ndarray, sentences: Segments) -> np.ndarray:
        """[columns, sentences]. Sums are in whole numbers, so that every machine and batch gives the same."""
        columns = self._fetch(buckets).T
        return np.array([sentences.sums(np.add(*column.T, dtype=np.int64)) for column in columns])

    def _whole_scores(self, features: Features) -> list[float]:
        buckets, values, mails = features.distinct_by_mail()
        rows, parameters = self._fetch(buckets), self.parameters
        total = mails.sums(np.multiply(values, rows[:, WHOLE], dtype=np.int64))
        mass = mails.sums(np.multiply(values * values, rows[:, RARITY], dtype=np.int64))
        squared_length = mass * parameters.scales[RARITY] + LENGTH_FLOOR
        scores = total * parameters.scales[WHOLE] / np.sqrt(squared_length) + parameters.whole_bias
        return (scores - parameters.brevity / (squared_length + BRIEF_LENGTH)).tolist()

    def _worst_passages(self, features: Features, sums: np.ndarray) -> list[tuple[float, slice]]:
        """Each mail's highest score of its first sentence, usually the subject, with any passage; and its place."""
        mails, words = features.mail_sentences, features.mail_words.sizes
        if words.max() < LONG_MAIL_WORDS:
            return [_NO_PASSAGE] * len(words)
        values = np.array((sums[PASSAGE], sums[RARITY], features.sentence_lengths()))
        score, mass, kept_words = _sum_over_passages(values, mails)
        penalty = SHORT_CUT_PENALTY * np.maximum(0, 1 - (mails.spread(words) - kept_words) / PAGE_WORDS)
        scores = score * self._scales[PASSAGE] / np.sqrt(mass * self._scales[RARITY] + LENGTH_FLOOR) - penalty
        return [
            self._worst_of(scores[:, sentences]) if its_words >= LONG_MAIL_WORDS else _NO_PASSAGE
            for sentences, its_words in zip(mails.slices(), words.tolist(), strict=True)
        ]

    def _worst_of(self, scores: np.ndarray) -> tuple[float, slice]:
        sentences = scores.shape[1]
        size, before = divmod(int(scores.argmax()), sentences)
        start = min(before + 1, sentences - 1)
        score = float(scores[size, before]) + self.parameters.stretch_bias
        return score, slice(start, start + PASSAGE_SENTENCES[size, 0])

    def _are_familiar(self, features: Features) -> list[bool]:
        """Whether enough of each mail's words are everyday ones of the training mail."""
        words, mails = features.words[0], features.mail_words
        is_sampled = (mails.places() < FAMILIAR_SAMPLE) & (words != words[0])  # the first is a sentence's mark
        rarity = self._fetch(words)[:, RARITY] * self._scales[RARITY]
        is_everyday = is_sampled & (rarity > 0) & (rarity < EVERYDAY_RARITY)
        return (mails.sums(is_everyday) >= FAMILIAR_SHARE * mails.sums(is_sampled)).tolist()

    def _lure_weights(self, scored: _Scored) -> np.ndarray:
        features, by_words = scored.features, scored.by_words
        if self.parameters.lure_reads_runs:
            scores = scored.sums[LURE] / lure_damping(features)
        else:
            scores = by_words[LURE] / np.cbrt(features.sentence_lengths())
        drive = by_words[WHOLE] / np.sqrt(by_words[RARITY] + LENGTH_FLOOR)
        # Not a matrix product, whose rounding would depend on the rest of the batch.
        scores += sum(sentence_shapes(features).T * self._lure_shape[:, None]) + self.parameters.lure_drive * drive
        return features.mail_sentences.softmax(scores)

    def _category(self, words: np.ndarray) -> str | None:
        if not self.parameters.categories:
            return None
        buckets = category_buckets(words, len(self.category_weights))
        scores = self.category_weights.take(buckets, 0).sum(0) * (self.parameters.category_scale / len(buckets) ** 0.5)
        scores += self.parameters.category_bias
        best = int(scores.argmax())
        return self.parameters.categories[best] if np.exp(scores - scores[best]).sum() <= 1 / SURE_CATEGORY else None

    def files(self) -> dict[str, bytes]:
        return {WEIGHTS_FILE: _to_npy(self.weights), CATEGORIES_FILE: _to_npy(self.category_weights)}


def _batches(mails: Sequence[Sequence[str]]) -> Iterator[Sequence[Sequence[str]]]:
    start = characters = 0
    for end, mail in enumerate(mails, 1):
        characters += sum(map(len, mail))
        if characters >= BATCH_CHARACTERS or end == len(mails):
            yield mails[start:end]
            start, characters = end, 0


def _places_in(mail: Sequence[str], passage: Sequence[str]) -> range:
    return range(mail.index(passage[0]), mail.index(passage[-1]) + 1)


def _with_repeats(values: np.ndarray, distinct: Sequence[str], mail: Sequence[str]) -> np.ndarray:
    """A value for each of the mail's sentences, from those of the distinct ones."""
    if len(distinct) == len(mail):
        return values
    places = {sentence: place for place, sentence in enumerate(distinct)}
    return values.take([places[sentence] for sentence in mail])


def _sum_over_passages(values: np.ndarray, mails: Segments) -> np.ndarray:
    """[rows, passage lengths, sentences]: a mail's first value, plus those of the passage after each sentence."""
    running = values.cumsum(1)
    ends = np.minimum(np.arange(mails.total) + PASSAGE_SENTENCES, mails.spread(mails.ends - 1))
    return running.take(ends, 1) + (mails.spread(values[:, mails.starts]) - running)[:, None]


def category_buckets(words: np.ndarray, buckets: int) -> np.ndarray:
    found = np.sort(words[:300] % buckets)
    return found[np.concatenate(([True], found[1:] != found[:-1]))]


def _to_npy(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def load(folder: Folder) -> PhraseModel:
    weights, categories = (np.load(io.BytesIO(folder.read(name))) for name in (WEIGHTS_FILE, CATEGORIES_FILE))
    return PhraseModel(Parameters(**folder.settings.options["parameters"]), weights, categories)
