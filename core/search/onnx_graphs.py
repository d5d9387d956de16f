"""Running a graph, given in ONNX's text form, on ONNX Runtime."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

_HEADER = '<ir_version: 9, opset_import: ["" : 17, "com.microsoft" : 1]>'
_TYPES = {"float32": "float", "int8": "int8"}
_ERRORS_ONLY = 3


def open_session(signature: str, body: str, weights: Mapping[str, NDArray[Any]]) -> Any:
    """`body` may use the weights by name. Any number of threads may run the session."""
    # Its builds report to Microsoft unless this is set before they are loaded.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    declared = ", ".join(
        f'{_TYPES[weight.dtype.name]}{list(weight.shape)} {name} = ["location": "given"]'
        for name, weight in weights.items()
    )
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ERRORS_ONLY
    options.intra_op_num_threads = _threads()
    # Threads that spin while idle slow every process on a busy machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Without it, 8-bit sums overflow on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    # An arena would keep for good the memory that the longest text once took.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    arrays = [np.ascontiguousarray(weight) for weight in weights.values()]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
    options.add_external_initializers(list(weights), values)
    model = _parsed(f"{_HEADER}\ngraph {signature} <{declared}> {{\n{body}\n}}")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _threads() -> int:
    """As many as PyTorch would use, so that one variable limits both."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    if wanted.isdecimal() and int(wanted):
        return int(wanted)
    # Left to itself, ONNX Runtime counts the host's cores and pins a thread to each.
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(allowed) or os.cpu_count() or 1, 4)


def _parsed(text: str) -> bytes:
    """Kept on disk where that is possible, since the parser takes a second to import."""
    path = user_cache_path("cairn") / "graphs" / hashlib.sha256(text.encode()).hexdigest()
    with suppress(OSError):
        digest, _, model = path.read_bytes().partition(b"\n")
        if digest == _digest(model):
            return model
    from onnx.parser import parse_model

    model = bytes(parse_model(text).SerializeToString())
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_digest(model) + b"\n" + model)
    return model


def _digest(model: bytes) -> bytes:
    """It tells a whole file from one that is damaged, or that another process is still writing."""
    return hashlib.sha256(model).hexdigest().encode()
