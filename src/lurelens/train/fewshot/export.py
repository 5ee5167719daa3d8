"""Few-shot networks and frozen encoders as ONNX graphs that read one window, unpadded."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from torch import Tensor, nn

import lurelens.model.onnx  # noqa: F401  (turns telemetry off before the quantiser imports the runtime)
from lurelens.model.fewshot.transformer import GRAPH_FILE
from lurelens.model.fewshot.views import WINDOW_TOKENS
from lurelens.model.selector.model import TOKENISER_FILE
from lurelens.train.fewshot.network import Network
from lurelens.train.fewshot.pretrained import Encoder
from lurelens.train.selector.export import to_onnx

_SAMPLE = {"ids": np.arange(5, 12, dtype=np.int64)}


class TokenStates(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = Encoder(name, WINDOW_TOKENS + 8)
        # E5 was trained with a prefix on every text.
        prefix = ["query:"] if "e5" in Path(name).name.lower().split("-") else []
        self._prefix = self.encoder.subwords.encode(prefix).ids.tolist()

    def forward(self, ids: Tensor) -> Tensor:
        parts = [self.encoder.embed(self._prefix)] if self._prefix else []
        return self.encoder([[*parts, self.encoder.embed(ids)]])[0, 1 + len(self._prefix) : -1]


def export_classifier(network: Network) -> dict[str, bytes]:
    return {GRAPH_FILE: to_onnx(network.cpu(), _SAMPLE, {}), TOKENISER_FILE: network.subwords.definition.encode()}


def export_encoder(name: str) -> tuple[bytes, str]:
    """The graph, in 8 bits, and the tokeniser. The readout is fitted to this graph's own output."""
    module = TokenStates(name).eval()
    return _quantise(to_onnx(module, _SAMPLE, {})), module.encoder.subwords.definition


def _quantise(graph: bytes) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load_from_string(graph)
    del model.graph.value_info[:]
    logging.disable(logging.WARNING)  # its advice on preprocessing goes to the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "graph.onnx"
            # The reduced range keeps processors without VNNI from overflowing.
            quantize_dynamic(model, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
