"""What the neural methods share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from lurelens.model.subwords import Subwords
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.pretrained import half_precision

RATIONALE_TOKENS = 64
BATCH = 40  # ten shots of four classes are one batch


@dataclass(eq=False)
class Shot:
    mail: Tensor  # token ids, without special ones; they stay on the CPU until they are in a batch
    rationale: Tensor  # empty when there is none
    label: int


def batches(items: list[Any]) -> list[list[Any]]:
    """As few as fit, and of about one size."""
    count = -(-len(items) // BATCH)
    return [items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)]


def label_loss(logits: Tensor, shots: list[Shot]) -> Tensor:
    return cross_entropy(logits, torch.tensor([shot.label for shot in shots], device=logits.device))


class Classifier(nn.Module):
    """Each method is built from a pretrained model, its tokeniser, the classes and the options."""

    default_encoder: ClassVar[str] = "distilbert/distilbert-base-uncased"
    auto_class: ClassVar[str] = "AutoModel"  # of Transformers
    default_steps: ClassVar[int]
    default_learning_rate: ClassVar[float]
    uses_rationales: ClassVar[bool] = False

    subwords: Subwords

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__()
        self.classes = classes
        self.options = options
        self.learning_rate = options.learning_rate or self.default_learning_rate

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def logits(self, mails: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        """The class logits of one passage. This is the exported graph."""
        return self.logits([ids])[0]

    def loss(self, shots: list[Shot]) -> Tensor:
        return label_loss(self.logits([shot.mail for shot in shots]), shots)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.trained_weights().values()}]

    def settle(self, shots: list[Shot]) -> None:
        """Whatever must follow the steps before the network can judge a mail by itself."""

    def encode(self, sentences: list[str], limit: int | None = None) -> Tensor:
        """The text's opening tokens."""
        return torch.from_numpy(self.subwords.encode(sentences).ids[: limit or self.options.max_tokens])

    @torch.no_grad()
    def predict(self, mails: list[Tensor]) -> list[str]:
        with half_precision(self.device):
            logits = torch.cat([self.logits(batch) for batch in batches(mails)])
        return [self.classes[index] for index in logits.argmax(1).tolist()]

    def trained_weights(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def trained_parameters(self) -> int:
        return sum(value.numel() for value in self.trained_weights().values())
