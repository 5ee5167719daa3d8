"""A pretrained BERT or XLM-R encoder, cut to fewer words, layers, heads and neurons."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from lurelens.errors import LurelensError
from lurelens.model.reader.inputs import PADDING, TOKENS
from lurelens.train.pretrained import load_pretrained

_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}


class Size(NamedTuple):
    """The most that is kept: the first layers, and of each its heads and neurons."""

    layers: int
    heads: int
    neurons: int


class Layer(nn.Module):
    """Keeps the heads and neurons whose weights are largest."""

    def __init__(self, source: Any, size: Size) -> None:
        super().__init__()
        attention, mixer = source.attention.self, source.attention.output.dense
        by_head = torch.arange(mixer.in_features).reshape(attention.num_attention_heads, -1)
        strength = attention.value.weight.norm(dim=1) * mixer.weight.norm(dim=0)
        heads = by_head[_largest(strength[by_head].sum(1), size.heads)]
        self.heads = len(heads)
        self.project = _rows([attention.query, attention.key, attention.value], heads.flatten())
        self.mix = _columns(mixer, heads.flatten())
        up, down = source.intermediate.dense, source.output.dense
        neurons = _largest(up.weight.norm(dim=1) * down.weight.norm(dim=0), size.neurons)
        self.up, self.down = _rows([up], neurons), _columns(down, neurons)
        self.attention_norm, self.output_norm = source.attention.output.LayerNorm, source.output.LayerNorm

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        queries, keys, values = self.project(states).unflatten(2, (3 * self.heads, -1)).transpose(1, 2).chunk(3, 1)
        if mask is None:  # the fused kind exports with slow guards
            attended = (queries @ keys.transpose(2, 3) * queries.shape[3] ** -0.5).softmax(3) @ values
        else:
            attended = scaled_dot_product_attention(queries, keys, values, mask)
        mixed = self.mix(attended.transpose(1, 2).flatten(2))
        states = self.attention_norm(states + mixed)
        return self.output_norm(states + self.down(gelu(self.up(states))))


class Encoder(nn.Module):
    def __init__(self, name: str, vocabulary: list[int], size: Size) -> None:
        super().__init__()
        source, _ = load_pretrained(name)
        if source.config.model_type not in _FIRST_POSITION:
            raise LurelensError(f"the second reader is cut from a BERT or XLM-R encoder, and {name} is neither")
        tables, first = source.embeddings, _FIRST_POSITION[source.config.model_type]
        # Frozen, so that a word which training never sees stays beside its translations.
        self.words = nn.Embedding.from_pretrained(tables.word_embeddings.weight[vocabulary].detach(), freeze=True)
        places = tables.position_embeddings.weight[first : first + 1 + TOKENS] + tables.token_type_embeddings.weight[0]
        self.places = nn.Parameter(places.detach())
        self.norm = tables.LayerNorm
        self.layers = nn.ModuleList(Layer(layer, size) for layer in source.encoder.layer[: size.layers])
        self.width: int = source.config.hidden_size

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's state, and its word's own vector."""
        # A lone mail has no padding, and its graph is faster without a mask.
        mask = None if torch.onnx.is_in_onnx_export() else (ids != PADDING)[:, None, None]
        words = self.words(ids)
        states = self.norm(words + self.places[: ids.shape[1]])
        for layer in self.layers:
            states = layer(states, mask)
        return states.float(), words


def _largest(strengths: Tensor, count: int) -> Tensor:
    return strengths.argsort(descending=True, stable=True)[:count].sort().values


def _rows(layers: list[nn.Linear], kept: Tensor) -> nn.Linear:
    return _linear(*(torch.cat([getattr(layer, part)[kept] for layer in layers]) for part in ("weight", "bias")))


def _columns(layer: nn.Linear, kept: Tensor) -> nn.Linear:
    return _linear(layer.weight[:, kept], layer.bias)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
