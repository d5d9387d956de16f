"""Sentence embeddings, computed off the event loop."""

import asyncio
import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from core.errors import SetupError

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def model_name(self) -> str: ...

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        """One unit vector a row. It blocks: use `embed` on the event loop."""


async def embed(embedder: Embedder, texts: Sequence[str], *, queries: bool = False) -> Vectors:
    return await asyncio.to_thread(embedder.encode, texts, queries=queries)


class SentenceEmbedder:
    """A sentence-transformers model, loaded at first use."""

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        self._model: Any = None
        # Fast tokenizers fail when two threads share one.
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        # E5 models are trained with these prefixes and lose accuracy without them.
        prefix = ("query: " if queries else "passage: ") if "e5-" in self.model_name else ""
        with self._lock:
            if self._model is None:
                self._model = self._load()
            vectors = self._model.encode(
                [prefix + text for text in texts],
                normalize_embeddings=True,
                show_progress_bar=False,
            )
        return np.asarray(vectors, dtype=np.float32)

    def _load(self) -> Any:
        from sentence_transformers import SentenceTransformer

        try:
            return SentenceTransformer(self.model_name, local_files_only=True)
        except (OSError, ValueError):
            pass
        try:
            return SentenceTransformer(self.model_name)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The embedding model {self.model_name!r} could not be downloaded. Check the "
                "network, or set CAIRN_EMBEDDING_MODEL to a model name or a folder."
            ) from error
