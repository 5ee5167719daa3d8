"""WARP (Hambardzumyan et al., ACL 2021): trained prompts around a mask token in a frozen masked language model."""

from torch import Tensor, nn

from lurelens.train.fewshot.encoder import FrozenEncoder
from lurelens.train.fewshot.network import Classifier, LinearHead
from lurelens.train.fewshot.options import FewShotOptions


class Warp(Classifier):
    settings = ("max_tokens", "perturbations")

    def __init__(self, classes: list[str], options: FewShotOptions) -> None:
        super().__init__(classes, options)
        self.encoder = FrozenEncoder(
            self.encoder_name, options.max_tokens + options.perturbations + 1, "AutoModelForMaskedLM"
        )
        self.subwords = self.encoder.subwords
        # The class vectors take the place of the vocabulary projection.
        model = self.encoder.model
        vocabulary = model.get_output_embeddings()
        model.set_submodule(next(name for name, part in model.named_modules() if part is vocabulary), nn.Identity())
        self.head = LinearHead(vocabulary.in_features, len(classes))
        self._mask = [self.encoder.tokenizer.mask_token_id]
        self._before_mask = options.perturbations // 2
        self.prompts = nn.Parameter(self.encoder.embed(self._mask * options.perturbations).clone())

    def features(self, mails: list[Tensor]) -> Tensor:
        embed, cut = self.encoder.embed, self._before_mask
        inputs = [[self.prompts[:cut], embed(self._mask), self.prompts[cut:], embed(mail)] for mail in mails]
        return self.encoder(inputs)[:, 1 + cut]
