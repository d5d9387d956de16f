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
from core.search.embedding import cross_encoder, load_model

log = structlog.get_logger()

MODEL = "deepset/tinyroberta-squad2"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_REVISION = "12b287c9df677e28b07f0a023850dba68c997dbf"
_RETRY_S = 3600.0
_MOST_TOKENS = 448
# A word's vector says what it is in the first layer, and how it is used in the other.
_LAYERS = (0, 3)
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


class SpanReader:
    """Its methods block. Any thread may `load`, and one at a time may call the others."""

    def __init__(self) -> None:
        self._loaded: tuple[Any, Any] | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def load(self) -> bool:
        """False if the models can't be fetched. Answers then go on without them, from facts."""
        with self._lock:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                try:
                    self._loaded = _load()
                except SetupError as error:
                    self._retry_at = time.monotonic() + _RETRY_S
                    log.warning("answering without the reader", reason=str(error))
            return self._loaded is not None

    def rank(self, question: str, texts: Sequence[str]) -> Vectors:
        return cross_encoder(RANKER).score(question, texts) if texts else np.empty(0, np.float32)

    def read(self, question: Sequence[str], passage: Sequence[str]) -> Marks:
        """Both are split into words."""
        import torch

        assert self._loaded
        tokenizer, model = self._loaded
        encoded = tokenizer(
            *map(" ".join, (question, passage)),
            truncation="longest_first",
            max_length=_MOST_TOKENS,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        offsets = encoded.pop("offset_mapping")[0, :, 0].numpy()
        with torch.inference_mode():
            output = model(**encoded, output_hidden_states=True)
        parts = np.array(encoded.sequence_ids())
        asked, said = (
            _tokens_of(words, offsets, parts == n) for n, words in enumerate((question, passage))
        )
        starts, ends = output.start_logits[0].numpy(), output.end_logits[0].numpy()
        states = np.stack([output.hidden_states[layer][0].numpy() for layer in _LAYERS])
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


def _load() -> tuple[Any, Any]:
    def fetch(local: bool) -> tuple[Any, Any]:
        from transformers import AutoModelForQuestionAnswering, AutoTokenizer

        source: dict[str, Any] = {"revision": _REVISION, "local_files_only": local}
        return (
            AutoTokenizer.from_pretrained(MODEL, **source),
            AutoModelForQuestionAnswering.from_pretrained(MODEL, **source).eval(),
        )

    remedy = "Check the network, or copy the model into the Hugging Face cache."
    loaded: tuple[Any, Any] = load_model(MODEL, fetch, remedy)
    cross_encoder(RANKER).score("", [""])
    return loaded
