"""Cairn for the parts that run it in this process."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import numpy as np

from core.model.embedder import Embedder, Vectors
from core.reasoners.choice import chosen_reasoner
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.settings import Settings
from core.services import Services
from evals.answers.bench import running_cairn


class RememberingEmbedder:
    """Ablations meet the same texts again and again. No part that uses it measures time."""

    def __init__(self, embedder: Embedder) -> None:
        self.model_name = embedder.model_name
        self._embedder = embedder
        self._known: dict[tuple[str, bool], Vectors] = {}

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        if not texts:
            return self._embedder.encode(texts, queries=queries)
        if new := [text for text in dict.fromkeys(texts) if (text, queries) not in self._known]:
            vectors = self._embedder.encode(new, queries=queries)
            self._known.update(zip([(text, queries) for text in new], vectors, strict=True))
        return np.stack([self._known[text, queries] for text in texts])


@asynccontextmanager
async def shared_cairn(settings: Settings) -> AsyncIterator[Services]:
    async with running_cairn(chosen_reasoner(settings)) as services:
        services.embedder = RememberingEmbedder(services.embedder)
        yield services


def reasoner_label(settings: Settings) -> str:
    """Whatever answers at another address than Anthropic's is not called Claude."""
    kind = chosen_reasoner(settings)
    return "relayed" if kind == "claude" and RemoteSettings.load().anthropic_base_url else kind
