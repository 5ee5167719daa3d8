"""Few-shot networks and frozen encoders as ONNX graphs that read one passage, unpadded."""

from pathlib import Path

import numpy as np
from torch import Tensor, nn

from lurelens.model.fewshot.transformer import GRAPH_FILE
from lurelens.model.fewshot.views import PASSAGE_TOKENS
from lurelens.model.subwords import TOKENISER_FILE
from lurelens.train.export import quantise, to_onnx
from lurelens.train.fewshot.encoder import FrozenEncoder
from lurelens.train.fewshot.network import Classifier

_SAMPLE = {"ids": np.arange(5, 12, dtype=np.int64)}


class TokenStates(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = FrozenEncoder(name, PASSAGE_TOKENS + 8)
        # E5 was trained with a prefix on every text.
        prefix = ["query:"] if "e5" in Path(name).name.lower().split("-") else []
        self._prefix = self.encoder.subwords.encode(prefix).ids.tolist()

    def forward(self, ids: Tensor) -> Tensor:
        parts = [self.encoder.embed(self._prefix)] if self._prefix else []
        return self.encoder([[*parts, self.encoder.embed(ids)]])[0, 1 + len(self._prefix) : -1]


def export_classifier(network: Classifier) -> dict[str, bytes]:
    return {GRAPH_FILE: to_onnx(network.cpu(), _SAMPLE, {}), TOKENISER_FILE: network.subwords.definition.encode()}


def export_encoder(name: str) -> tuple[bytes, str]:
    """The graph, in 8 bits, and the tokeniser. The readout is fitted to this graph's own output."""
    module = TokenStates(name).eval()
    return quantise(to_onnx(module, _SAMPLE, {})), module.encoder.subwords.definition
