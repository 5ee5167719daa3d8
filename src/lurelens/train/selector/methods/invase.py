"""INVASE (Yoon et al., ICLR 2019): an actor draws hard masks, rewarded by how a critic does against a baseline."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from lurelens.train.selector.methods.base import MailSelector, Selection, mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        self.actor = MailSelector(width)  # as the AI2TALE paper gives it
        self.baseline = mlp(width, 100, 100, 2)

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        return self.actor(x.detach(), mails)

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        mails = batch.mails
        mask = torch.bernoulli(self.rank(x, mails).detach().sigmoid())

        def errors() -> tuple[Tensor, Tensor]:
            critic, baseline = self.classify(x, mask, mails), self.baseline(self.pool(x, torch.ones_like(mask), mails))
            return cross_entropy(critic, batch.labels, reduction="none"), cross_entropy(
                baseline, batch.labels, reduction="none"
            )

        yield torch.add(*errors()).mean()
        with torch.no_grad():
            critic_error, baseline_error = errors()
        logits = self.rank(x, mails)
        log_likelihood = -mails.sum(binary_cross_entropy_with_logits(logits, mask, reduction="none"))
        sparsity = self.options.bottleneck * mails.mean(logits.sigmoid())
        yield (sparsity - (baseline_error - critic_error) * log_likelihood).mean()
