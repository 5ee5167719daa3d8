"""DualLM (Greenewald et al., AAAI 2025): trained perturbations in a frozen encoder, guided by rationales."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from lurelens.train.fewshot.encoder import slots
from lurelens.train.fewshot.head import HeadClassifier, standardise
from lurelens.train.fewshot.network import RATIONALE_TOKENS, Shot, label_loss
from lurelens.train.fewshot.options import FewShotOptions


def pool_rationales(states: Tensor, lengths: list[int]) -> Tensor:
    """max-pooling(R): the maximum over the final states of the rationale's tokens, which follow [cls]."""
    is_beyond = torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]
    return states[:, 1 : 1 + max(lengths)].masked_fill(is_beyond[..., None].to(states.device), -torch.inf).amax(1)


def alignment_loss(summaries: Tensor, targets: Tensor, centred: bool) -> Tensor:
    """Eq. 4. As printed it is mostly the gap between the two means, which says nothing about any one mail."""
    if centred:
        return (standardise(summaries) - standardise(targets)).square().sum(1).mean()
    return mse_loss(summaries, targets)


class DualLM(HeadClassifier):
    default_steps = 20
    default_learning_rate = 0.03
    uses_rationales = True

    def __init__(self, model: Any, tokenizer: Any, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(model, tokenizer, classes, options, RATIONALE_TOKENS + options.perturbations)
        self.perturbations = nn.Parameter(self.encoder.embed(self.encoder.mask.repeat(options.perturbations)))
        self._slots = slots(options.perturbations)
        self._targets: dict[Shot, Tensor] = {}  # each rationale's pooled states when it was last shown

    def states(self, mails: list[Tensor]) -> Tensor:
        return self.encoder([[mail, self._slots] for mail in mails], self.perturbations)

    def loss(self, shots: list[Shot]) -> Tensor:
        """Eq. 3 plus λ times Eq. 4.

        A rationale names the label, and no mail comes with one at scan time. With `rationale_dropout`, steps hide
        it, and pull the bare mail's [cls] towards the rationale as it was last seen.
        """
        rows = [row for row, shot in enumerate(shots) if len(shot.rationale)]
        if torch.rand(()) < self.options.rationale_dropout:
            if any(shots[row] not in self._targets for row in rows):
                with torch.no_grad():
                    self._show(shots, rows)
            summaries = self.states([shot.mail for shot in shots])[:, 0]
            targets = [self._targets[shots[row]] for row in rows]
        else:
            summaries, targets = self._show(shots, rows)
        loss = label_loss(self.head(standardise(summaries)), shots)
        if not rows:
            return loss
        return loss + self.options.alignment * alignment_loss(
            summaries[rows], torch.stack(targets), self.options.centred
        )

    def _show(self, shots: list[Shot], rows: list[int]) -> tuple[Tensor, list[Tensor]]:
        """Eq. 2: [cls], rationale, mail, perturbations, [sep]. Gives each [cls], and those rows' pooled rationales."""
        states = self.states([torch.cat([shot.rationale, shot.mail]) for shot in shots])
        targets = list(pool_rationales(states[rows], [len(shots[row].rationale) for row in rows])) if rows else []
        self._targets |= {shots[row]: target.detach() for row, target in zip(rows, targets, strict=True)}
        return states[:, 0], targets
