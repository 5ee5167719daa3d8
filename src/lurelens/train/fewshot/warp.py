"""WARP (Hambardzumyan et al., ACL 2021): trained prompts around a mask token in a frozen masked language model."""

from typing import Any

import torch
from torch import Tensor, nn

from lurelens.train.fewshot.encoder import FrozenEncoder, slots
from lurelens.train.fewshot.network import Classifier
from lurelens.train.fewshot.options import FewShotOptions

BEFORE_MASK, AFTER_MASK = "The following email is", ":"  # the words that the nearest prompts start from


class Warp(Classifier):
    """It starts as a cloze question whose answers are the classes' names."""

    auto_class = "AutoModelForMaskedLM"
    default_steps = 20
    default_learning_rate = 0.006

    def __init__(self, model: Any, tokenizer: Any, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options)
        self.encoder = FrozenEncoder(model, tokenizer, options.max_tokens + options.perturbations + 1)
        self.subwords = self.encoder.subwords
        vocabulary = model.get_output_embeddings()
        self.head = _label_words(vocabulary, [self.encode([name.lower()]) for name in classes])
        # The class vectors take the place of the vocabulary projection.
        model.set_submodule(next(name for name, part in model.named_modules() if part is vocabulary), nn.Identity())
        self._before, self._after = slots(options.perturbations).tensor_split(2)
        masks = self.encoder.mask.repeat(options.perturbations)
        before = torch.cat([masks, self.encode([BEFORE_MASK])]).flip(0)[: len(self._before)].flip(0)
        after = torch.cat([self.encode([AFTER_MASK]), masks])[: len(self._after)]
        self.prompts = nn.Parameter(self.encoder.embed(torch.cat([before, after])))

    def logits(self, mails: list[Tensor]) -> Tensor:
        states = self.encoder([[self._before, self.encoder.mask, self._after, mail] for mail in mails], self.prompts)
        return self.head(states[:, 1 + len(self._before)])


@torch.no_grad()
def _label_words(vocabulary: nn.Linear, names: list[Tensor]) -> nn.Linear:
    """A head that gives each class the mean score of its name's tokens."""
    head = nn.Linear(vocabulary.in_features, len(names))
    for index, name in enumerate(names):
        if len(name):
            head.weight[index] = vocabulary.weight[name].mean(0)
            head.bias[index] = 0.0 if vocabulary.bias is None else vocabulary.bias[name].mean()
    return head
