"""Few-shot networks and frozen encoders as ONNX graphs that read one passage, unpadded."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lurelens.model.fewshot.transformer import GRAPH_FILE
from lurelens.model.fewshot.views import PASSAGE_TOKENS
from lurelens.model.subwords import TOKENISER_FILE
from lurelens.train.export import quantise, to_onnx
from lurelens.train.fewshot.encoder import FrozenEncoder
from lurelens.train.fewshot.network import Classifier
from lurelens.train.pretrained import load_pretrained

_SAMPLE = {"ids": np.arange(5, 12, dtype=np.int64)}


class TokenStates(nn.Module):
    """Each token's states at some shares of the encoder's depth, side by side."""

    def __init__(self, name: str, depths: Iterable[float]) -> None:
        super().__init__()
        # The fused attention exports with guards against empty rows, which cost a tenth of the time.
        self.encoder = FrozenEncoder(*load_pretrained(name, attn_implementation="eager"), PASSAGE_TOKENS + 8)
        self._layers = [math.ceil(depth * self.encoder.model.config.num_hidden_layers) for depth in depths]
        # E5 was trained with a prefix on every text.
        prefix = ["query:"] if "e5" in Path(name).name.lower().split("-") else []
        self._opening = torch.cat([self.encoder.cls, torch.from_numpy(self.encoder.subwords.encode(prefix).ids)])

    def forward(self, ids: Tensor) -> Tensor:
        row = torch.cat([self._opening, ids, self.encoder.sep])
        states = self.encoder.model(
            inputs_embeds=self.encoder.embed(row)[None], output_hidden_states=True
        ).hidden_states
        return torch.cat([states[layer][0, len(self._opening) : -1] for layer in self._layers], 1)


def export_classifier(network: Classifier) -> dict[str, bytes]:
    return {GRAPH_FILE: to_onnx(network.cpu(), _SAMPLE, {}), TOKENISER_FILE: network.subwords.definition.encode()}


def export_encoder(name: str, depths: Iterable[float]) -> tuple[bytes, str]:
    """The graph, in 8 bits, and the tokeniser. The readout is fitted to this graph's own output."""
    module = TokenStates(name, depths).eval()
    return quantise(to_onnx(module, _SAMPLE, {})), module.encoder.subwords.definition
