"""Sentences to a transformer's padded token ids."""

from collections.abc import Iterator, Sequence

import numpy as np

from lurelens.errors import needs_extra

with needs_extra("tokenizers"):
    from tokenizers import Tokenizer

SENTENCE_TOKENS = 64


class SubwordTokeniser:
    def __init__(self, definition: str) -> None:
        self._tokeniser = Tokenizer.from_str(definition)
        self._tokeniser.no_padding()
        self._tokeniser.enable_truncation(SENTENCE_TOKENS)

    def rows(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return [np.array(self._tokeniser.encode(sentence).ids or [0], np.int32) for sentence in sentences]

    def inputs(self, sentences: Sequence[str]) -> Iterator[dict[str, np.ndarray]]:
        return (pad_rows([row]) for row in self.rows(sentences))  # one by one, which spends nothing on padding


def pad_rows(rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(max(2, lengths.max())) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return {"ids": ids, "mask": mask.astype(np.int64)}
