"""AIM (Vo et al., ICLR 2023): an additive explainer with a weight per sentence and class.

Its black box is the shared classifier, which learns from whole mails in the same run and gets no gradient from
the explainer. The approximator learns the true labels; a masked mail has none, so there the black box answers.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lurelens.train.selector.methods.base import Selection, concrete, mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails

ALPHA = 1.8


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        self.explainer = mlp(width, 250, 250, 2)
        self.context = nn.LSTM(width, 100, batch_first=True, bidirectional=True)
        self.selector = mlp(200, 100, 100, 1)
        self.convolution = nn.Linear(3 * width, 250)
        self.approximator = nn.Linear(250, 2)

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        whole = self.classify(x, torch.ones_like(x[:, 0]), mails)
        weights = self.explainer(x)
        return torch.where(mails.spread(whole[:, 1] > whole[:, 0]), weights[:, 1], weights[:, 0])

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        mails = batch.mails
        whole = self.classify(x, torch.ones_like(x[:, 0]), mails)
        black_box_loss = cross_entropy(whole, batch.labels)
        x = x.detach()
        mask = concrete(self._select(x, mails), self.options.temperature)
        with torch.no_grad():
            masked = self.classify(x, mask, mails)
        weights = self.explainer(x)
        approximation = self.approximator(mails.max(self.convolution(mails.neighbours(x * mask[:, None])).relu()))
        yield (
            black_box_loss
            + cross_entropy(mails.sum(weights * mask[:, None]), masked.argmax(1))
            + ALPHA * cross_entropy(approximation, batch.labels)
            + self.options.bottleneck * (mails.sum(weights.square()) + 1e-8).sqrt().sum()
        )

    def _select(self, x: Tensor, mails: Mails) -> Tensor:
        padded = x.new_zeros(len(mails.counts), int(mails.counts.max()), x.shape[1])
        padded[mails.mail, mails.position] = x
        states, _ = self.context(
            pack_padded_sequence(padded, mails.counts.cpu(), batch_first=True, enforce_sorted=False)
        )
        return self.selector(pad_packed_sequence(states, batch_first=True)[0][mails.mail, mails.position])[:, 0]
