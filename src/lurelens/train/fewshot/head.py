"""Head-only training: a linear layer on a frozen encoder's [cls] state."""

from torch import Tensor

from lurelens.train.fewshot.encoder import FrozenEncoder
from lurelens.train.fewshot.network import Classifier, LinearHead
from lurelens.train.fewshot.options import FewShotOptions


class HeadOnly(Classifier):
    default_epochs = 0  # the head is solved for, not stepped towards

    def __init__(self, classes: list[str], options: FewShotOptions, extra_tokens: int = 0) -> None:
        super().__init__(classes, options)
        self.encoder = FrozenEncoder(self.encoder_name, options.max_tokens + extra_tokens)
        self.subwords = self.encoder.subwords
        self.head = LinearHead(self.encoder.model.config.hidden_size, len(classes))

    def features(self, mails: list[Tensor]) -> Tensor:
        return self.encoder([[self.encoder.embed(mail)] for mail in mails])[:, 0]
