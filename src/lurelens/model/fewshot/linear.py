"""Runs a linear few-shot model: logistic regression on character TF-IDF and frozen encoders."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import orjson

from lurelens.model.fewshot.passages import PassageJudge
from lurelens.model.fewshot.views import CharacterView, EncoderView, View, passage_bounds
from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement

NGRAMS_FILE = "ngrams.json"
WEIGHTS_FILE = "weights.npz"


def encoder_files(number: int) -> tuple[str, str]:
    return f"encoder-{number}.onnx", f"tokenizer-{number}.json"


@dataclass(frozen=True)
class LinearModel:
    views: list[View]
    weights: list[np.ndarray]  # for each view, its columns by classes
    bias: np.ndarray
    opening: float  # the share of a text's logits that its first passage decides alone
    passage_judge: PassageJudge

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [self._judge_mail(mail) for mail in mails]

    def _judge_mail(self, sentences: Sequence[str]) -> Judgement:
        readings = [view.read(sentences) for view in self.views]

        def score(start: int, stop: int) -> np.ndarray:
            logits = self.bias
            for view, entries, weights in zip(self.views, readings, self.weights, strict=True):
                columns, values = view.vector(entries[start:stop])
                logits = logits + values @ weights[columns]
            return logits

        bounds = passage_bounds(sentences)

        def score_passages(start: int, stop: int) -> np.ndarray:
            whole = score(bounds[start], bounds[stop])
            if stop - start == 1:
                return whole
            return (1 - self.opening) * whole + self.opening * score(bounds[start], bounds[start + 1])

        alone = np.array([score(index, index + 1) for index in range(len(sentences))])
        return self.passage_judge.judge(score_passages, len(bounds) - 1, alone)


def load(folder: Folder) -> LinearModel:
    options = folder.settings.options
    views: list[View] = [CharacterView(orjson.loads(folder.read(NGRAMS_FILE)))]
    for graph, tokeniser in map(encoder_files, range(options["encoders"])):
        views.append(EncoderView(folder.read(graph), folder.read(tokeniser).decode()))
    bias, *weights = np.load(io.BytesIO(folder.read(WEIGHTS_FILE)), allow_pickle=False).values()
    judge = PassageJudge(folder.settings.classes, options["harmful"], options["margin"])
    return LinearModel(views, weights, bias, float(options["opening"]), judge)
