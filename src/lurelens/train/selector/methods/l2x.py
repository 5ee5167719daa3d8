"""L2X (Chen et al., ICML 2018): a Gumbel-softmax sample of k sentences, with no penalty."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from lurelens.train.selector.methods.base import DROPOUT, Selection, gumbel, mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        # A linear layer on three neighbours is a convolution of width 3 across sentences.
        self.shared = nn.Linear(3 * width, 100)
        self.whole = nn.Linear(100, 100)
        self.local = nn.ModuleList((nn.Linear(300, 50), nn.Linear(150, 50)))
        self.score = nn.Sequential(nn.Dropout(DROPOUT), mlp(150, 50, 1, dropout=0.0))

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        local = self.shared(mails.neighbours(x)).relu()
        whole = self.whole(mails.max(local)).relu()
        for layer in self.local:
            local = layer(mails.neighbours(local)).relu()
        return self.score(torch.cat((mails.spread(whole), local), 1))[:, 0]

    def sample(self, logits: Tensor, mails: Mails) -> Tensor:
        """The largest of k draws, for each sentence."""
        draws = logits[:, None].expand(-1, self.options.selected)
        return mails.log_softmax((draws + gumbel(draws)) / self.options.temperature).exp().amax(1)

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        yield self.class_loss(x, self.sample(self.rank(x, batch.mails), batch.mails), batch)
