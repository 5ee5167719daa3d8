"""Distilling Step-by-Step (Hsieh et al., ACL Findings 2023): one T5 learns to write the label and the rationale."""

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lurelens.model.subwords import Subwords
from lurelens.train.fewshot.encoder import pad
from lurelens.train.fewshot.network import Classifier, ClassifierInput, LinearHead
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.pretrained import load_pretrained

LABEL_SHARE = 0.5  # the paper's α
IGNORED = -100  # Transformers' mark for a padded target


class Distill(Classifier):
    default_encoder = "google/flan-t5-small"
    learning_rate = 3e-4
    uses_rationales = True

    predict_prefix: Tensor
    explain_prefix: Tensor
    end: Tensor
    label_texts: Tensor
    label_inputs: Tensor

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options)
        self.model, tokenizer = load_pretrained(self.encoder_name, "AutoModelForSeq2SeqLM", attn_implementation="eager")
        self.subwords = Subwords(tokenizer.backend_tokenizer.to_str())
        self.head = LinearHead(len(classes), len(classes))
        self.register_buffer("predict_prefix", self.encode(["predict:"]))
        self.register_buffer("explain_prefix", self.encode(["explain:"]))
        self.register_buffer("end", torch.tensor([tokenizer.eos_token_id]))
        names = [self.encode([name]) for name in classes]
        if len({tuple(name.tolist()) for name in names}) < len(classes):  # T5 has no tokens for most scripts
            names = [self.encode([str(number)]) for number in range(len(classes))]
        self.register_buffer("label_texts", self._as_targets(names))
        self.register_buffer("label_inputs", self.model.prepare_decoder_input_ids_from_labels(self.label_texts))

    def features(self, mails: list[Tensor]) -> Tensor:
        """How likely the decoder is to write each label."""
        return torch.stack([self._label_likelihoods(mail) for mail in mails])

    def loss(self, inputs: list[ClassifierInput]) -> Tensor:
        loss = self._writing_loss(self.predict_prefix, inputs, self.label_texts[[one.label for one in inputs]])
        if explained := [one for one in inputs if len(one.rationale)]:
            rationales = self._as_targets([one.rationale for one in explained])
            return LABEL_SHARE * loss + (1 - LABEL_SHARE) * self._writing_loss(
                self.explain_prefix, explained, rationales
            )
        return loss

    def _as_targets(self, texts: list[Tensor]) -> Tensor:
        return pad_sequence([torch.cat([text, self.end]) for text in texts], batch_first=True, padding_value=IGNORED)

    def _writing_loss(self, prefix: Tensor, inputs: list[ClassifierInput], targets: Tensor) -> Tensor:
        ids, mask = pad([torch.cat([prefix, one.mail, self.end]) for one in inputs])
        return self.model(input_ids=ids, attention_mask=mask, labels=targets, use_cache=False).loss

    def _label_likelihoods(self, mail: Tensor) -> Tensor:
        read = self.model.get_encoder()(input_ids=torch.cat([self.predict_prefix, mail, self.end])[None])[0]
        shared = (read.expand(len(self.classes), -1, -1),)
        logits = self.model(encoder_outputs=shared, decoder_input_ids=self.label_inputs, use_cache=False).logits
        per_token = logits.log_softmax(-1).gather(2, self.label_texts.clamp(min=0)[..., None])[..., 0]
        return (per_token * (self.label_texts != IGNORED)).sum(1).log_softmax(0)
