"""AI2TALE (Nguyen et al., ICLR 2025): a Bernoulli selector with a bottleneck and a random-mask step."""

from collections.abc import Iterator

import torch
from torch import Tensor

from lurelens.train.selector.methods.base import MailSelector, Selection, concrete
from lurelens.train.selector.methods.guidance import PlaceSelector, guidance_loss
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails

LEEWAY = 1.0  # how far the selector can move a sentence from its prior, if there is one


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        self.selector = (PlaceSelector if options.form == "guided" else MailSelector)(width)
        self.needs_coverage = options.coverage > 0

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        logits = self.selector(x, mails)
        return logits if mails.prior is None else mails.prior + LEEWAY * logits.tanh()

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        options = self.options
        is_printed = options.form == "printed"
        if options.random_mask and is_printed:  # Algorithm 1: a step of its own, for the classifier alone
            yield self.random_mask_loss(x.detach(), batch)
        logits = self.rank(x, batch.mails)
        loss = self.selection_loss(x, logits, batch)
        if options.random_mask and not is_printed:
            # As in the authors' code, the encoder learns from random masks too. Otherwise the penalty can shut
            # every sentence off before the encoder has learnt anything.
            loss = loss + self.random_mask_loss(x, batch)
        if options.form == "guided" or options.coverage or options.rest:
            loss = loss + guidance_loss(self.classifier(x), logits, batch, options)
        yield loss

    def penalty(self, x: Tensor, logits: Tensor, mails: Mails) -> Tensor:
        """Eq. 7, summed over each mail. Normalised vectors all have one length, so there it only counts sentences."""
        size = x.square().mean(1) if self.options.form == "normalised" else x.square().sum(1)
        return mails.sum(logits.sigmoid() * size).mean() / (2 * self.options.sigma**2)

    def selection_loss(self, x: Tensor, logits: Tensor, batch: Batch) -> Tensor:
        """Eq. 8."""
        error = self.class_loss(self._sent(x), concrete(logits, self.options.temperature), batch)
        return error + self.options.bottleneck * self.penalty(x, logits, batch.mails)

    def random_mask_loss(self, x: Tensor, batch: Batch) -> Tensor:
        """Eq. 9."""
        return self.class_loss(self._sent(x), concrete(torch.zeros_like(x[:, 0]), self.options.temperature), batch)

    def _sent(self, x: Tensor) -> Tensor:
        """Eq. 7 is the cost of N(x, σ²). Without that noise, the encoder escapes it by shrinking its vectors."""
        return x + self.options.sigma * torch.randn_like(x) if self.options.form in ("noisy", "guided") else x
