"""Models that read a question and a text together, and score how well they fit."""

import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from core.model.embedder import Vectors
from core.search.bert import load_bert
from core.search.pretrained import RANKER, REVISIONS, from_sentence_transformers, remedy_for

_Score = Callable[[list[tuple[str, str]]], Vectors]
_AT_ONCE = 8
_REMEDY = remedy_for("CAIRN_RERANK_MODEL")


class CrossEncoder:
    """Loaded at first use."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._score: _Score | None = None
        self._lock = threading.Lock()

    def score(self, question: str, texts: Sequence[str]) -> Vectors:
        """A logit for each text. It blocks."""
        logits = np.empty(len(texts), np.float32)
        order = np.argsort([len(text) for text in texts], kind="stable")
        with self._lock:
            if self._score is None:
                name = self._model_name
                self._score = _default_model() if name == RANKER else _named_model(name)
            for start in range(0, len(order), _AT_ONCE):
                batch = order[start : start + _AT_ONCE]
                logits[batch] = self._score([(question, texts[at]) for at in batch])
        return logits


@cache
def cross_encoder(model_name: str) -> CrossEncoder:
    return CrossEncoder(model_name)


def _default_model() -> _Score:
    bert = load_bert(RANKER, REVISIONS[RANKER], _REMEDY)
    layers = bert.layers()
    (pooling, shift), ([weights], bias) = bert.pair("pooler.dense"), bert.pair("classifier")

    def score(pairs: list[tuple[str, str]]) -> Vectors:
        firsts = layers(*bert.batch(bert.tokenizer.encode_batch(pairs)))[:, 0]
        logits: Vectors = np.tanh(firsts @ pooling.T + shift) @ weights + bias
        return logits

    return score


def _named_model(name: str) -> _Score:
    model = from_sentence_transformers("CrossEncoder", name, _REMEDY)
    return lambda pairs: np.asarray(
        model.predict(pairs, activation_fn=lambda raw: raw, show_progress_bar=False)
    )
