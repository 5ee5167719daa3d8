"""Sums, maxima and softmax over packed rows: what padding and masks would otherwise do."""

from typing import NamedTuple

import torch
from torch import Tensor

from lurelens.train.export import OPSET

LOWEST = -1e9


def _scatter(values: Tensor, index: Tensor, count: int, reduction: str, start: float) -> Tensor:
    base = values.new_full((count, *values.shape[1:]), start)
    if torch.onnx.is_in_onnx_export():
        # The exporter's own choice, ScatterElements, runs about forty times slower.
        inputs = (base, index[:, None], values)
        return torch.onnx.ops.symbolic(
            "ScatterND", inputs, {"reduction": reduction}, dtype=values.dtype, shape=base.shape, version=OPSET
        )
    if reduction == "add":
        return base.index_add(0, index, values)
    return base.scatter_reduce(0, index.view(-1, *[1] * (values.dim() - 1)).expand_as(values), values, "amax")


def segment_sum(values: Tensor, index: Tensor, count: int) -> Tensor:
    return _scatter(values, index, count, "add", 0.0)


def segment_max(values: Tensor, index: Tensor, count: int) -> Tensor:
    return _scatter(values, index, count, "max", LOWEST)


class Mails(NamedTuple):
    """Which mail each packed sentence belongs to."""

    mail: Tensor
    position: Tensor
    counts: Tensor
    tokens: Tensor  # of each sentence
    prior: Tensor | None = None

    def sum(self, values: Tensor) -> Tensor:
        return segment_sum(values, self.mail, self.counts.shape[0])

    def max(self, values: Tensor) -> Tensor:
        return segment_max(values, self.mail, self.counts.shape[0])

    def mean(self, values: Tensor) -> Tensor:
        return self.sum(values) / self.counts.view(-1, *[1] * (values.dim() - 1))

    def spread(self, values: Tensor) -> Tensor:
        """Each mail's row, for each of its sentences."""
        return values.index_select(0, self.mail)

    def log_softmax(self, scores: Tensor) -> Tensor:
        shifted = scores - self.spread(self.max(scores.detach()))
        return shifted - self.spread(self.sum(shifted.exp()).log())

    def top(self, scores: Tensor, count: int = 1) -> Tensor:
        """A hard mask on each mail's `count` best sentences; the first of equals."""
        earliness = torch.where(scores == self.spread(self.max(scores)), -self.position.float(), LOWEST)
        best = earliness == self.spread(self.max(earliness))
        if count == 1:
            return best.float()
        return torch.maximum(best.float(), self.top(torch.where(best, LOWEST, scores), count - 1))

    def coverage(self, rows: Tensor) -> Tensor:
        """The cosine of each sentence's row and the sum of its mail's."""
        return torch.cosine_similarity(rows, self.spread(self.sum(rows)))

    def neighbours(self, rows: Tensor) -> Tensor:
        """Each sentence's row between the one before and the one after it, with zeros past the mail's ends."""
        edge = torch.zeros_like(rows[:1])
        before = torch.cat((edge, rows))[:-1] * (self.position > 0)[:, None]
        after = torch.cat((rows, edge))[1:] * (self.position < self.spread(self.counts) - 1)[:, None]
        return torch.cat((before, rows, after), 1)
