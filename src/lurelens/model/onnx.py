"""The one place that imports ONNX Runtime."""

import os
from typing import TypeAlias

# Official builds send telemetry unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from lurelens.errors import ModelError

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    # ScatterND races on several threads; more cores are used through processes.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        # That fused kernel is several times slower than the two that it replaces.
        return Session(graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"])
    except Exception as error:  # its errors share no narrower base class
        raise ModelError(f"the model's graph cannot be loaded: {error}") from error
