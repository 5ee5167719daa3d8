"""The linear recipes: logistic regression on character TF-IDF and a frozen sentence encoder."""

import io
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from scipy import sparse

from lurelens.data.examples import Example
from lurelens.model.fewshot.linear import NGRAMS_FILE, WEIGHTS_FILE
from lurelens.model.fewshot.views import CharacterView, View, ngrams, passage_bounds
from lurelens.progress import track
from lurelens.train.fewshot.readout import spread
from lurelens.train.fewshot.self_training import fit_with_guesses

MOST_NGRAMS = 200_000


@dataclass(frozen=True)
class Recipe:
    """Each view's share of the features' variance."""

    characters: float
    encoder: str
    layers: tuple[tuple[float, float], ...]  # each as a share of the encoder's depth, and its share of the variance

    @property
    def depths(self) -> tuple[float, ...]:
        return tuple(depth for depth, _ in self.layers)


@dataclass(frozen=True)
class Fitted:
    idf: dict[str, float]
    weights: list[np.ndarray]  # of the characters, then of the encoder
    bias: np.ndarray
    unlabelled: int  # mails that it also learnt from

    def trained_parameters(self) -> int:
        return sum(part.size for part in (self.bias, *self.weights))

    def files(self) -> dict[str, bytes]:
        archive = io.BytesIO()
        np.savez(archive, self.bias, *self.weights)
        return {NGRAMS_FILE: orjson.dumps(self.idf), WEIGHTS_FILE: archive.getvalue()}


def fit_linear(
    recipe: Recipe,
    encoder: View,
    examples: Sequence[Example],
    unlabelled: Sequence[list[str]] = (),
    opening: float = 0.0,
) -> Fitted:
    """`opening` is the weight of a mail's first passage, against the whole. The classes are in sorted order."""
    idf = _inverse_frequencies(examples)
    mails = [*(example.sentences for example in examples), *unlabelled]
    features = sparse.hstack([_features(view, mails, opening) for view in (CharacterView(idf), encoder)], format="csr")
    blocks = [
        (len(idf), recipe.characters),
        *((encoder.width // len(recipe.layers), share) for _, share in recipe.layers),
    ]
    scales = _scales(features[: len(examples)], blocks)
    features = features @ sparse.diags_array(scales)
    labels = np.unique([example.label for example in examples], return_inverse=True)[1]
    weights, bias, guessed = fit_with_guesses(features, labels)
    return Fitted(idf, np.split((weights * scales).T.astype(np.float32), [len(idf)]), bias, guessed)


def _scales(features: Any, blocks: list[tuple[int, float]]) -> np.ndarray:
    """A factor for each column that gives each block, by its width, its share of the variance."""
    scales: list[float] = []
    for width, share in blocks:
        scales += [math.sqrt(share) / spread(features[:, len(scales) : len(scales) + width])] * width
    return np.array(scales)


def _inverse_frequencies(examples: Sequence[Example]) -> dict[str, float]:
    mails: Counter[str] = Counter()
    for example in examples:
        words = set(" ".join(example.sentences).split())
        mails.update(sorted({ngram for word in words for ngram in ngrams(word)}))
    return {ngram: 1 + math.log((1 + len(examples)) / (1 + count)) for ngram, count in mails.most_common(MOST_NGRAMS)}


def _features(view: View, mails: Sequence[list[str]], opening: float) -> Any:
    wholes, openings = [], []
    for sentences in track(mails, "Encoding"):
        entries = view.read(sentences)
        wholes.append(view.vector(entries))
        openings.append(view.vector(entries[: passage_bounds(sentences)[1]]))
    return (1 - opening) * _matrix(wholes, view.width) + opening * _matrix(openings, view.width)


def _matrix(vectors: list[tuple[np.ndarray, np.ndarray]], width: int) -> Any:
    columns, values = zip(*vectors, strict=True)
    rows = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), rows), (len(vectors), width), float)
