"""Runs a linear few-shot model: logistic regression on character TF-IDF and frozen encoders."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, cast

import numpy as np
import orjson

from lurelens.model.fewshot.passages import PassageJudge
from lurelens.model.fewshot.views import CharacterView, EncoderView, View, passage_bounds
from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement

NGRAMS_FILE = "ngrams.json"
WEIGHTS_FILE = "weights.npz"
ENGLISH_PREFIX = "english-"
ENCODED_PASSAGES = 3  # of the English part. Across languages, the characters cannot tell which passages matter


def encoder_files(number: int) -> tuple[str, str]:
    return f"encoder-{number}.onnx", f"tokenizer-{number}.json"


@dataclass(frozen=True)
class LinearModel:
    views: list[View]
    weights: list[np.ndarray]  # for each view, its columns by classes
    bias: np.ndarray
    opening: float  # the share of a text's logits that its first passage decides alone
    passage_judge: PassageJudge
    encoded_passages: int | None = None  # the most that an encoder reads of one mail; the characters read all

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [self._judge_mail(mail) for mail in mails]

    def _judge_mail(self, sentences: Sequence[str]) -> Judgement:
        bounds = passage_bounds(sentences)
        characters, *encoders = self.views
        readings = [characters.read(sentences)]
        chosen = self._choose_passages(readings[0], bounds)
        readings += [_read_chosen(encoder, sentences, bounds, chosen) for encoder in encoders]

        def score(start: int, stop: int) -> np.ndarray:
            return self.bias + sum(self._logits(view, entries[start:stop]) for view, entries in enumerate(readings))

        def score_passages(start: int, stop: int) -> np.ndarray:
            whole = score(bounds[start], bounds[stop])
            if stop - start == 1:
                return whole
            return (1 - self.opening) * whole + self.opening * score(bounds[start], bounds[start + 1])

        alone = np.array([score(index, index + 1) for index in range(len(sentences))])
        return self.passage_judge.judge(score_passages, len(bounds) - 1, self.passage_judge.weigh(sentences, alone))

    def _logits(self, view: int, entries: Any) -> np.ndarray:
        columns, values = self.views[view].vector(entries)
        return values @ self.weights[view][columns]

    def _choose_passages(self, characters: Any, bounds: list[int]) -> set[int]:
        """The first, and those whose characters look most harmful."""
        if self.encoded_passages is None or len(bounds) - 1 <= self.encoded_passages:
            return set(range(len(bounds) - 1))
        logits = [self.bias + self._logits(0, characters[start:stop]) for start, stop in pairwise(bounds[1:])]
        worst = np.argsort(-self.passage_judge.harm(np.array(logits)), kind="stable")
        return {0, *(1 + worst[: self.encoded_passages - 1])}


def _read_chosen(encoder: View, sentences: Sequence[str], bounds: list[int], chosen: set[int]) -> np.ndarray:
    """A sentence outside the chosen passages is taken to be like the first passage."""
    passages = [sentences[start:stop] for start, stop in pairwise(bounds)]
    read = {index: encoder.read(passages[index]) for index in chosen}
    per_character = read[0].sum(0) / max(1, sum(map(len, passages[0])))
    return np.concatenate(
        [
            read[index] if index in chosen else np.outer(np.array(list(map(len, passage)), np.float32), per_character)
            for index, passage in enumerate(passages)
        ]
    )


@dataclass(frozen=True)
class ByLanguage:
    """English mail goes to a model of its own: no multilingual encoder of this size reads English as well."""

    english: LinearModel
    is_english: Callable[[Sequence[str]], bool]
    others: Callable[[], LinearModel]  # loaded when first needed

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [(self.english if self.is_english(mail) else self.others()).judge([mail])[0] for mail in mails]


def load(folder: Folder) -> LinearModel | ByLanguage:
    options = folder.settings.options
    judge = PassageJudge(folder.settings.classes, options["harmful"], options["margin"])
    encoders, opening = range(options["encoders"]), float(options["opening"])

    def load_part(prefix: str = "") -> LinearModel:
        views: list[View] = [CharacterView(orjson.loads(folder.read(prefix + NGRAMS_FILE)))]
        for graph, tokeniser in map(encoder_files, encoders):
            views.append(EncoderView(folder.read(prefix + graph), folder.read(prefix + tokeniser).decode()))
        bias, *weights = np.load(io.BytesIO(folder.read(prefix + WEIGHTS_FILE)), allow_pickle=False).values()
        return LinearModel(views, weights, bias, opening, judge, ENCODED_PASSAGES if prefix else None)

    if ENGLISH_PREFIX + WEIGHTS_FILE not in folder.settings.files:
        return load_part()
    folder.check_present(*folder.settings.files)
    english = load_part(ENGLISH_PREFIX)
    return ByLanguage(english, cast(EncoderView, english.views[1]).knows, cache(load_part))
