"""Full fine-tuning: every weight of the encoder trains."""

from lurelens.train.fewshot.head import HeadOnly
from lurelens.train.fewshot.options import FewShotOptions


class FineTune(HeadOnly):
    default_epochs = 5
    learning_rate = 2e-5

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options)
        for name, weights in self.encoder.named_parameters():
            weights.requires_grad_("pooler" not in name)  # the head reads [cls] itself
