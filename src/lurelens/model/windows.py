"""Text of any length as windows of subword tokens, for encoders with a short reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lurelens.errors import needs_extra

with needs_extra("tokenizers"):
    from tokenizers import Tokenizer


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: np.ndarray
    bounds: np.ndarray  # sentence i is ids[bounds[i]:bounds[i + 1]]

    def sentences(self) -> list[np.ndarray]:
        return np.split(self.ids, self.bounds[1:-1])

    def windows(self, size: int) -> list[np.ndarray]:
        """All the tokens, in runs of at most `size` that end with a sentence if that leaves them half full."""
        cuts = [0]
        while cuts[-1] + size < len(self.ids):
            limit = cuts[-1] + size
            sentence_end = int(self.bounds[np.searchsorted(self.bounds, limit, side="right") - 1])
            cuts.append(sentence_end if sentence_end > limit - size / 2 else limit)
        return np.split(self.ids, cuts[1:])


class Subwords:
    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a mail is text, not a command

    def encode(self, sentences: Sequence[str]) -> Tokens:
        # The space makes byte-level tokenisers read a sentence's first word as they read the others.
        ids = [self._tokenizer.encode(f" {sentence}", add_special_tokens=False).ids for sentence in sentences]
        return Tokens(np.fromiter(chain.from_iterable(ids), np.int64), np.cumsum([0, *map(len, ids)]))
