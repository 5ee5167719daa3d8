"""Runs a sentence selector: one graph turns sentences into vectors, a second judges each mail from its vectors."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from lurelens.model.folder import Folder
from lurelens.model.judgement import Judgement
from lurelens.model.onnx import open_session
from lurelens.model.words import WordTokeniser

ENCODER_FILE = "encoder.onnx"
HEAD_FILE = "head.onnx"
VOCABULARY_FILE = "vocabulary.txt"
TOKENISER_FILE = "tokenizer.json"
SURE_CATEGORY = 0.6

# Matrix products of one row take another code path, whose last digits differ. With this mail added to every batch,
# a mail gets the very same numbers alone as in company.
_COMPANION = ("a b", "c")


class Tokeniser(Protocol):
    def inputs(self, sentences: Sequence[str]) -> dict[str, np.ndarray]: ...


def layout(counts: Sequence[int]) -> dict[str, np.ndarray]:
    """Where each packed sentence belongs: its mail and its position in it."""
    sizes = np.array(counts, np.int64)
    mail = np.arange(len(sizes)).repeat(sizes)
    return {"mail": mail, "position": np.arange(len(mail)) - (sizes.cumsum() - sizes)[mail], "counts": sizes}


class SelectorModel:
    def __init__(self, folder: Folder) -> None:
        self._encoder = open_session(folder.read(ENCODER_FILE))
        self._head = open_session(folder.read(HEAD_FILE))
        self._head_inputs = [entry.name for entry in self._head.get_inputs()]
        self._categories: list[str] = folder.settings.options.get("categories", [])
        self._tokeniser: Tokeniser
        if VOCABULARY_FILE in folder.settings.files:
            self._tokeniser = WordTokeniser(folder.read(VOCABULARY_FILE).decode().split("\n"))
            self._characters_per_run = 40_000  # what fits the processor's cache
        else:
            from lurelens.model.subwords import SubwordTokeniser

            self._tokeniser = SubwordTokeniser(folder.read(TOKENISER_FILE).decode())
            self._characters_per_run = 1  # padding would make a sentence depend on its neighbours

    def judge(self, mails: Sequence[Sequence[str]]) -> list[Judgement]:
        if not mails:
            return []
        counts = [*map(len, mails), len(_COMPANION)]
        sentences = [sentence for mail in (*mails, _COMPANION) for sentence in mail]
        vectors = [self._encoder.run(None, self._tokeniser.inputs(run))[0] for run in self._runs(sentences)]
        inputs = {"vectors": np.concatenate(vectors), **layout(counts)}
        logits, weights, *kinds = self._head.run(None, {name: inputs[name] for name in self._head_inputs})
        categories: list[str | None] = [None] * len(mails)
        if kinds:
            best = zip(kinds[0].argmax(1).tolist(), kinds[0].max(1).tolist(), strict=True)
            categories = [self._categories[kind] if chance >= SURE_CATEGORY else None for kind, chance in best]
        judgements = []
        start = 0
        for logit, count, category in zip(logits.tolist(), counts[:-1], categories, strict=False):
            judgements.append(Judgement(logit, weights[start : start + count], category))
            start += count
        return judgements

    def _runs(self, sentences: list[str]) -> Iterator[list[str]]:
        start = characters = 0
        for index, sentence in enumerate(sentences):
            if characters >= self._characters_per_run:
                yield sentences[start:index]
                start, characters = index, 0
            characters += len(sentence) + 1
        yield sentences[start:]


def load(folder: Folder) -> SelectorModel:
    return SelectorModel(folder)
