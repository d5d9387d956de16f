"""The tuned network: an encoder that marks mentions, and heads that link pairs of them.

evals/extraction/train.py makes the weights. They name their base model and their labels.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from core.reasoners.local.extraction.differences import apply_differences, differences
from core.reasoners.local.extraction.reading import Kind, Passage
from core.reasoners.local.extraction.sentences import plain_word, spelling_of, split_words
from core.search.pretrained import load_model

OUTSIDE, BEGIN, INSIDE = range(3)
KINDS = tuple(kind for kind in Kind if kind not in (Kind.SPEAKER, Kind.IMPLIED))
FLAGS = ("uncertain", "hypothetical", "negated", "change", "past")
# A mention's first and last word. Word 0 is the implied subject, and the last is the speaker.
Span = tuple[int, int]

TRUNK_LAYERS = 6
_PAIR_WIDTH = 384
_MAX_PIECES_A_WORD = 4
_MAX_DISTANCE = 6


@dataclass(frozen=True, slots=True)
class Shape:
    base_model: str
    layers: int
    frozen_layers: int
    # A pair with no link has label 0.
    labels: tuple[str, ...]
    # The weights are differences from the base model's, so they fit only this commit of it.
    base_revision: str = "main"


@dataclass(frozen=True, slots=True)
class Word:
    start: int
    end: int
    in_question: bool


@dataclass(frozen=True, slots=True)
class Encoding:
    """A passage's word pieces, each with its word's number and spelling; None marks no word."""

    words: list[Word | None]
    pieces: list[tuple[int, int, int]]


@dataclass(frozen=True, slots=True)
class Trunk:
    """What the lower layers make of a batch. Facts and items have their own upper layers."""

    states: Tensor
    mask: Tensor
    # Each word's share in each piece.
    pooling: Tensor

    def through(self, layers: nn.ModuleList) -> Tensor:
        states = self.states
        for layer in layers:
            states = layer(states, attention_mask=self.mask)
        return self.pooling @ states


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.tokenizer, self.encoder = load_base(shape.base_model, shape.base_revision)
        self.encoder.encoder.layer = self.encoder.encoder.layer[: shape.layers]
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[: shape.frozen_layers].requires_grad_(False)
        width = self.encoder.config.hidden_size
        # The base model is blind to capitals, which mark where a name ends.
        self.spelling = nn.Embedding(4, width)
        nn.init.zeros_(self.spelling.weight)
        self.tagger = nn.Linear(width, 3)
        self.asking = nn.Linear(width, 1)
        self.mention = nn.Sequential(nn.Linear(3 * width, _PAIR_WIDTH), nn.GELU())
        self.kind = nn.Linear(_PAIR_WIDTH, len(KINDS))
        self.as_holder = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.as_value = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.as_cue = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.between = nn.Linear(width, _PAIR_WIDTH)
        self.distance = nn.Embedding(2 * _MAX_DISTANCE + 1, _PAIR_WIDTH)
        nn.init.normal_(self.distance.weight, std=0.1)
        self.pair = nn.Sequential(nn.GELU(), nn.Linear(2 * _PAIR_WIDTH, _PAIR_WIDTH), nn.GELU())
        self.label = nn.Linear(_PAIR_WIDTH, len(shape.labels))
        self.flags = nn.Linear(_PAIR_WIDTH, len(FLAGS))

    def encode(self, passage: Passage) -> Encoding:
        words: list[Word | None] = [None]
        pieces = [(self.tokenizer.cls_token_id, 0, 0)]
        for text, in_question in ((passage.question, True), (passage.text, False)):
            if in_question and not text:
                continue
            spans = split_words(text)
            plain = [plain_word(text[start:end]) for start, end in spans]
            split = self.tokenizer.backend_tokenizer.encode_batch(plain, add_special_tokens=False)
            for (start, end), encoded in zip(spans, split, strict=True):
                ids = encoded.ids[:_MAX_PIECES_A_WORD] or [self.tokenizer.unk_token_id]
                pieces += [(piece, len(words), spelling_of(text[start:end])) for piece in ids]
                words.append(Word(start, end, in_question))
            pieces.append((self.tokenizer.sep_token_id, len(words), 0))
            words.append(None)
        return Encoding(words, pieces)

    def forward(self, encodings: Sequence[Encoding]) -> Tensor:
        """A vector for each word of each passage."""
        return self.trunk(encodings).through(self.top)

    @property
    def top(self) -> nn.ModuleList:
        return self.encoder.encoder.layer[TRUNK_LAYERS:]

    def trunk(self, encodings: Sequence[Encoding]) -> Trunk:
        length = max(len(encoding.pieces) for encoding in encodings)
        padded = [e.pieces + [(0, -1, 0)] * (length - len(e.pieces)) for e in encodings]
        ids, word_numbers, spellings = torch.tensor(padded).unbind(-1)
        mask = torch.zeros(ids.shape).masked_fill(word_numbers < 0, -1e9)[:, None, None, :]
        states = self.encoder.embeddings(input_ids=ids)
        for depth, layer in enumerate(self.encoder.encoder.layer[:TRUNK_LAYERS]):
            if depth == self.shape.frozen_layers:
                states = states + self.spelling(spellings)
            states = layer(states, attention_mask=mask)
        members = word_numbers[:, None, :] == torch.arange(word_numbers.max() + 1)[None, :, None]
        return Trunk(states, mask, members / members.sum(-1, keepdim=True).clamp(min=1))

    def mentions(self, words: Tensor, spans: Sequence[tuple[int, Span]]) -> Tensor:
        """A vector for each span, given with the number of its passage."""
        row, first, last = torch.tensor([(row, *span) for row, span in spans]).unbind(-1)
        inside = _mean(words, row, first, last + 1)
        return self.mention(torch.cat([words[row, first], words[row, last], inside], -1))

    def pairs(
        self,
        words: Tensor,
        spans: Sequence[tuple[int, Span]],
        mentions: Tensor,
        pairs: Sequence[tuple[int, int]],
    ) -> Tensor:
        """A vector for each (holder, value) pair of positions in `spans`, which are in order."""
        row, first, last = torch.tensor([(row, *span) for row, span in spans]).unbind(-1)
        holder, value = torch.tensor(pairs).unbind(-1)
        left, right = torch.minimum(holder, value), torch.maximum(holder, value)
        between = self.between(_mean(words, row[holder], last[left] + 1, first[right]))
        distance = self.distance(
            (value - holder).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        )
        holders, values = self.as_holder(mentions)[holder], self.as_value(mentions)[value]
        return self.pair(torch.cat([holders + values + between + distance, holders * values], -1))

    def cue_scores(self, pairs: Tensor, mentions: Tensor) -> Tensor:
        """How well each mention would serve to name each pair's relation."""
        return pairs @ self.as_cue(mentions).T / _PAIR_WIDTH**0.5

    def save(self, path: Path) -> None:
        tensors = differences(self, Network(self.shape), "encoder.", levels=31)
        save_file(tensors, path, metadata={"shape": json.dumps(asdict(self.shape))})

    @classmethod
    def load(cls, path: Path) -> "Network":
        with safe_open(path, "pt") as stored:
            shape = json.loads(stored.metadata()["shape"])
            network = cls(Shape(**shape | {"labels": tuple(shape["labels"])}))
            apply_differences(network, stored)
        network.eval()
        return network


def load_base(name: str, revision: str) -> tuple[Any, Any]:
    def load(local: bool) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        source = {"revision": revision, "local_files_only": local}
        encoder = AutoModel.from_pretrained(name, **source)
        encoder.pooler = None
        return AutoTokenizer.from_pretrained(name, **source), encoder

    return load_model(name, load, "Check the network, or copy it into the Hugging Face cache.")


def _mean(words: Tensor, row: Tensor, start: Tensor, stop: Tensor) -> Tensor:
    """The mean of each run of words, or zeros where it is empty."""
    sums = nn.functional.pad(words.cumsum(1), (0, 0, 1, 0))
    stop = torch.maximum(start, stop)
    return (sums[row, stop] - sums[row, start]) / (stop - start).clamp(min=1)[:, None]
