"""DualLM (Greenewald et al., AAAI 2025): trained perturbations in a frozen encoder, guided by rationales."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from lurelens.train.fewshot.head import HeadOnly
from lurelens.train.fewshot.network import RATIONALE_TOKENS, ClassifierInput
from lurelens.train.fewshot.options import FewShotOptions


class DualLM(HeadOnly):
    default_epochs = 10
    uses_rationales = True
    settings = ("max_tokens", "perturbations", "alignment", "rationale_dropout")

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options, extra_tokens=RATIONALE_TOKENS + options.perturbations)
        # Random vectors read as gibberish and cost accuracy; the encoder is used to masks.
        masks = self.encoder.embed([self.encoder.tokenizer.mask_token_id] * options.perturbations)
        self.perturbations = nn.Parameter(masks.clone())
        self._targets: dict[ClassifierInput, Tensor] = {}  # each rationale's pooled states when it was last shown

    def states(self, mails: list[Tensor]) -> Tensor:
        return self.encoder([[self.encoder.embed(mail), self.perturbations] for mail in mails])

    def features(self, mails: list[Tensor]) -> Tensor:
        return self.states(mails)[:, 0]

    def guided_states(self, inputs: list[ClassifierInput]) -> Tensor:
        """Eq. 2: [cls], rationale, mail, perturbations, [sep]."""
        return self.states([torch.cat([one.rationale, one.mail]) for one in inputs])

    def head_inputs(self, inputs: list[ClassifierInput]) -> Tensor:
        return super().head_inputs(inputs) if self.options.rationale_dropout else self.guided_states(inputs)[:, 0]

    def loss(self, inputs: list[ClassifierInput]) -> Tensor:
        """Eq. 3 plus λ times Eq. 4.

        A rationale names the label, and no mail comes with one at scan time. With `rationale_dropout`, some steps hide
        it, and pull the bare mail's [cls] towards the rationale as it was last seen.
        """
        if torch.rand(()) < self.options.rationale_dropout:
            states, targets = self.states([one.mail for one in inputs]), self._targets
        else:
            states = self.guided_states(inputs)
            targets = {
                one: row[1 : 1 + len(one.rationale)].amax(0)
                for one, row in zip(inputs, states, strict=True)
                if len(one.rationale)
            }
            self._targets |= {one: target.detach() for one, target in targets.items()}
        gaps = [mse_loss(row[0], targets[one]) for one, row in zip(inputs, states, strict=True) if one in targets]
        return self.label_loss(states[:, 0], inputs) + self.options.alignment * sum(gaps) / len(inputs)
