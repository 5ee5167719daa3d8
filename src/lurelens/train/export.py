"""PyTorch modules as ONNX graphs."""

import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

import lurelens.model.onnx  # noqa: F401  (turns telemetry off before the quantiser imports the runtime)

OPSET = 20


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


def quantise(graph: bytes) -> bytes:
    """The graph with its weights in 8 bits."""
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
