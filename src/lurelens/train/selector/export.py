"""A trained network as the files of a model folder."""

import logging
import warnings

import numpy as np
import torch
from torch import nn

from lurelens.model.selector.model import ENCODER_FILE, HEAD_FILE, layout
from lurelens.train.selector.encoders import E1D
from lurelens.train.selector.network import Network
from lurelens.train.selector.segments import OPSET

_SENTENCES = ["Please confirm the account today.", "Thank you.", "It is in the mail, as we said.", "See you", "Bye now"]


def export_network(network: Network, with_prior: bool = False) -> dict[str, bytes]:
    network.eval()
    for module in network.modules():
        if isinstance(module, E1D):
            module.embedding.half()  # nearly all of the model's size
    inputs = network.encoder.collate(network.encoder.tokenise(_SENTENCES))
    head_inputs = {"vectors": np.ones((len(_SENTENCES), network.encoder.width), np.float32), **layout([3, 2])}
    if with_prior:
        head_inputs["prior"] = np.zeros(len(_SENTENCES), np.float32)
    return {
        ENCODER_FILE: to_onnx(network.encoder, inputs, {"windows": (1,), "ids": (0, 1), "mask": (0, 1)}),
        HEAD_FILE: to_onnx(network.head, head_inputs, {}),
        **network.encoder.files(),
    }


def to_onnx(module: nn.Module, inputs: dict[str, np.ndarray], free_axes: dict[str, tuple[int, ...]]) -> bytes:
    """The module's graph. An input's first axis may have any size, unless `free_axes` names others."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            tuple(map(torch.from_numpy, inputs.values())),
            input_names=list(inputs),
            dynamic_shapes=tuple(dict.fromkeys(free_axes.get(name, (0,)), torch.export.Dim.DYNAMIC) for name in inputs),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter records stack traces, with the paths of the machine that trained.
    for part in (
        model,
        model.graph,
        *model.graph.node,
        *model.graph.value_info,
        *model.graph.initializer,
        *model.graph.input,
        *model.graph.output,
    ):
        del part.metadata_props[:]
    return model.SerializeToString()
