"""Fitting the phrase model's weights."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from lurelens.data.examples import Example
from lurelens.model.phrases.features import BUCKETS, WORD_BUCKETS, extract, extract_mail
from lurelens.model.phrases.model import LENGTH_FLOOR, Parameters, PhraseModel, category_buckets
from lurelens.model.phrases.shapes import SHAPES, lure_damping, sentence_shapes
from lurelens.train.weighting import balance, labels_of, lure_grades
from lurelens.train.written import SOURCE as WRITTEN
from lurelens.train.written import written_banners

CATEGORIES = (
    "credential",
    "payment",
    "advance-fee",
    "prize",
    "impersonation",
    "spam",
    "callback",
    "malware",
    "extortion",
)
CATEGORY_BUCKETS = 1 << 16
LEAST_MAILS = 3  # a rarer phrase may be a name or a secret, and gets no weight
SENTENCES = 60  # read from each mail in training
WORD_WEIGHT = 1.3  # against runs of characters, of which a mail has five times as many
# Inverse strengths of regularisation.
MARGIN_C, LURE_C, CATEGORY_C = 2.0, 1.5, 30.0
WITH_BANNER = 0.08
BREVITY = 8.5
LURE_DRIVE = 0.3
WRITTEN_LURES = 0.3  # the written mail marks one lure each, so its other sentences are doubtful negatives


def to_matrix(rows: Iterable[tuple[np.ndarray, np.ndarray]], width: int = BUCKETS) -> sparse.csr_array:
    buckets, values = zip(*((row[0].astype(np.int32), row[1].astype(np.float32)) for row in rows), strict=True)
    starts = np.cumsum([0, *map(len, buckets)], dtype=np.int32)
    return sparse.csr_array((np.concatenate(values), np.concatenate(buckets), starts), shape=(len(buckets), width))


def to_unit_length(matrix: sparse.csr_array, rarity: np.ndarray, masses: np.ndarray) -> sparse.csr_array:
    """Rows weighted by rarity and divided by their length, as the model does it."""
    lengths = np.sqrt(masses + LENGTH_FLOOR).repeat(np.diff(matrix.indptr))
    unit = sparse.csr_array(
        (matrix.data * rarity[matrix.indices] / lengths, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
    )
    unit.eliminate_zeros()
    return unit


def _add_banners(mails: list[list[str]], generator: np.random.Generator) -> None:
    """To some mails of both labels, so that a banner's words come to say nothing."""
    banners = written_banners()
    for mail in mails:
        if generator.random() < WITH_BANNER:
            first = int(generator.integers(len(banners)))
            mail[1:1] = banners[first : first + 2]


