"""The request network. It cuts a message into parts, names each part's act and marks its slots.

evals/requests/train.py makes the weights, which are differences from the base model's top layers.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from core.reasoners.local.extraction.network import _load_base, _plain, _spelling
from core.reasoners.local.extraction.sentences import split_words

WEIGHTS = Path(__file__).with_name("weights.safetensors")
# Tag 0 is no slot. Each slot then has a tag for its first word, and one for the rest.
SLOTS = ("what", "when", "who", "where", "list", "new", "event", "lead")
_PIECES_A_WORD = 4


@dataclass(frozen=True, slots=True)
class Shape:
    base_model: str
    base_revision: str
    layers: int
    frozen_layers: int
    # Each act, with the slots that it may have.
    acts: dict[str, list[str]]
    # Divides the acts' scores, so that a chance of 0.9 is right about nine times in ten.
    temperature: float = 1.0


@dataclass(frozen=True, slots=True)
class Encoding:
    # Where each word starts and ends.
    words: list[tuple[int, int]]
    # Each word piece, with its word's number (or -1) and how that word is capitalised.
    pieces: list[tuple[int, int, int]]


class RequestNetwork(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.tokenizer, base = _load_base(shape.base_model, shape.base_revision)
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
        breaks = [found.span() for found in re.finditer(r"(?<=\w)[ \t]{0,9}\n", text)]
        words = sorted([*split_words(text), *breaks])
        # A line break parts things as a comma does.
        written = [text[start:end].strip() or "," for start, end in words]
        split = self.tokenizer.backend_tokenizer.encode_batch(
            list(map(_plain, written)), add_special_tokens=False
        )
        pieces = [
            (piece, number, _spelling(word))
            for number, (word, encoded) in enumerate(zip(written, split, strict=True))
            for piece in encoded.ids[:_PIECES_A_WORD] or [self.tokenizer.unk_token_id]
        ]
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        return Encoding(words, [(first, -1, 0), *pieces, (last, -1, 0)])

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
        """A tuned matrix is stored as its difference from the base model's, in a byte a number."""
        fresh = dict(RequestNetwork(self.shape).named_parameters())
        tensors: dict[str, Tensor] = {}
        for name, weight in self.named_parameters():
            if name.startswith("tuned.") and weight.dim() == 2:
                change = weight.detach() - fresh[name].detach()
                step = change.abs().amax(1, keepdim=True).clamp(min=1e-9) / 15
                tensors |= {name: (change / step).round().to(torch.int8), f"{name}.step": step}
            elif weight.requires_grad:
                tensors[name] = weight.detach().half()
        save_file(tensors, path, metadata={"shape": json.dumps(asdict(self.shape))})

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> "RequestNetwork":
        with safe_open(path, "pt") as stored, torch.no_grad():
            network = cls(Shape(**json.loads(stored.metadata()["shape"])))
            for name, weight in network.named_parameters():
                if weight.requires_grad:
                    tensor = stored.get_tensor(name)
                    if tensor.dtype is torch.int8:
                        tensor = weight + tensor * stored.get_tensor(f"{name}.step")
                    weight.copy_(tensor)
        network.eval()
        return network


def _padded(encodings: Sequence[Encoding]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    length = max(len(encoding.pieces) for encoding in encodings)
    rows = [e.pieces + [(0, -2, 0)] * (length - len(e.pieces)) for e in encodings]
    ids, numbers, spellings = torch.tensor(rows).unbind(-1)
    mask = torch.zeros(ids.shape).masked_fill(numbers == -2, -1e9)[:, None, None, :]
    return ids, numbers, spellings, mask
