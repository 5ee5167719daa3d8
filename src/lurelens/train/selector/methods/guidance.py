"""Two terms, not of the paper, under which the lure wins. Neither uses a sentence label.

A greeting, a footer or a link's text tells a mail's label as well as its lure does, so the label cannot choose among
them. The sentence must also stand for its mail, and what is left unselected must look honest. The classifier then
learns what the selected sentences of phishing share, and the selector learns that from it.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lurelens.train.selector.methods.base import mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails

SOFTNESS = 0.5  # the weight of the selection's entropy, which keeps runners-up in play
REST_SHARPNESS = 0.3  # how much more the lowest-ranked sentences count as the rest


class PlaceSelector(nn.Module):
    """Reads a sentence with its place and length, and not with its mail, whose label it would learn and signal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = mlp(width + 3, 100, 100, 100, 1)

    def forward(self, x: Tensor, mails: Mails) -> Tensor:
        place, tokens = mails.position.float(), mails.tokens.float()
        shape = torch.stack((place.log1p(), (place == 0).float(), tokens.log() - 2), 1)
        return self.layers(torch.cat((x, shape), 1))[:, 0]


def guidance_loss(alone: Tensor, logits: Tensor, batch: Batch, options: Options) -> Tensor:
    """`alone` is the classifier's answer on each sentence by itself, and `logits` the selector's."""
    mails = batch.mails
    labels = mails.spread(batch.labels)
    log_chosen = mails.log_softmax(logits)
    cost = cross_entropy(alone, labels, reduction="none") - options.coverage * batch.coverage + SOFTNESS * log_chosen
    unselected = mails.log_softmax(-REST_SHARPNESS * logits.detach()).exp()
    not_honest = cross_entropy(alone, torch.zeros_like(labels), reduction="none")
    return mails.sum(log_chosen.exp() * cost + options.rest * unselected * not_honest).mean()
