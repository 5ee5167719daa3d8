"""Drawing batches of mail for the second reader, each mail varied as it might really arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lurelens.model.reader.inputs import SENTENCES, TOKENS, pack

UNLABELLED = -100
LESSER_LURE = 0.3  # its share of the target, beside 1 for the best
# The chances of each change to a drawn mail.
NO_SUBJECT, NO_SENTENCE, BANNER, LATER_PASSAGE, PADDED = 0.15, 0.08, 0.15, 0.2, 0.12
MOST_PADDING = 5  # sentences


@dataclass(frozen=True, slots=True)
class ReaderInput:
    rows: list[np.ndarray]  # the tokens of each sentence, which may be more than one reading takes
    grades: list[int]  # of each: 2 for the best lure, 1 for another, else 0
    harmful: bool | None  # None for a passage that may have missed the lure
    ask: int = UNLABELLED
    category: int = UNLABELLED
    lure_trust: float = 1.0


class Batch(NamedTuple):
    ids: Tensor
    members: Tensor
    harm: Tensor  # 1, 0 or `UNLABELLED`
    lure: Tensor  # [mails, sentences]: each one's share, or all 0
    ask: Tensor
    category: Tensor


def to_batch(mails: Sequence[ReaderInput], device: torch.device) -> Batch:
    packed = pack([mail.rows for mail in mails])
    lure = np.zeros(packed["members"].shape[:2], np.float32)
    for row, mail in zip(lure, mails, strict=True):
        if any(mail.grades):
            shares = np.array([0, LESSER_LURE, 1])[mail.grades]
            row[: len(shares)] = mail.lure_trust * shares / shares.sum()
    harm = np.array([UNLABELLED if mail.harmful is None else mail.harmful for mail in mails], np.float32)
    asks, categories = np.array([mail.ask for mail in mails]), np.array([mail.category for mail in mails])
    arrays = (packed["ids"], packed["members"], harm, lure, asks, categories)
    return Batch(*(torch.from_numpy(array).to(device) for array in arrays))


def cut_to_fit(mail: ReaderInput) -> ReaderInput:
    """As much of its start as one reading takes."""
    fitting = min(SENTENCES, int(np.cumsum([len(row) for row in mail.rows]).searchsorted(TOKENS, "right")))
    return replace(mail, rows=mail.rows[:fitting], grades=mail.grades[:fitting])


def token_count(mail: ReaderInput) -> int:
    return sum(map(len, mail.rows))


class Drawer:
    def __init__(
        self, mails: Sequence[ReaderInput], chances: np.ndarray, banners: Sequence[np.ndarray], seed: int
    ) -> None:
        self.mails = mails
        self._chances = chances / chances.sum()
        self._banners = banners
        self._honest = [mail for mail in mails if not mail.harmful]
        self._generator = np.random.default_rng(seed)

    def batches(self, count: int, size: int) -> Iterator[list[ReaderInput]]:
        """Mails of like length go together, which spends little on padding."""
        # At even steps through the summed chances, so that no mail is drawn more often than its share.
        marks = (np.arange(count * size) + self._generator.random()) / (count * size)
        drawn = self._generator.permutation(self._chances.cumsum().searchsorted(marks).clip(max=len(self.mails) - 1))
        for first in range(0, len(drawn), 10 * size):
            pool = sorted((self._vary(self.mails[row]) for row in drawn[first : first + 10 * size]), key=token_count)
            for start in self._generator.permutation(range(0, len(pool), size)):
                yield pool[start : start + size]

    def _happens(self, chance: float) -> bool:
        return self._generator.random() < chance

    def _vary(self, mail: ReaderInput) -> ReaderInput:
        """The mail as it might be pasted, abridged, padded or stamped by a gateway."""
        if token_count(mail) > TOKENS and self._happens(LATER_PASSAGE):
            mail = self._later_passage(mail)
        sentences = list(zip(mail.rows, mail.grades, strict=True))
        is_dropped = self._generator.random(len(sentences)) < [NO_SUBJECT] + [NO_SENTENCE] * (len(sentences) - 1)
        kept = [one for one, dropped in zip(sentences, is_dropped, strict=True) if one[1] == 2 or not dropped]
        kept = kept if len(kept) > 2 else sentences
        if self._happens(PADDED):
            kept = self._padded(kept)
        elif self._banners and self._happens(BANNER):
            first = int(self._generator.integers(len(self._banners)))
            kept[1:1] = [(row, 0) for row in self._banners[first : first + int(self._generator.integers(1, 3))]]
        return cut_to_fit(replace(mail, rows=[row for row, _ in kept], grades=[grade for _, grade in kept]))

    def _later_passage(self, mail: ReaderInput) -> ReaderInput:
        """The subject and a passage, as a long mail is read. Any passage of honest mail is honest."""
        start = self._generator.integers(2, len(mail.rows))
        rows = mail.rows[:1] + mail.rows[start : start + self._generator.integers(2, SENTENCES)]
        return ReaderInput(rows, [0] * len(rows), None if mail.harmful else False)

    def _padded(self, sentences: list[tuple[np.ndarray, int]]) -> list[tuple[np.ndarray, int]]:
        """With a few sentences of an honest mail, which may bring its subject, or else with all of it at the end."""
        other = [(row, 0) for row in self._honest[self._generator.integers(len(self._honest))].rows]
        if self._happens(1 / 3):
            return sentences + other
        opening = other[: self._generator.integers(2, MOST_PADDING + 1)]
        while len(opening) > 1 and sum(len(row) for row, _ in opening) > TOKENS / 3:
            opening.pop()
        if self._happens(0.5) and len(sentences) > 2 and not sentences[0][1]:
            return opening + sentences[1:]
        return sentences[:1] + opening[1:] + sentences[1:]
