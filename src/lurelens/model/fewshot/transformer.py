"""Runs a neural few-shot model: one graph from a passage of tokens to a logit for each class."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lurelens.model.fewshot.passages import PassageJudge
from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.onnx import open_session
from lurelens.model.subwords import TOKENISER_FILE, Subwords

GRAPH_FILE = "classifier.onnx"


class TransformerModel:
    def __init__(self, folder: Folder) -> None:
        options = folder.settings.options
        self._graph = open_session(folder.read(GRAPH_FILE))
        self._subwords = Subwords(folder.read(TOKENISER_FILE).decode())
        self._max_tokens = int(options["max_tokens"])
        self._judge = PassageJudge(folder.settings.classes, options["harmful"], options["margin"])

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        return [self._judge_mail(mail) for mail in mails]

    def _judge_mail(self, sentences: Sequence[str]) -> Judgement:
        @cache  # quoted and repeated text is read once
        def classify(ids: tuple[int, ...]) -> np.ndarray:
            return self._graph.run(None, {"ids": np.array(ids, np.int64)})[0]

        tokens = self._subwords.encode(sentences)
        passages = tokens.passages(self._max_tokens)
        logits = np.array([classify(tuple(passage)) for passage in passages])
        sizes = np.array([max(1, len(passage)) for passage in passages])
        alone = np.array([classify(tuple(ids[: self._max_tokens])) for ids in tokens.sentences()])
        return self._judge.judge(
            lambda start, stop: np.average(logits[start:stop], axis=0, weights=sizes[start:stop]),
            len(passages),
            self._judge.weigh(sentences, alone),
        )


def load(folder: Folder) -> TransformerModel:
    return TransformerModel(folder)
