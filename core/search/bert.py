"""BERT and RoBERTa models on ONNX Runtime, from their published weights.

They give transformers' numbers, with none of the seconds that it and PyTorch take to import.
"""

import json
import mmap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from core.model.embedder import Vectors
from core.model.errors import SetupError
from core.search.onnx_graphs import open_session
from core.search.pretrained import COPY_IT, model_folder

Integers = NDArray[np.int32]
# Given a layer's number, and the name and value of one of its weights, it gives the one to use.
Tuning = Callable[[int, str, Vectors], Vectors]

_DENSE = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "inner": "intermediate.dense",
    "outer": "output.dense",
}
_NORMS = {"middle": "attention.output.LayerNorm", "last": "output.LayerNorm"}


class Bert:
    """Any number of threads may share it."""

    def __init__(self, folder: Path) -> None:
        try:
            self.config = json.loads((folder / "config.json").read_bytes())
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            kind = self.config["model_type"]
            with (folder / "model.safetensors").open("rb") as file:
                self._file = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            stored = _floats_in(self._file)
            self._weights = {name.removeprefix(f"{kind}."): each for name, each in stored.items()}
        # The tokenizer's errors have no class of their own.
        except Exception as error:
            raise SetupError(
                f"The model in {folder} is damaged. Delete {folder.parents[1]} to fetch it again."
            ) from error
        # RoBERTa counts places from after its padding's.
        self._first_place = self.config["pad_token_id"] + 1 if kind == "roberta" else 0
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.config["max_position_embeddings"] - self._first_place)

    def pair(self, name: str) -> tuple[Vectors, Vectors]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def embedded(self, ids: Integers, types: Integers | int = 0) -> Vectors:
        """What the first layer is given, by text and token."""
        places = self._first_place + np.arange(ids.shape[1])
        words, kinds, positions = (
            self._weights[f"embeddings.{table}_embeddings.weight"][rows]
            for table, rows in (("word", ids), ("token_type", types), ("position", places))
        )
        scale, shift = self.pair("embeddings.LayerNorm")
        return normed(words + kinds + positions, self.config["layer_norm_eps"]) * scale + shift

    def batch(self, encodings: Sequence[Encoding]) -> tuple[Vectors, Integers]:
        """The same, padded to the longest, with a mask that is 1 for each real token."""
        ids, types, mask = np.zeros((3, len(encodings), max(map(len, encodings))), np.int32)
        for row, each in enumerate(encodings):
            ids[row, : len(each)], types[row, : len(each)] = each.ids, each.type_ids
            mask[row, : len(each)] = 1
        return self.embedded(ids, types if self.config["type_vocab_size"] > 1 else 0), mask

    def layers(
        self, part: slice = slice(None), *, tuning: Tuning | None = None, rounded: bool = False
    ) -> "Layers":
        """`rounded` ones work in 8 bits, and are for one text at a time: a batch shares a scale."""
        numbers = range(self.config["num_hidden_layers"])[part]
        weights: dict[str, NDArray[Any]] = {}
        for place, number in enumerate(numbers):
            for short, name in (_DENSE | _NORMS).items():
                for kind in ("weight", "bias"):
                    weight = self._weights[f"encoder.layer.{number}.{name}.{kind}"]
                    if tuning:
                        weight = tuning(place, f"{name}.{kind}", weight)
                    if rounded and weight.ndim == 2:
                        weight, weights[f"{short}{place}_scales"] = _rounded(weight)
                    weights[f"{short}{place}_{kind}"] = weight
        layers = Layers(self.config, len(numbers), weights)
        # The runtime has its own copy of what was read.
        self._file.madvise(mmap.MADV_DONTNEED)
        return layers


class Layers:
    def __init__(
        self, config: dict[str, Any], count: int, weights: dict[str, NDArray[Any]]
    ) -> None:
        width = config["hidden_size"]
        shaped = f"float[texts, tokens, {width}]"
        lines = ["shape = Shape(states)", "last = Flatten<axis = 2>(states)"]
        for n in range(count):
            given = f"last{n - 1}" if n else "last"
            lines += _layer(config, weights, n, given)
        lines.append(f"result = Reshape(last{count - 1}, shape)")
        signature = f"({shaped} states, int32[texts, tokens] mask) => ({shaped} result)"
        self._session = open_session(signature, "\n".join(lines), weights)

    def __call__(self, states: Vectors, mask: Integers | None = None) -> Vectors:
        mask = np.ones(states.shape[:2], np.int32) if mask is None else mask
        result: Vectors = self._session.run(None, {"states": states, "mask": mask})[0]
        return result


def load_bert(name: str, revision: str, remedy: str = COPY_IT) -> Bert:
    """It blocks."""
    return Bert(model_folder(name, revision, remedy))


def normed(states: Vectors, epsilon: float = 1e-5) -> Vectors:
    centred = states - states.mean(axis=-1, keepdims=True)
    result: Vectors = centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + epsilon)
    return result


def _layer(
    config: dict[str, Any], weights: dict[str, NDArray[Any]], n: int, given: str
) -> list[str]:
    """Its states have a row for each token, but for attention, which needs them by text."""

    def dense(name: str, of: str) -> str:
        own = f"{name}{n}"
        if f"{own}_scales" not in weights:
            return f"{own} = Gemm<transB = 1>({of}, {own}_weight, {own}_bias)"
        return (
            f"{own} = com.microsoft.DynamicQuantizeMatMul"
            f'({of}, {own}_weight, {own}_scales, "", {own}_bias)'
        )

    def norm(name: str, of: str, skipped: str) -> str:
        own, epsilon = f"{name}{n}", f"epsilon = {config['layer_norm_eps']:.15f}"
        return (
            f"{own}_sum = Add({of}, {skipped})\n"
            f"{own} = LayerNormalization<{epsilon}>({own}_sum, {own}_weight, {own}_bias)"
        )

    projections = ("query", "key", "value")
    return [
        *(dense(name, given) for name in projections),
        *(f"{name}{n}_by_text = Reshape({name}{n}, shape)" for name in projections),
        f"heads{n} = com.microsoft.MultiHeadAttention<num_heads = {config['num_attention_heads']}>"
        f'(query{n}_by_text, key{n}_by_text, value{n}_by_text, "", mask)',
        f"heads{n}_by_token = Flatten<axis = 2>(heads{n})",
        dense("attended", f"heads{n}_by_token"),
        norm("middle", f"attended{n}", given),
        dense("inner", f"middle{n}"),
        f"active{n} = com.microsoft.Gelu(inner{n})",
        dense("outer", f"active{n}"),
        norm("last", f"outer{n}", f"middle{n}"),
    ]


def _rounded(matrix: Vectors) -> tuple[NDArray[Any], Vectors]:
    scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
    return np.rint(matrix / scales[:, None]).astype(np.int8).T, scales


def _floats_in(file: mmap.mmap) -> dict[str, Vectors]:
    """A safetensors file's floats, in place: only the rows of the words that come up are read."""
    data = np.frombuffer(file, np.uint8)
    size = int.from_bytes(data[:8].tobytes(), "little")
    header, data = json.loads(data[8 : 8 + size].tobytes()), data[8 + size :]
    return {
        name: data[slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in header.items()
        if entry.get("dtype") == "F32"
    }
