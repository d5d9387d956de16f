"""Sentence embeddings, computed off the event loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from core.model.embedder import Embedder, Vectors
from core.model.errors import SetupError

T = TypeVar("T")
EMBEDDED_AT_ONCE = 16
# A model's publisher can replace its weights, and stored vectors would then match no new ones.
REVISIONS = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}
# transformers changes process-wide state while it loads a model.
_loading = threading.Lock()


def let_idle_threads_sleep() -> None:
    """PyTorch's threads otherwise spin, which on a busy machine makes a model 2 or 3 times slower.

    It counts only if called before PyTorch is first imported.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


async def embed(embedder: Embedder, texts: Sequence[str], *, queries: bool = False) -> Vectors:
    return await asyncio.to_thread(embedder.encode, texts, queries=queries)


class SentenceEmbedder:
    """A sentence-transformers model, loaded at first use. Any number of threads may share it."""

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        self._model: Any = None
        self._run_single: Any = None
        # Fast tokenizers fail when two threads share one. The network itself runs unlocked, so
        # that a question never waits for an import's batch.
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        with self._lock:
            if self._model is None:
                self._model = _load("SentenceTransformer", self.model_name, "CAIRN_EMBEDDING_MODEL")
                from core.search.fused_bert import fuse

                self._run_single = fuse(self._model) or self._model
        # Texts of like length go together, since a batch is padded to its longest.
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = np.split(order, range(EMBEDDED_AT_ONCE, len(order), EMBEDDED_AT_ONCE))
        prompt = self._prompt(queries)
        rows = [self._run([texts[at] for at in batch], prompt) for batch in batches]
        vectors: Vectors = np.concatenate(rows)[np.argsort(order)]
        return vectors

    def _prompt(self, queries: bool) -> str:
        if prompt := self._model.prompts.get("query" if queries else "document"):
            return str(prompt)
        # E5 models are trained with these prefixes, and their configuration doesn't say so.
        if "e5-" in Path(self.model_name).name.lower():
            return "query: " if queries else "passage: "
        return ""

    def _run(self, texts: list[str], prompt: str) -> Vectors:
        import torch

        with self._lock:
            features = self._model.preprocess(texts, prompt=prompt or None)
        with torch.inference_mode():
            inputs = {
                name: value.to(self._model.device) if torch.is_tensor(value) else value
                for name, value in features.items()
            }
            run = self._run_single if len(texts) == 1 else self._model
            output = run(inputs)["sentence_embedding"].float()
            return np.asarray(torch.nn.functional.normalize(output).cpu().numpy(), dtype=np.float32)


class CrossEncoder:
    """A model that reads a question and a text together, loaded at first use."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._model: Any = None
        self._lock = threading.Lock()

    def score(self, question: str, texts: Sequence[str]) -> Vectors:
        """A logit for each text. It blocks."""
        with self._lock:
            if self._model is None:
                self._model = _load("CrossEncoder", self._model_name, "CAIRN_RERANK_MODEL")
            logits = self._model.predict(
                [(question, text) for text in texts],
                batch_size=8,
                activation_fn=lambda raw: raw,
                show_progress_bar=False,
            )
        return np.asarray(logits, dtype=np.float32)


@cache
def cross_encoder(model_name: str) -> CrossEncoder:
    return CrossEncoder(model_name)


def load_model(name: str, load: Callable[[bool], T], remedy: str) -> T:
    """Call `load(local_files_only)`: from the disk first, so that a start needs no network."""
    with _loading:
        from transformers.utils import logging

        logging.disable_progress_bar()
        with suppress(OSError, ValueError):
            return load(True)
        # Off a terminal there are no bars, so this line is all that explains the wait.
        print(f"Downloading {name}, once…", file=sys.stderr, flush=True)
        logging.enable_progress_bar()
        try:
            return load(False)
        except (OSError, ValueError) as error:
            raise SetupError(f"The model {name!r} could not be loaded. {remedy}") from error


def _load(kind: str, name: str, variable: str) -> Any:
    def load(local: bool) -> Any:
        import sentence_transformers

        model = getattr(sentence_transformers, kind)
        return model(name, revision=REVISIONS.get(name), local_files_only=local).eval()

    remedy = f"Check the network, or set {variable} to a model's name or folder."
    return load_model(name, load, remedy)
