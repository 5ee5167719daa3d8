"""A pretrained encoder whose own weights stay as they are."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lurelens.errors import LurelensError
from lurelens.model.subwords import Subwords
from lurelens.train.pretrained import load_pretrained


class FrozenEncoder(nn.Module):
    """A frozen BERT-like model that reads vectors, so that trained ones can stand among the words."""

    def __init__(self, name: str, longest_input: int, kind: str = "AutoModel") -> None:
        super().__init__()
        self.model, self.tokenizer = load_pretrained(name, kind)
        self.model.requires_grad_(False)
        special = (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id, self.tokenizer.mask_token_id)
        if None in special or getattr(self.model.config, "is_encoder_decoder", False):
            raise LurelensError(f"{name!r} is not an encoder like BERT, RoBERTa or DistilBERT")
        reach = min(self.tokenizer.model_max_length, self.model.config.max_position_embeddings) - 2
        if longest_input > reach:
            raise LurelensError(f"{name!r} reads {reach} tokens, not {longest_input}: lower max_tokens")
        self.subwords = Subwords(self.tokenizer.backend_tokenizer.to_str())

    @property
    def word_vectors(self) -> Tensor:
        return self.model.get_input_embeddings().weight

    def embed(self, ids: Tensor | list[int]) -> Tensor:
        if isinstance(ids, list):
            ids = torch.tensor(ids, dtype=torch.long, device=self.word_vectors.device)
        return self.model.get_input_embeddings()(ids)

    def forward(self, inputs: list[list[Tensor]]) -> Tensor:
        """The final states of [cls], each input's parts, [sep]."""
        cls, sep = self.embed([self.tokenizer.cls_token_id]), self.embed([self.tokenizer.sep_token_id])
        vectors, mask = pad([torch.cat([cls, *parts, sep]) for parts in inputs])
        return self.model(inputs_embeds=vectors, attention_mask=mask)[0]


def pad(rows: list[Tensor]) -> tuple[Tensor, Tensor | None]:
    """A batch and its attention mask. One row needs no mask, which keeps exported graphs plain."""
    if len(rows) == 1:
        return rows[0][None], None
    mask = [torch.ones(len(row), dtype=torch.long, device=row.device) for row in rows]
    return pad_sequence(rows, batch_first=True), pad_sequence(mask, batch_first=True)
