"""Runs a sentence selector: one graph turns sentences into vectors, a second judges each mail from its vectors."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.onnx import open_session
from lurelens.model.selector.lure_prior import lure_prior
from lurelens.model.selector.pieces import PIECES_FILE, PieceTokeniser
from lurelens.model.selector.words import VOCABULARY_FILE, WordTokeniser
from lurelens.model.subwords import TOKENISER_FILE, Subwords

ENCODER_FILE = "encoder.onnx"
HEAD_FILE = "head.onnx"


# Matrix products of one row take another code path, whose last digits differ. With this mail added to every batch,
# a mail gets the very same numbers alone as in company.
_COMPANION = ("a b", "c")


class Tokeniser(Protocol):
    def inputs(self, sentences: Sequence[str]) -> Iterator[dict[str, np.ndarray]]: ...


def layout(counts: Sequence[int]) -> dict[str, np.ndarray]:
    """Where each packed sentence belongs: its mail and its position in it."""
    sizes = np.array(counts, np.int64)
    mail = np.arange(len(sizes)).repeat(sizes)
    return {"mail": mail, "position": np.arange(len(mail)) - (sizes.cumsum() - sizes)[mail], "counts": sizes}


def token_counts(inputs: dict[str, np.ndarray]) -> np.ndarray:
    """Of each sentence in an encoder's inputs."""
    return inputs["lengths"] if "lengths" in inputs else inputs["mask"].sum(1)


class SelectorModel:
    def __init__(self, folder: Folder) -> None:
        self._encoder = open_session(folder.read(ENCODER_FILE))
        self._head = open_session(folder.read(HEAD_FILE))
        self._head_inputs = [entry.name for entry in self._head.get_inputs()]
        self._tokeniser: Tokeniser
        if VOCABULARY_FILE in folder.settings.files:
            self._tokeniser = WordTokeniser(folder.read(VOCABULARY_FILE).decode().split("\n"))
        elif PIECES_FILE in folder.settings.files:
            self._tokeniser = PieceTokeniser(folder.read(PIECES_FILE))
        else:
            self._tokeniser = Subwords(folder.read(TOKENISER_FILE).decode())

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        mails = [*mails, _COMPANION]
        sentences = [sentence for mail in mails for sentence in mail]
        counts = list(map(len, mails))
        encoded = [(self._encoder.run(None, run)[0], token_counts(run)) for run in self._tokeniser.inputs(sentences)]
        vectors, tokens = map(np.concatenate, zip(*encoded, strict=True))
        inputs = {"vectors": vectors, **layout(counts), "tokens": tokens}
        if "prior" in self._head_inputs:
            inputs["prior"] = np.concatenate([lure_prior(mail) for mail in mails])
        logits, weights = self._head.run(None, {name: inputs[name] for name in self._head_inputs})
        bounds = pairwise(accumulate(counts[:-1], initial=0))
        return [
            Judgement(logit, weights[start:end])
            for logit, (start, end) in zip(logits[:-1].tolist(), bounds, strict=True)
        ]


def load(folder: Folder) -> SelectorModel:
    return SelectorModel(folder)
