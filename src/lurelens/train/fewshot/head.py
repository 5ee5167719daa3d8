"""A linear head on an encoder's [cls] state, and the method that trains nothing else."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lurelens.train.fewshot.encoder import FrozenEncoder
from lurelens.train.fewshot.network import Classifier, Shot, batches, label_loss
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.readout import fit_readout

HEAD_LEARNING_RATE = 0.04


def moments(states: Tensor) -> tuple[Tensor, Tensor]:
    """The rows' mean, and the root of their mean squared distance from it."""
    centre = states.mean(0)
    return centre, ((states - centre).square().sum(1).mean() + 1e-12).sqrt()


def standardise(states: Tensor) -> Tensor:
    """An encoder's states are nearly the same for all texts. This leaves what tells them apart, at length one."""
    centre, scale = moments(states)
    return (states - centre) / scale


class HeadClassifier(Classifier):
    """States are standardised by their batch in training, and by all the shots afterwards."""

    centre: Tensor
    scale: Tensor

    def __init__(
        self, model: Any, tokenizer: Any, classes: list[str], options: FewShotOptions, extra_tokens: int = 0
    ) -> None:
        super().__init__(classes, options)
        self.encoder = FrozenEncoder(model, tokenizer, options.max_tokens + extra_tokens)
        self.subwords = self.encoder.subwords
        self.head = nn.Linear(model.config.hidden_size, len(classes))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.register_buffer("centre", torch.zeros(model.config.hidden_size))
        self.register_buffer("scale", torch.ones(()))

    def states(self, mails: list[Tensor]) -> Tensor:
        return self.encoder([[mail] for mail in mails])

    def logits(self, mails: list[Tensor]) -> Tensor:
        return self.head((self.states(mails)[:, 0] - self.centre) / self.scale)

    def loss(self, shots: list[Shot]) -> Tensor:
        return label_loss(self.head(standardise(self.states([shot.mail for shot in shots])[:, 0])), shots)

    def parameter_groups(self) -> list[dict[str, Any]]:
        others = [value for name, value in self.trained_weights().items() if not name.startswith("head.")]
        return [{"params": self.head.parameters(), "lr": HEAD_LEARNING_RATE}, {"params": others}]

    @torch.no_grad()
    def summaries(self, shots: list[Shot]) -> Tensor:
        return torch.cat([self.states([shot.mail for shot in batch])[:, 0].clone() for batch in batches(shots)])

    def settle(self, shots: list[Shot]) -> None:
        self.centre, self.scale = moments(self.summaries(shots))


class HeadOnly(HeadClassifier):
    """With the encoder frozen the problem is convex, so the head is solved for, not stepped towards."""

    default_steps = 0
    default_learning_rate = 0.0

    @torch.no_grad()
    def settle(self, shots: list[Shot]) -> None:
        summaries = self.summaries(shots)
        self.centre, self.scale = moments(summaries)
        labels = np.array([shot.label for shot in shots])
        weights, bias = fit_readout(standardise(summaries).cpu().numpy(), labels, self.options.penalty)
        self.head.weight.copy_(torch.from_numpy(weights))
        self.head.bias.copy_(torch.from_numpy(bias))
