"""AI2TALE (Nguyen et al., ICLR 2025): a Bernoulli selector with a bottleneck and a random-mask step."""

from collections.abc import Iterator

import torch
from torch import Tensor

from lurelens.train.selector.methods.base import Selection, concrete, mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails

LEEWAY = 1.0  # how far the selector can move a sentence from its prior, if there is one


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        self.selector = mlp(2 * width, 100, 100, 100, 1)

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        # The paper's ω(X) reads the whole mail.
        logits = self.selector(torch.cat((x, mails.spread(mails.mean(x))), 1))[:, 0]
        return logits if mails.prior is None else mails.prior + LEEWAY * logits.tanh()

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        options = self.options
        coin_flips = concrete(torch.zeros_like(x[:, 0]), options.temperature)
        if options.random_mask:  # Eq. 9 updates the classifier alone
            yield self.class_loss(x.detach(), coin_flips, batch)
        logits = self.rank(x, batch.mails)
        # Per dimension when normalised, so that λ does not depend on the encoder's width.
        size = x.square().mean(1) if self.is_normalised else x.square().sum(1)
        penalty = batch.mails.sum(logits.sigmoid() * size).mean() / (2 * options.sigma**2)
        loss = self.class_loss(x, concrete(logits, options.temperature), batch) + options.bottleneck * penalty  # Eq. 8
        if options.random_mask and self.is_normalised:
            # As in the authors' code, the encoder learns from random masks too. Otherwise the penalty can shut
            # every sentence off before the encoder has learnt anything.
            loss = loss + self.class_loss(x, coin_flips, batch)
        yield loss
