"""The systems that Cairn is measured against. Chroma and Mem0 need `pip install ".[peers]"`.

Each is given "Speaker: text" for every turn, as Cairn's own embedder is.
"""

import math
import os
from collections import Counter
from pathlib import Path
from unittest import mock

from core.reasoners.local.parser import english_folder, load_english
from core.search.terms import terms_of
from evals.retrieval.corpora import Corpus, Turn

DEPTH = 20


def _text(turn: Turn) -> str:
    return f"{turn.speaker}: {turn.text}"


class BM25:
    """Okapi BM25 with the usual k1 and b, over Cairn's stems and stop words."""

    def __init__(self, folder: Path, model: str) -> None:
        self._counts: dict[str, Counter[str]] = {}

    def load(self, corpus: Corpus) -> None:
        self._counts = {turn.id: Counter(terms_of(_text(turn))) for turn in corpus.turns}

    def search(self, question: str) -> list[str]:
        size = len(self._counts)
        mean_length = sum(counts.total() for counts in self._counts.values()) / size
        scores: Counter[str] = Counter()
        for term in set(terms_of(question)):
            having = {id_: counts for id_, counts in self._counts.items() if term in counts}
            rarity = math.log(1 + (size - len(having) + 0.5) / (len(having) + 0.5))
            for id_, counts in having.items():
                damping = 1.2 * (0.25 + 0.75 * counts.total() / mean_length)
                scores[id_] += rarity * counts[term] * 2.2 / (counts[term] + damping)
        return sorted(scores, key=lambda id_: (-scores[id_], id_))[:DEPTH]


class Chroma:
    """With its default model, all-MiniLM-L6-v2, run by sentence-transformers and not by ONNX."""

    def __init__(self, folder: Path, model: str) -> None:
        import chromadb
        from chromadb.utils.embedding_functions import SentenceTransformerEmbeddingFunction

        settings = chromadb.Settings(anonymized_telemetry=False)
        self._client = chromadb.PersistentClient(str(folder), settings)
        self._embed = SentenceTransformerEmbeddingFunction(
            "sentence-transformers/all-MiniLM-L6-v2", normalize_embeddings=True
        )

    def load(self, corpus: Corpus) -> None:
        self._turns = self._client.create_collection(corpus.name, embedding_function=self._embed)
        self._turns.add([t.id for t in corpus.turns], documents=[_text(t) for t in corpus.turns])

    def search(self, question: str) -> list[str]:
        return self._turns.query(query_texts=[question], n_results=DEPTH)["ids"][0]


class Mem0:
    """With `infer=False`, so that it keeps each turn as said, Cairn's model, and local Qdrant."""

    def __init__(self, folder: Path, model: str) -> None:
        # Both are read when it is imported.
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
        import spacy
        from mem0.utils import spacy_models

        # It would otherwise download the pipeline that Cairn has already.
        load_english()
        spacy_models._nlp_full = spacy.load(english_folder())
        spacy_models._nlp_lemma = spacy.load(english_folder(), disable=["ner", "parser"])
        self._folder, self._model = folder, model
        # It doesn't know of E5's prefixes, and would do worse without them.
        self._query, self._passage = ("query: ", "passage: ") if "e5-" in model else ("", "")

    def load(self, corpus: Corpus) -> None:
        from mem0 import Memory
        from sentence_transformers import SentenceTransformer

        size = SentenceTransformer(self._model).get_embedding_dimension()
        store = {"path": str(self._folder / corpus.name), "embedding_model_dims": size}
        config = {
            "embedder": {"provider": "huggingface", "config": {"model": self._model}},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": ":memory:",
        }
        # It insists on building a language model's client, which `infer=False` never calls.
        with mock.patch("mem0.memory.main.LlmFactory.create"):
            self._memory = Memory.from_config(config)
        for turn in corpus.turns:
            text = self._passage + _text(turn)
            self._memory.add(text, user_id="team", infer=False, metadata={"turn": turn.id})

    def search(self, question: str) -> list[str]:
        filters = {"user_id": "team"}
        found = self._memory.search(self._query + question, top_k=DEPTH, filters=filters)
        return [result["metadata"]["turn"] for result in found["results"]]


PEERS = {"bm25": BM25, "chroma": Chroma, "mem0": Mem0}
