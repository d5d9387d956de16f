"""Sentence embeddings, computed off the event loop.

sentence-transformers makes every vector of the search index. It takes many seconds to import, so
whatever someone waits for runs the default model's weights on ONNX Runtime, for the same numbers.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from core.model.embedder import Embedder, Vectors
from core.search.bert import Layers, load_bert
from core.search.pretrained import EMBEDDER, REVISIONS, from_sentence_transformers, remedy_for

EMBEDDED_AT_ONCE = 16
_REMEDY = remedy_for("CAIRN_EMBEDDING_MODEL")


async def embed(embedder: Embedder, texts: Sequence[str], *, queries: bool = False) -> Vectors:
    return await asyncio.to_thread(embedder.encode, texts, queries=queries)


async def embed_question(embedder: Embedder, text: str) -> Vectors:
    """One vector to search by. It may be rounded, so nothing is to be stored or trained on it."""
    if isinstance(embedder, SentenceEmbedder):
        return await asyncio.to_thread(embedder.encode_question, text)
    vector: Vectors = (await embed(embedder, [text], queries=True))[0]
    return vector


def vectors_to_index(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """It blocks."""
    if isinstance(embedder, SentenceEmbedder):
        return embedder.encode_for_index(texts)
    return embedder.encode(texts)


class SentenceEmbedder:
    """A model that is loaded at first use. Any number of threads may share it."""

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name
        self._library = _Lazy(lambda: _LibraryModel(model_name))
        self._quick = _Lazy(_QuickModel) if model_name == EMBEDDER else self._library

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        return _in_batches(self._quick, texts, queries=queries)

    def encode_for_index(self, texts: Sequence[str]) -> Vectors:
        return _in_batches(self._library, texts, queries=False)

    def encode_question(self, text: str) -> Vectors:
        return _unit(self._quick.get().run([text], queries=True, rounded=True)[0])


class _Lazy:
    def __init__(self, load: "Callable[[], _QuickModel | _LibraryModel]") -> None:
        self._load = cache(load)
        self._lock = threading.Lock()

    def get(self) -> "_QuickModel | _LibraryModel":
        with self._lock:
            return self._load()


def _in_batches(model: _Lazy, texts: Sequence[str], *, queries: bool) -> Vectors:
    if not texts:
        return np.empty((0, 0), dtype=np.float32)
    # Texts of like length go together, since a batch is padded to its longest.
    order = np.argsort([len(text) for text in texts], kind="stable")
    batches = np.split(order, range(EMBEDDED_AT_ONCE, len(order), EMBEDDED_AT_ONCE))
    rows = [model.get().run([texts[at] for at in batch], queries=queries) for batch in batches]
    return _unit(np.concatenate(rows)[np.argsort(order)])


class _QuickModel:
    def __init__(self) -> None:
        self._bert = load_bert(EMBEDDER, REVISIONS[EMBEDDER], _REMEDY)
        self._layers: dict[bool, Layers] = {}
        self._lock = threading.Lock()

    def run(self, texts: list[str], *, queries: bool, rounded: bool = False) -> Vectors:
        with self._lock:
            if rounded not in self._layers:
                self._layers[rounded] = self._bert.layers(rounded=rounded)
        prefixed = [_e5_prefix(queries) + text for text in texts]
        states, mask = self._bert.batch(self._bert.tokenizer.encode_batch(prefixed))
        sums: Vectors = self._layers[rounded](states, mask).sum(axis=1, where=mask[..., None] > 0)
        return sums


class _LibraryModel:
    def __init__(self, name: str) -> None:
        self._model: Any = from_sentence_transformers("SentenceTransformer", name, _REMEDY)
        self._is_e5 = "e5-" in Path(name).name.lower()
        # transformers' tokenizers fail when two threads share one. The network itself runs
        # unlocked, so that a question never waits for an import's batch.
        self._lock = threading.Lock()

    def run(self, texts: list[str], *, queries: bool, rounded: bool = False) -> Vectors:
        import torch

        prompt = self._model.prompts.get("query" if queries else "document")
        prompt = prompt or (_e5_prefix(queries) if self._is_e5 else None)
        with self._lock:
            features = self._model.preprocess(texts, prompt=prompt)
        with torch.inference_mode():
            inputs = {
                name: value.to(self._model.device) if torch.is_tensor(value) else value
                for name, value in features.items()
            }
            return np.asarray(self._model(inputs)["sentence_embedding"].float().cpu().numpy())


def _e5_prefix(queries: bool) -> str:
    """E5 models are trained with these, and their configuration doesn't say so."""
    return "query: " if queries else "passage: "


def _unit(vectors: Vectors) -> Vectors:
    unit: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
    return unit
