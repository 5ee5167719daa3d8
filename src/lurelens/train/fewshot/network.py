"""What the neural methods share: features from a pretrained model, under a linear head."""

from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lurelens.model.subwords import Subwords
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.readout import fit_readout, spread

RATIONALE_TOKENS = 64
BATCH = 4


@dataclass(eq=False)
class ClassifierInput:
    mail: Tensor  # token ids, without special ones
    rationale: Tensor  # empty when there is none
    label: int


def batches(inputs: list[ClassifierInput]) -> list[list[ClassifierInput]]:
    return [inputs[start : start + BATCH] for start in range(0, len(inputs), BATCH)]


class LinearHead(nn.Module):
    """A linear layer on centred, scaled features: an encoder's states differ little from one mail to the next."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, classes)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))

    def forward(self, features: Tensor) -> Tensor:
        return self.linear((features - self.centre) / self.scale)

    @torch.no_grad()
    def fit(self, features: Tensor, labels: list[int]) -> None:
        self.centre.copy_(features.mean(0))
        centred = (features - self.centre).cpu().numpy()
        self.scale.fill_(spread(centred))
        weights, bias = fit_readout(centred / self.scale.item(), np.array(labels))
        self.linear.weight.copy_(torch.from_numpy(weights))
        self.linear.bias.copy_(torch.from_numpy(bias))


class Classifier(nn.Module):
    default_encoder: ClassVar[str] = "distilbert/distilbert-base-uncased"
    default_epochs: ClassVar[int] = 10
    learning_rate: ClassVar[float] = 1e-3
    uses_rationales: ClassVar[bool] = False
    settings: ClassVar[tuple[str, ...]] = ("max_tokens",)  # the options that the card records

    subwords: Subwords
    head: LinearHead

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__()
        self.classes = classes
        self.options = options
        self.encoder_name = options.encoder or self.default_encoder
        self.epochs = self.default_epochs if options.epochs is None else options.epochs

    def features(self, mails: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        """The class logits of one passage. This is the exported graph."""
        return self.head(self.features([ids]))[0]

    def loss(self, inputs: list[ClassifierInput]) -> Tensor:
        return self.label_loss(self.features([one.mail for one in inputs]), inputs)

    def label_loss(self, features: Tensor, inputs: list[ClassifierInput]) -> Tensor:
        labels = torch.tensor([one.label for one in inputs], device=features.device)
        return cross_entropy(self.head(features), labels)

    def head_inputs(self, inputs: list[ClassifierInput]) -> Tensor:
        return self.features([one.mail for one in inputs])

    @torch.no_grad()
    def fit_head(self, inputs: list[ClassifierInput]) -> None:
        self.head.fit(torch.cat([self.head_inputs(batch) for batch in batches(inputs)]), [one.label for one in inputs])

    def encode(self, sentences: list[str], limit: int | None = None) -> Tensor:
        """The text's opening tokens."""
        ids = self.subwords.encode(sentences).ids[: limit or self.options.max_tokens]
        return torch.from_numpy(ids).to(self.head.centre.device)

    @torch.no_grad()
    def predict(self, mails: list[list[str]]) -> list[str]:
        """Each mail's class, from its first passage alone."""
        return [self.classes[int(self(self.encode(mail)).argmax())] for mail in mails]

    def trained_state(self) -> dict[str, Tensor]:
        trained = ((name, value) for name, value in self.named_parameters() if value.requires_grad)
        return {name: value.detach().clone() for name, value in chain(trained, self.head.named_buffers("head"))}

    def trained_parameters(self) -> int:
        return sum(value.numel() for value in self.parameters() if value.requires_grad)
