"""The linear recipes: logistic regression on character TF-IDF and frozen sentence encoders."""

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
from lurelens.train.fewshot.readout import fit_readout, spread

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MOST_NGRAMS = 200_000


@dataclass(frozen=True)
class Recipe:
    """Each view's share of the features' variance."""

    characters: float
    encoders: dict[str, float]
    opening: float = 0.0  # the weight of a mail's first passage, against the whole


RECIPES = {
    "blend": Recipe(0.6, {E5: 0.25, MINILM: 0.15}, opening=0.3),
    "tfidf-minilm": Recipe(0.5, {MINILM: 0.5}),
}


@dataclass(frozen=True)
class Fitted:
    idf: dict[str, float]
    weights: list[np.ndarray]  # of the characters, then of each encoder
    bias: np.ndarray

    def trained_parameters(self) -> int:
        return sum(part.size for part in (self.bias, *self.weights))

    def files(self) -> dict[str, bytes]:
        archive = io.BytesIO()
        np.savez(archive, self.bias, *self.weights)
        return {NGRAMS_FILE: orjson.dumps(self.idf), WEIGHTS_FILE: archive.getvalue()}


def fit_linear(recipe: Recipe, encoders: Sequence[View], examples: Sequence[Example], classes: list[str]) -> Fitted:
    idf = _inverse_frequencies(examples)
    views = [CharacterView(idf), *encoders]
    blocks = [_features(view, examples, recipe.opening) for view in views]
    shares = [recipe.characters, *recipe.encoders.values()]
    scales = [math.sqrt(share) / spread(block) for share, block in zip(shares, blocks, strict=True)]
    features = sparse.hstack([block * scale for block, scale in zip(blocks, scales, strict=True)], format="csr")
    weights, bias = fit_readout(features, np.array([classes.index(example.label) for example in examples]))
    parts = np.split(weights.T, np.cumsum([view.width for view in views[:-1]]))
    return Fitted(idf, [part * scale for part, scale in zip(parts, scales, strict=True)], bias)


def _inverse_frequencies(examples: Sequence[Example]) -> dict[str, float]:
    mails: Counter[str] = Counter()
    for example in examples:
        words = set(" ".join(example.sentences).split())
        mails.update(sorted({ngram for word in words for ngram in ngrams(word)}))
    return {ngram: 1 + math.log((1 + len(examples)) / (1 + count)) for ngram, count in mails.most_common(MOST_NGRAMS)}


def _features(view: View, examples: Sequence[Example], opening: float) -> Any:
    wholes, openings = [], []
    for example in track(examples, "Encoding"):
        entries = view.read(example.sentences)
        wholes.append(view.vector(entries))
        openings.append(view.vector(entries[: passage_bounds(example.sentences)[1]]))
    return (1 - opening) * _matrix(wholes, view.width) + opening * _matrix(openings, view.width)


def _matrix(vectors: list[tuple[np.ndarray, np.ndarray]], width: int) -> Any:
    columns, values = zip(*vectors, strict=True)
    rows = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), rows), (len(vectors), width), float)
