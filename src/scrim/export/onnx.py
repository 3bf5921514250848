"""A policy as an ONNX file."""

import io
from typing import Any

import torch
from torch import Tensor

from scrim.export.portable import Exported, Portable, PortableCritic, Run, convert
from scrim.extras import require
from scrim.models.policy import Policy

OPSET = 18
INPUT = "observation"


def to_onnx(policy: Policy, critic: bool = False) -> Exported:
    for module in ("onnxruntime", "onnx"):
        require(module, "onnx")
    # Tracing is quick, and alike in every PyTorch. The newer way knows more kinds of layer.
    return convert(policy, [_traced, _captured], _read, critic)


def _traced(network: Portable | PortableCritic, example: Tensor, metadata: str) -> bytes:
    file: Any = io.BytesIO()
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=[INPUT],
        output_names=list(network.names),
        dynamic_axes={name: {0: "batch"} for name in [INPUT, *network.names]},
        opset_version=OPSET,
        dynamo=False,
    )
    return _with_metadata(require("onnx", "onnx").load_from_string(file.getvalue()), metadata)


def _captured(network: Portable | PortableCritic, example: Tensor, metadata: str) -> bytes:
    require("onnxscript", "onnx")
    program = torch.onnx.export(
        network,
        (example,),
        input_names=[INPUT],
        output_names=list(network.names),
        dynamic_shapes=({0: torch.export.Dim("batch")},),
        opset_version=OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # tracebacks, which name the user's folders
    return _with_metadata(model, metadata)


def _with_metadata(model: Any, metadata: str) -> bytes:
    model.metadata_props.add(key="scrim", value=metadata)
    return bytes(model.SerializeToString())


def _read(data: bytes) -> Run:
    onnxruntime = require("onnxruntime", "onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    return lambda observations: session.run(None, {INPUT: observations})
