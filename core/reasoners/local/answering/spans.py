"""An extractive reader: it marks the words of a passage that answer a question, if any do."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from core.model.errors import SetupError
from core.search.embedding import load_model

log = structlog.get_logger()

MODEL = "deepset/tinyroberta-squad2"
_REVISION = "12b287c9df677e28b07f0a023850dba68c997dbf"
_RETRY_S = 3600.0
_MOST_TOKENS = 384
_LONGEST_QUESTION = 300
_LONGEST_SPAN_TOKENS = 30


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    # The log odds of these words against there being no answer.
    sureness: float


class SpanReader:
    """Its methods block, and may be called from any thread."""

    def __init__(self) -> None:
        self._loaded: tuple[Any, Any] | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def load(self) -> bool:
        """False if the model can't be fetched. Answers then go on without it, from facts."""
        with self._lock:
            if self._loaded is None and time.monotonic() >= self._retry_at:
                try:
                    self._loaded = _load()
                except SetupError as error:
                    self._retry_at = time.monotonic() + _RETRY_S
                    log.warning("answering without the reader", reason=str(error))
            return self._loaded is not None

    def read(self, question: str, passages: Sequence[str]) -> list[Span]:
        """A span for each passage, or none at all without the model."""
        if not (self.load() and self._loaded):
            return []
        return [self._read(question[:_LONGEST_QUESTION], text, *self._loaded) for text in passages]

    def _read(self, question: str, passage: str, tokenizer: Any, model: Any) -> Span:
        import torch

        with self._lock:
            encoded = tokenizer(
                question,
                passage,
                truncation="longest_first",
                max_length=_MOST_TOKENS,
                return_offsets_mapping=True,
                return_tensors="pt",
            )
        offsets = encoded.pop("offset_mapping")[0].tolist()
        with torch.inference_mode():
            output = model(**encoded)
        scores = output.start_logits[0, :, None] + output.end_logits[0, None, :]
        inside = torch.tensor([part == 1 for part in encoded.sequence_ids()])
        allowed = (inside[:, None] & inside[None, :]).triu().tril(_LONGEST_SPAN_TOKENS)
        masked = scores.masked_fill(~allowed, -torch.inf)
        first, last = divmod(int(masked.argmax()), len(offsets))
        return Span(offsets[first][0], offsets[last][1], float(masked[first, last] - scores[0, 0]))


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
    return loaded
