"""Sentences to the subword tokens that transformers read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lurelens.errors import needs_extra

TOKENISER_FILE = "tokenizer.json"
SENTENCE_TOKENS = 64


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: np.ndarray
    bounds: np.ndarray  # sentence i is ids[bounds[i]:bounds[i + 1]]

    def sentences(self) -> list[np.ndarray]:
        return np.split(self.ids, self.bounds[1:-1])

    def passages(self, size: int) -> list[np.ndarray]:
        """All the tokens, in runs of at most `size` that end with a sentence if that leaves them half full."""
        cuts = [0]
        while cuts[-1] + size < len(self.ids):
            limit = cuts[-1] + size
            sentence_end = int(self.bounds[np.searchsorted(self.bounds, limit, side="right") - 1])
            cuts.append(sentence_end if sentence_end > limit - size / 2 else limit)
        return np.split(self.ids, cuts[1:])


class Subwords:
    def __init__(self, definition: str) -> None:
        with needs_extra("tokenizers"):
            from tokenizers import Tokenizer

        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a mail is text, not a command

    def has_token(self, text: str) -> bool:
        return self._tokenizer.token_to_id(text) is not None

    def encode(self, sentences: Sequence[str]) -> Tokens:
        # The space makes byte-level tokenisers read a sentence's first word as they read the others.
        ids = [self._tokenizer.encode(f" {sentence}", add_special_tokens=False).ids for sentence in sentences]
        return Tokens(np.fromiter(chain.from_iterable(ids), np.int64), np.cumsum([0, *map(len, ids)]))

    def rows(self, sentences: Sequence[str]) -> list[np.ndarray]:
        """Each sentence by itself, cut short and between the model's special tokens."""
        room = SENTENCE_TOKENS - self._tokenizer.num_special_tokens_to_add(False)
        rows = []
        for sentence in sentences:
            encoding = self._tokenizer.encode(sentence, add_special_tokens=False)
            encoding.truncate(room)
            rows.append(np.array(self._tokenizer.post_process(encoding).ids or [0], np.int32))
        return rows

    def inputs(self, sentences: Sequence[str]) -> Iterator[dict[str, np.ndarray]]:
        return (pad_rows([row]) for row in self.rows(sentences))  # one by one, which spends nothing on padding


def pad_rows(rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(max(2, lengths.max())) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return {"ids": ids, "mask": mask.astype(np.int64)}