class Fitter:
    """Extracts features once, then fits a model on any subset of the examples."""

    def __init__(self, examples: Sequence[Example], seed: int = 0) -> None:
        self.examples = examples
        self.seed = seed
        self.labels = labels_of(examples)
        generator = np.random.default_rng(seed)
        mails = [list(dict.fromkeys(example.sentences))[:SENTENCES] for example in examples]
        _add_banners(mails, generator)
        self.wholes = to_matrix(extract(mail).distinct() for mail in mails)
        # A passage of honest mail is honest. Of phishing, only the opening is likely to hold the lure.
        passages = [(row, mail[:16]) for row, mail in enumerate(mails)] + [
            (row, mail[:1] + mail[start : start + generator.integers(3, 9)])
            for row, mail in enumerate(mails)
            if not self.labels[row] and len(mail) > 12 and (start := generator.integers(1, len(mail) - 2))
        ]
        self.passage_rows = np.array([row for row, _ in passages])
        self.passages = to_matrix(extract(passage).counted() for _, passage in passages)

    def fit(self, chosen: np.ndarray) -> PhraseModel:
        examples = [example for example, is_chosen in zip(self.examples, chosen, strict=True) if is_chosen]
        weights = np.zeros(len(chosen))
        weights[chosen] = balance(examples)
        wholes = self.wholes[chosen]
        mails_with = np.bincount(wholes.indices, minlength=BUCKETS)
        rarity = (np.log((len(examples) + 1) / (mails_with + 1)) / np.log(len(examples))) ** 2 * (
            mails_with >= LEAST_MAILS
        )
        rarity[:WORD_BUCKETS] *= WORD_WEIGHT
        whole, whole_bias = self._fit_margin(
            wholes, wholes.power(2) @ rarity**2, rarity, self.labels[chosen], weights[chosen]
        )
        rows = self.passage_rows[chosen[self.passage_rows]]
        passages = self.passages[chosen[self.passage_rows]]
        passage, passage_bias = self._fit_margin(
            passages, passages @ rarity**2, rarity, self.labels[rows], weights[rows]
        )
        lure, lure_shape = self._fit_lures(examples)
        categories, category_weights, category_bias = _fit_categories(examples)
        columns, scales = zip(
            *map(quantise, (whole, rarity**2, passage, lure * (mails_with >= LEAST_MAILS))), strict=True
        )
        category_table, category_scale = quantise(category_weights)
        parameters = Parameters(
            scales=list(scales),
            whole_bias=whole_bias,
            stretch_bias=passage_bias,
            lure_shape=lure_shape,
            lure_drive=LURE_DRIVE,
            categories=categories,
            category_scale=category_scale,
            category_bias=category_bias,
            brevity=BREVITY,
            lure_reads_runs=True,
        )
        return PhraseModel(parameters, np.stack(columns, 1), category_table)

    def _fit_margin(
        self, matrix: sparse.csr_array, masses: np.ndarray, rarity: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, float]:
        machine = LinearSVC(C=MARGIN_C, tol=0.1, dual=True, random_state=self.seed)
        machine.fit(to_unit_length(matrix, rarity, masses), labels, sample_weight=weights)
        return machine.coef_[0] * rarity, float(machine.intercept_[0])

    def _fit_lures(self, examples: Sequence[Example]) -> tuple[np.ndarray, list[float]]:
        rows, shapes = [], []
        grades: list[int] = []
        trust: list[float] = []
        for example in examples:
            if not (sentences := dict(list(lure_grades(example).items())[:SENTENCES])):
                continue
            features = extract(list(sentences))
            for found, damping in zip(features.by_sentence(), lure_damping(features), strict=True):
                buckets, counts = np.unique(found, return_counts=True)
                rows.append((buckets, counts / damping))
            shapes.append(sentence_shapes(features))
            grades += sentences.values()
            trust += [WRITTEN_LURES if example.columns.get("source") == WRITTEN else 1.0] * len(sentences)
        if len(set(map(bool, grades))) < 2:  # no lure labels: sentences rank by their own push alone
            return np.zeros(BUCKETS), [0.0] * SHAPES
        matrix = sparse.hstack((to_matrix(rows), sparse.csr_array(np.concatenate(shapes) / 2)), format="csr")
        selector = LogisticRegression(C=LURE_C, solver="liblinear", dual=True, tol=0.1, random_state=self.seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            selector.fit(matrix, np.array(grades) > 0, sample_weight=np.maximum(1, grades) * trust)
        return selector.coef_[0, :BUCKETS], (selector.coef_[0, BUCKETS:] / 2).tolist()


def _fit_categories(examples: Sequence[Example]) -> tuple[list[str], np.ndarray, list[float]]:
    known = [example for example in examples if example.columns.get("kind") in CATEGORIES]
    kinds = [example.columns["kind"] for example in known]
    if len(set(kinds)) < 3:
        return [], np.zeros((1, 1)), []
    present = (category_buckets(extract_mail(example.sentences).words[0], CATEGORY_BUCKETS) for example in known)
    matrix = to_matrix(
        ((buckets, np.full(len(buckets), len(buckets) ** -0.5)) for buckets in present), CATEGORY_BUCKETS
    )
    common = np.flatnonzero(np.bincount(matrix.indices, minlength=CATEGORY_BUCKETS) >= LEAST_MAILS)
    classifier = LogisticRegression(C=CATEGORY_C, max_iter=500).fit(matrix[:, common], kinds)
    weights = np.zeros((CATEGORY_BUCKETS, len(classifier.classes_)))
    weights[common] = classifier.coef_.T
    return classifier.classes_.tolist(), weights, classifier.intercept_.tolist()


def quantise(weights: np.ndarray) -> tuple[np.ndarray, float]:
    scale = float(np.abs(weights).max()) / 8191 or 1.0  # with room for `adapt` to add to them
    return np.round(weights / scale).astype(np.int16), scale
