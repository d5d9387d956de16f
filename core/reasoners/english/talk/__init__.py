"""Tell news from small talk, by a line drawn through the embeddings of the examples beside this.

The default embedding model's line is kept in `judge.json`. Any other's is drawn at first use.
"""

import json
import threading
from dataclasses import dataclass
from importlib import resources
from itertools import cycle

import numpy as np

from core.model.embedder import Embedder, Vectors

# Messages are indexed after their author's name, which must come to count for nothing.
_SPEAKERS = ("Ana", "Kofi", "Mei Lin", "Tom", "Priyanka", "jd_", "Sofia Rossi", "Yusuf", "Lars")
# As a share of the examples' mean variance. Chosen by `python -m evals.recaps`.
_RIDGE = 1.0
KEPT = resources.files(__name__) / "judge.json"
_judges: dict[str, "NewsJudge"] = {}
_fitting = threading.Lock()


@dataclass(frozen=True, slots=True)
class NewsJudge:
    direction: Vectors
    offset: float

    @classmethod
    def fitted(cls, vectors: Vectors, is_news: list[bool], ridge: float = _RIDGE) -> "NewsJudge":
        """Ridge regression, with the two kinds weighing the same."""
        news = np.array(is_news)
        weights = np.where(news, 0.5 / news.sum(), 0.5 / (~news).sum())
        mean = weights @ vectors
        centred = vectors - mean
        spread = centred.T @ (centred * weights[:, None])
        spread += ridge * spread.diagonal().mean() * np.eye(len(spread))
        direction = np.linalg.solve(spread, centred.T @ (weights * (news - 0.5)))
        return cls(direction.astype(np.float32), 0.5 - float(mean @ direction))

    def score(self, vector: Vectors) -> float:
        """From 0 for plain small talk to 1 for plain news."""
        return min(max(float(vector @ self.direction) + self.offset, 0.0), 1.0)


def examples() -> tuple[list[str], list[bool]]:
    """Each text as it would be indexed, and whether it is news."""
    labelled = [
        (text, name == "news")
        for name in ("news", "asides")
        for text in (resources.files(__name__) / f"{name}.txt").read_text("utf-8").splitlines()
        if text and not text.startswith("//")
    ]
    texts = [f"{who}: {text}" for (text, _), who in zip(labelled, cycle(_SPEAKERS), strict=False)]
    return texts, [is_news for _, is_news in labelled]


def news_judge(embedder: Embedder) -> NewsJudge:
    """It blocks."""
    with _fitting:
        if embedder.model_name not in _judges:
            _judges[embedder.model_name] = _kept(embedder.model_name) or _drawn(embedder)
    return _judges[embedder.model_name]


def _kept(model_name: str) -> NewsJudge | None:
    kept = json.loads(KEPT.read_text("utf-8"))
    judge = NewsJudge(np.array(kept["direction"], np.float32), kept["offset"])
    return judge if kept["model"] == model_name else None


def _drawn(embedder: Embedder) -> NewsJudge:
    texts, is_news = examples()
    return NewsJudge.fitted(embedder.encode(texts), is_news)
