"""A BERT model's layers as PyTorch's fused ones, for a single text such as a question.

On a few words, transformers spends as long in Python as in arithmetic, and holds the GIL for it.
These give the same numbers with one call a layer, and share the model's weights.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

Features = dict[str, Any]


def fuse(model: Any) -> Callable[[Features], Features] | None:
    """A stand-in for calling a sentence-transformers model, if it is a plain BERT on the CPU."""
    first, *later = model
    bert: Any = getattr(first, "auto_model", None)
    if type(bert).__name__ != "BertModel" or bert.device.type != "cpu":
        return None
    if bert.config.is_decoder or bert.config.hidden_act != "gelu":
        return None
    layers = nn.Sequential(*(_fused(layer, bert.config) for layer in bert.encoder.layer)).eval()

    def run(features: Features) -> Features:
        tokens = layers(bert.embeddings(input_ids=features["input_ids"]))
        features = features | {"token_embeddings": tokens}
        for module in later:
            features = module(features)
        return features

    return run


def _fused(layer: Any, config: Any) -> Any:
    fused = nn.TransformerEncoderLayer(
        config.hidden_size,
        config.num_attention_heads,
        config.intermediate_size,
        activation="gelu",
        batch_first=True,
        device="meta",
    )
    attention = layer.attention
    projections = attention.self.query, attention.self.key, attention.self.value
    fused.self_attn.in_proj_weight = _stacked([each.weight for each in projections])
    fused.self_attn.in_proj_bias = _stacked([each.bias for each in projections])
    fused.self_attn.out_proj, fused.norm1 = attention.output.dense, attention.output.LayerNorm
    fused.linear1, fused.linear2 = layer.intermediate.dense, layer.output.dense
    fused.norm2 = layer.output.LayerNorm
    return fused


def _stacked(parts: list[Tensor]) -> Tensor:
    """The parts become views of the whole, so that no weight is held twice."""
    whole = torch.cat([part.detach() for part in parts])
    for part, view in zip(parts, whole.chunk(len(parts)), strict=True):
        part.data = view
    return nn.Parameter(whole, requires_grad=False)
