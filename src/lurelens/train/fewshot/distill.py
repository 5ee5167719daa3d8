"""Distilling Step-by-Step (Hsieh et al., ACL Findings 2023): one T5 learns to write the label and the rationale."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lurelens.model.subwords import Subwords
from lurelens.train.fewshot.encoder import pad
from lurelens.train.fewshot.head import moments, standardise
from lurelens.train.fewshot.network import Classifier, Shot, batches
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.readout import fit_readout

LABEL_SHARE = 0.5  # the paper's α
IGNORED = -100  # Transformers' mark for a padded target


class Distill(Classifier):
    default_encoder = "google/flan-t5-small"
    auto_class = "AutoModelForSeq2SeqLM"
    default_steps = 15
    default_learning_rate = 1e-3
    uses_rationales = True

    label_texts: Tensor
    label_inputs: Tensor
    weights: Tensor
    bias: Tensor

    def __init__(self, model: Any, tokenizer: Any, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options)
        self.model = model
        self.subwords = Subwords(tokenizer.backend_tokenizer.to_str())
        self._predict, self._explain = self.encode(["predict:"]), self.encode(["explain:"])
        self._end = torch.tensor([tokenizer.eos_token_id])
        names = [self.encode([name]) for name in classes]
        if len({tuple(name.tolist()) for name in names}) < len(classes):  # T5 has no tokens for most scripts
            names = [self.encode([str(number)]) for number in range(len(classes))]
        self.register_buffer("label_texts", self._as_targets(names))
        self.register_buffer("label_inputs", model.prepare_decoder_input_ids_from_labels(self.label_texts))
        self.register_buffer("weights", torch.eye(len(classes)))
        self.register_buffer("bias", torch.zeros(len(classes)))

    def logits(self, mails: list[Tensor]) -> Tensor:
        return (self.likelihoods(mails)[:, None] * self.weights).sum(2) + self.bias  # a matmul would drop to 16 bits

    @torch.no_grad()
    def settle(self, shots: list[Shot]) -> None:
        """After few steps the decoder still prefers one label's wording for all mail. A readout takes that out."""
        likelihoods = torch.cat([self.likelihoods([shot.mail for shot in batch]) for batch in batches(shots)])
        centre, scale = moments(likelihoods)
        labels = np.array([shot.label for shot in shots])
        weights, bias = map(torch.from_numpy, fit_readout(standardise(likelihoods).cpu().numpy(), labels))
        self.weights = weights.to(self.device) / scale
        self.bias = bias.to(self.device) - self.weights @ centre

    def likelihoods(self, mails: list[Tensor]) -> Tensor:
        """The log-likelihood that the decoder writes each label."""
        ids, mask = pad([torch.cat([self._predict, mail, self._end]) for mail in mails], self.model.device)
        count = len(self.classes)
        read = self.model.get_encoder()(input_ids=ids, attention_mask=mask)[0]
        written = self.model(
            encoder_outputs=(read.repeat(count, 1, 1),),
            attention_mask=None if mask is None else mask.repeat(count, 1),
            decoder_input_ids=self.label_inputs.repeat_interleave(len(mails), 0),
            use_cache=False,
        ).logits
        texts = self.label_texts.repeat_interleave(len(mails), 0)
        per_token = written.float().log_softmax(-1).gather(2, texts.clamp(min=0)[..., None])[..., 0]
        return (per_token * (texts != IGNORED)).sum(1).view(count, -1).T

    def loss(self, shots: list[Shot]) -> Tensor:
        loss = self._writing_loss(self._predict, shots, self.label_texts[[shot.label for shot in shots]])
        if explained := [shot for shot in shots if len(shot.rationale)]:
            rationales = self._as_targets([shot.rationale for shot in explained])
            return LABEL_SHARE * loss + (1 - LABEL_SHARE) * self._writing_loss(self._explain, explained, rationales)
        return loss

    def _as_targets(self, texts: list[Tensor]) -> Tensor:
        targets = [torch.cat([text, self._end]) for text in texts]
        return pad_sequence(targets, batch_first=True, padding_value=IGNORED).to(self.model.device)

    def _writing_loss(self, prefix: Tensor, shots: list[Shot], targets: Tensor) -> Tensor:
        ids, mask = pad([torch.cat([prefix, shot.mail, self._end]) for shot in shots], self.model.device)
        return self.model(input_ids=ids, attention_mask=mask, labels=targets, use_cache=False).loss
