"""The request network. It cuts a message into parts, names each part's act and marks its slots.

evals/requests/train.py makes the weights, which are differences from the base model's top layers.
"""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from core.model.embedder import Vectors
from core.reasoners.local.extraction.sentences import plain_word, spelling_of, split_words
from core.search.bert import load_bert, normed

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


class TunedNetwork:
    """For one message at a time. evals/requests/network.py is the same network, to be trained."""

    def __init__(self, path: Path = WEIGHTS) -> None:
        with safe_open(path, "np") as stored:
            self.shape = shape = Shape(**json.loads(stored.metadata()["shape"]))
            tensors = stored.get_tensors()

        def tuned(layer: int, name: str, base: Vectors) -> Vectors:
            own = tensors.pop(f"tuned.{layer}.{name}").astype(np.float32)
            step = tensors.pop(f"tuned.{layer}.{name}.step", None)
            weight: Vectors = own if step is None else base + own * step
            return weight

        self._base = load_bert(shape.base_model, shape.base_revision)
        self._frozen = self._base.layers(slice(shape.frozen_layers))
        self._tuned = self._base.layers(slice(shape.frozen_layers, shape.layers), tuning=tuned)
        self._heads = {name: weight.astype(np.float32) for name, weight in tensors.items()}

    def encode(self, text: str) -> Encoding:
        return encode(self._base.tokenizer, text)

    def words(self, encoding: Encoding) -> Vectors:
        """A vector for each word."""
        ids, numbers, spellings = np.array(encoding.pieces, np.int32).T
        states = self._frozen(self._base.embedded(ids[None]))
        [states] = self._tuned(states + self._heads["spelling.weight"][spellings])
        members = (numbers == np.arange(len(encoding.words))[:, None]).astype(np.float32)
        return normed(members / members.sum(axis=1, keepdims=True) @ states)

    def start_scores(self, words: Vectors) -> Vectors:
        return self._dense("starts", words)[:, 0]

    def act_scores(self, part: Vectors) -> Vectors:
        return self._dense("acts", np.concatenate([part.mean(axis=0), part[0]]))

    def tag_scores(self, words: Vectors, act: int) -> Vectors:
        inner = self._dense("tags.0", words + self._heads["act_hint.weight"][act])
        return self._dense("tags.2", inner * (1 + np.vectorize(math.erf)(inner / 2**0.5)) / 2)

    def _dense(self, name: str, given: Vectors) -> Vectors:
        scores: Vectors = given @ self._heads[f"{name}.weight"].T + self._heads[f"{name}.bias"]
        return scores


def encode(tokenizer: Tokenizer, text: str) -> Encoding:
    breaks = [found.span() for found in re.finditer(r"(?<=\w)[ \t]{0,9}\n", text)]
    words = sorted([*split_words(text), *breaks])
    # A line break parts things as a comma does.
    written = [text[start:end].strip() or "," for start, end in words]
    split = tokenizer.encode_batch(list(map(plain_word, written)), add_special_tokens=False)
    first, unknown, last = tokenizer.encode("[UNK]").ids
    pieces = [
        (piece, number, spelling_of(word))
        for number, (word, encoded) in enumerate(zip(written, split, strict=True))
        for piece in encoded.ids[:_PIECES_A_WORD] or [unknown]
    ]
    return Encoding(words, [(first, -1, 0), *pieces, (last, -1, 0)])
