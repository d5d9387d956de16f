"""The request network in PyTorch, for training. The package runs its weights without PyTorch."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from core.reasoners.local.extraction.differences import apply_differences, differences
from core.reasoners.local.extraction.network import load_base
from core.reasoners.local.requests.network import SLOTS, WEIGHTS, Encoding, Shape, encode


class RequestNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.tokenizer, base = load_base(shape.base_model, shape.base_revision)
        self.embeddings = base.embeddings.requires_grad_(False)
        self.frozen = base.encoder.layer[: shape.frozen_layers].requires_grad_(False)
        self.tuned = base.encoder.layer[shape.frozen_layers : shape.layers]
        width = base.config.hidden_size
        self.spelling = nn.Embedding(4, width)
        nn.init.zeros_(self.spelling.weight)
        self.starts = nn.Linear(width, 1)
        self.acts = nn.Linear(2 * width, len(shape.acts))
        self.act_hint = nn.Embedding(len(shape.acts), width)
        nn.init.zeros_(self.act_hint.weight)
        self.tags = nn.Sequential(
            nn.Linear(width, width), nn.GELU(), nn.Linear(width, 1 + 2 * len(SLOTS))
        )

    def encode(self, text: str) -> Encoding:
        return encode(self.tokenizer.backend_tokenizer, text)

    def lower(self, encodings: Sequence[Encoding]) -> Tensor:
        """What the frozen layers make of each piece. Training works it out once."""
        ids, _, _, mask = _padded(encodings)
        states = self.embeddings(input_ids=ids)
        for layer in self.frozen:
            states = layer(states, attention_mask=mask)
        return states

    def upper(self, encodings: Sequence[Encoding], states: Tensor) -> Tensor:
        """A vector for each word."""
        _, numbers, spellings, mask = _padded(encodings)
        states = states + self.spelling(spellings)
        for layer in self.tuned:
            states = layer(states, attention_mask=mask)
        members = numbers[:, None, :] == torch.arange(numbers.max() + 1)[None, :, None]
        words = (members / members.sum(-1, keepdim=True).clamp(min=1)) @ states
        return nn.functional.layer_norm(words, words.shape[-1:])

    def act_scores(self, parts: Sequence[Tensor]) -> Tensor:
        return self.acts(torch.stack([torch.cat([part.mean(0), part[0]]) for part in parts]))

    def tag_scores(self, words: Tensor, acts: Tensor) -> Tensor:
        return self.tags(words + self.act_hint(acts))

    def save(self, path: Path) -> None:
        tensors = differences(self, RequestNetwork(self.shape), "tuned.", levels=15)
        save_file(tensors, path, metadata={"shape": json.dumps(asdict(self.shape))})

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> "RequestNetwork":
        with safe_open(path, "pt") as stored:
            network = cls(Shape(**json.loads(stored.metadata()["shape"])))
            apply_differences(network, stored)
        network.eval()
        return network


def _padded(encodings: Sequence[Encoding]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    length = max(len(encoding.pieces) for encoding in encodings)
    rows = [e.pieces + [(0, -2, 0)] * (length - len(e.pieces)) for e in encodings]
    ids, numbers, spellings = torch.tensor(rows).unbind(-1)
    mask = torch.zeros(ids.shape).masked_fill(numbers == -2, -1e9)[:, None, None, :]
    return ids, numbers, spellings, mask
