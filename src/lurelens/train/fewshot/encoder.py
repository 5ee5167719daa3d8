"""A pretrained encoder whose own weights stay as they are."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch.nn.utils.rnn import pad_sequence

from lurelens.errors import LurelensError
from lurelens.model.subwords import Subwords


class FrozenEncoder(nn.Module):
    """A frozen BERT-like model that can read trained vectors among the words."""

    def __init__(self, model: Any, tokenizer: Any, longest_input: int) -> None:
        super().__init__()
        self.model = model.requires_grad_(False)
        name = model.name_or_path
        special = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id)
        if None in special or getattr(model.config, "is_encoder_decoder", False):
            raise LurelensError(f"{name!r} is not an encoder like BERT, RoBERTa or DistilBERT")
        reach = min(tokenizer.model_max_length, model.config.max_position_embeddings) - 2
        if longest_input > reach:
            raise LurelensError(f"{name!r} reads {reach} tokens, not {longest_input}: lower max_tokens")
        self.cls, self.sep, self.mask = (torch.tensor([token]) for token in special)
        self.subwords = Subwords(tokenizer.backend_tokenizer.to_str())

    def embed(self, ids: Tensor) -> Tensor:
        return self.model.get_input_embeddings()(ids.to(self.model.device))

    def forward(self, inputs: list[list[Tensor]], trained: Tensor | None = None) -> Tensor:
        """The final states of [cls], each input's parts, [sep]. The ids of `slots` stand for the rows of `trained`."""
        ids, mask = pad([torch.cat([self.cls, *parts, self.sep]) for parts in inputs], self.model.device)
        vectors = self.embed(ids.clamp(min=0))
        if trained is not None and len(trained):
            vectors = torch.where(ids[..., None] < 0, embedding((-1 - ids).clamp(min=0), trained), vectors)
        return self.model(inputs_embeds=vectors, attention_mask=mask)[0].float()


def slots(count: int) -> Tensor:
    """Ids that no word has."""
    return -1 - torch.arange(count)


def pad(rows: list[Tensor], device: torch.device) -> tuple[Tensor, Tensor | None]:
    """A batch and its attention mask. One row needs no mask, which keeps exported graphs plain."""
    if len(rows) == 1:
        return rows[0][None].to(device), None
    ids = pad_sequence(rows, batch_first=True)
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return ids.to(device), mask.to(device)
