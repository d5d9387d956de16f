"""An extractive reader: it marks the words of a passage that answer a question, if any do."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core.errors import SetupError

MODEL = "deepset/tinyroberta-squad2"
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
        self._lock = threading.Lock()

    def load(self) -> tuple[Any, Any]:
        with self._lock:
            self._loaded = self._loaded or _load()
            return self._loaded

    def read(self, question: str, passages: Sequence[str]) -> list[Span]:
        return [self._read(question[:_LONGEST_QUESTION], passage) for passage in passages]

    def _read(self, question: str, passage: str) -> Span:
        import torch

        tokenizer, model = self.load()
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
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    for local_only in (True, False):
        with suppress(OSError, ValueError):
            tokenizer = AutoTokenizer.from_pretrained(MODEL, local_files_only=local_only)
            model = AutoModelForQuestionAnswering.from_pretrained(
                MODEL, local_files_only=local_only
            )
            return tokenizer, model.eval()
    raise SetupError(
        f"The local reasoner's reading model {MODEL!r} could not be downloaded. Check the network "
        "and try again, or copy the model into the Hugging Face cache."
    )
