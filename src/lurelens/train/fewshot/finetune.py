"""Full fine-tuning: every weight of the encoder trains."""

from typing import Any

from lurelens.train.fewshot.head import HeadClassifier
from lurelens.train.fewshot.options import FewShotOptions


class FineTune(HeadClassifier):
    default_steps = 10
    default_learning_rate = 1e-4

    def __init__(self, model: Any, tokenizer: Any, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(model, tokenizer, classes, options)
        for name, weights in self.encoder.named_parameters():
            weights.requires_grad_("pooler" not in name)  # the head reads [cls] itself
