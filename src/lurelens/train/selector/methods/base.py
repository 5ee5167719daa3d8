"""What the paper's six methods share: normalisation, pooling, the classifier, and inference from the top sentences."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lurelens.train.selector.network import Batch, SelectorHead
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails

DROPOUT = 0.2


def mlp(*widths: int, dropout: float = DROPOUT) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += (nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout))
    return nn.Sequential(*layers[:-2])


def gumbel(like: Tensor) -> Tensor:
    return -(-torch.rand_like(like).clamp(1e-9, 1 - 1e-7).log()).log()


def concrete(logits: Tensor, temperature: float) -> Tensor:
    """A relaxed Bernoulli sample."""
    return ((logits + gumbel(logits) - gumbel(logits)) / temperature).sigmoid()


class MailSelector(nn.Module):
    """The paper's ω(X): three hidden layers, on each sentence beside the mean of its mail."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = mlp(2 * width, 100, 100, 100, 1)

    def forward(self, x: Tensor, mails: Mails) -> Tensor:
        return self.layers(torch.cat((x, mails.spread(mails.mean(x))), 1))[:, 0]


class Selection(SelectorHead):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__()
        self.options = options
        is_normalised = options.form == "normalised"
        self.normalise = nn.LayerNorm(width, elementwise_affine=False) if is_normalised else nn.Identity()
        self.classifier = mlp(width, 100, 100, 2)

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        """A logit per sentence; the highest is selected."""
        raise NotImplementedError

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        raise NotImplementedError

    def pool(self, x: Tensor, mask: Tensor, mails: Mails) -> Tensor:
        total = mails.sum(x * mask[:, None])
        # Divided, a classifier that learns on many sentences sees the same scale when it is tested on one.
        return total if self.options.form == "printed" else total / mails.sum(mask).clamp(min=1)[:, None]

    def classify(self, x: Tensor, mask: Tensor, mails: Mails) -> Tensor:
        return self.classifier(self.pool(x, mask, mails))

    def class_loss(self, x: Tensor, mask: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(self.classify(x, mask, batch.mails), batch.labels)

    def losses(self, vectors: Tensor, batch: Batch) -> Iterator[Tensor]:
        return self.objectives(self.normalise(vectors), batch)

    def infer(self, vectors: Tensor, mails: Mails) -> tuple[Tensor, Tensor]:
        x = self.normalise(vectors)
        scores = self.rank(x, mails)
        logits = self.classify(x, mails.top(scores, self.options.selected), mails)
        # Shares of the mail, since probabilities near 1 would tie.
        return logits[:, 1] - logits[:, 0], mails.log_softmax(scores).exp()
