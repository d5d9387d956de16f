"""Two pretrained models: one ranks messages for a question, and one marks the words that answer."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import structlog

from core.model.embedder import Vectors
from core.model.errors import SetupError
from core.search.bert import load_bert
from core.search.cross_encoding import cross_encoder
from core.search.pretrained import RANKER

log = structlog.get_logger()

MODEL = "deepset/tinyroberta-squad2"
_REVISION = "12b287c9df677e28b07f0a023850dba68c997dbf"
_RETRY_S = 3600.0
_MOST_TOKENS = 448
# A word's vector says what it is before any layer, and how it is used after so many.
_LOWER_LAYERS = 3
UNREAD = -20.0


@dataclass(frozen=True, slots=True)
class Marks:
    """For each word of a passage: the logits of the answer starting and ending there."""

    starts: Vectors
    ends: Vectors
    # The logit of there being no answer.
    none: float
    # By layer, word of the question and word of the passage.
    cosines: Vectors


class _Network:
    def __init__(self) -> None:
        self.bert = load_bert(MODEL, _REVISION)
        self.bert.tokenizer.enable_truncation(_MOST_TOKENS)
        self.lower = self.bert.layers(slice(_LOWER_LAYERS))
        self.upper = self.bert.layers(slice(_LOWER_LAYERS, None))
        cross_encoder(RANKER).score("", [""])


class SpanReader:
    """Its methods block. Any thread may `load`, and one at a time may call the others."""

    def __init__(self) -> None:
        self._loaded: _Network | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def load(self) -> bool:
        """False if the models can't be fetched. Answers then go on without them, from facts."""
        with self._lock:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                try:
                    self._loaded = _Network()
                except SetupError as error:
                    self._retry_at = time.monotonic() + _RETRY_S
                    log.warning("answering without the reader", reason=str(error))
            return self._loaded is not None

    def rank(self, question: str, texts: Sequence[str]) -> Vectors:
        return cross_encoder(RANKER).score(question, texts) if texts else np.empty(0, np.float32)

    def read(self, question: Sequence[str], passage: Sequence[str]) -> Marks:
        """Both are split into words."""
        network = self._loaded
        assert network
        encoded = network.bert.tokenizer.encode(" ".join(question), " ".join(passage))
        offsets, parts = np.array(encoded.offsets)[:, 0], np.array(encoded.sequence_ids)
        first, _ = network.bert.batch([encoded])
        middle = network.lower(first)
        weights, bias = network.bert.pair("qa_outputs")
        asked, said = (
            _tokens_of(words, offsets, parts == n) for n, words in enumerate((question, passage))
        )
        starts, ends = (network.upper(middle)[0] @ weights.T + bias).T
        states = np.concatenate([first, middle])
        states -= states.mean(axis=1, keepdims=True)
        return Marks(
            np.where(said, starts, UNREAD).max(axis=1),
            np.where(said, ends, UNREAD).max(axis=1),
            float(starts[0] + ends[0]),
            _unit(asked @ states) @ _unit(said @ states).transpose(0, 2, 1),
        )


def _tokens_of(words: Sequence[str], offsets: Any, inside: Any) -> Any:
    """Which tokens belong to each word."""
    owners = np.searchsorted(np.cumsum([len(word) + 1 for word in words]), offsets, side="right")
    return (owners == np.arange(len(words))[:, None]) & inside


def _unit(vectors: Any) -> Any:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
