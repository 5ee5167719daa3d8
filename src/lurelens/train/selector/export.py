"""A trained network as the files of a model folder."""

import numpy as np
from torch import nn

from lurelens.model.selector.model import ENCODER_FILE, HEAD_FILE, layout, token_counts
from lurelens.train.export import to_onnx
from lurelens.train.selector.encoders import E1D
from lurelens.train.selector.network import SelectorNetwork

_SENTENCES = ["Please confirm the account today.", "Thank you.", "It is in the mail, as we said.", "See you", "Bye now"]


def export_network(network: SelectorNetwork, with_prior: bool = False) -> dict[str, bytes]:
    network.eval()
    for module in network.modules():
        if isinstance(module, E1D) and isinstance(module.embedding, nn.Embedding):
            module.embedding.half()  # nearly all of the model's size
    inputs = network.encoder.collate(network.encoder.tokenise(_SENTENCES))
    head_inputs = {"vectors": np.ones((len(_SENTENCES), network.encoder.width), np.float32), **layout([3, 2])}
    head_inputs["tokens"] = token_counts(inputs)
    if with_prior:
        head_inputs["prior"] = np.zeros(len(_SENTENCES), np.float32)
    return {
        ENCODER_FILE: to_onnx(network.encoder, inputs, {"windows": (1,), "ids": (0, 1), "mask": (0, 1)}),
        HEAD_FILE: to_onnx(network.head, head_inputs, {}),
        **network.encoder.files(),
    }
