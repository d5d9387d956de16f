"""Fit the ranking's weights: `python -m evals.retrieval.tuning`.

It reads LoCoMo conversations 1 and 2 and the dialogue scripts, each with half of the say, and
maximises the likelihood of the evidence among each question's candidates.
"""

import argparse
import asyncio
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from core.model.embedder import Embedder
from core.search import ranking
from core.search.candidates import gather_candidates
from core.search.indexing import catch_up
from core.search.query import read_query
from core.store.search_index import message_key, message_keys
from core.store.words import Keys
from evals.retrieval import corpora
from evals.retrieval.store import services_in, store_turns
from tests.shared_data import DATA

_SHRINKAGE = 0.003


@dataclass(frozen=True, slots=True)
class Example:
    # A row for each candidate, and a column for each of `ranking.WEIGHTS`.
    signals: np.ndarray
    messages: Keys
    evidence: Keys

    def ranked(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each message's best row, best first, and which of them are evidence."""
        scores = self.signals @ weights
        rows = ranking.best_first(self.messages, scores, np.zeros(len(scores)))
        return self.signals[rows], np.isin(self.messages[rows], self.evidence)


async def collect(
    sets: dict[str, list[corpora.Corpus]], home: Path, embedder: Embedder | None = None
) -> dict[str, list[Example]]:
    examples: dict[str, list[Example]] = {name: [] for name in sets}
    async with services_in(home, embedder) as services:
        for name, corpus in ((name, corpus) for name, each in sets.items() for corpus in each):
            workspace = await services.workspace(corpus.name)
            await store_turns(workspace, corpus.turns)
            await catch_up(workspace)
            for question in corpus.questions:
                query = read_query(question.text, corpus.asked_at, "UTC", workspace.language)
                found = await gather_candidates(workspace, workspace.directory.public(), query)
                signals = np.stack([found.signals[signal] for signal in ranking.WEIGHTS], axis=1)
                evidence = np.array([message_key(f"eval:{i}") for i in question.evidence], "u8")
                examples[name].append(Example(signals, message_keys(found.passages), evidence))
    return examples


def fit(examples: dict[str, list[Example]], start: np.ndarray) -> np.ndarray:
    lists = [
        (rows, rows[right].mean(axis=0), 1 / len(each) / len(examples))
        for each in examples.values()
        for rows, right in (example.ranked(start) for example in each)
        if right.any()
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = _SHRINKAGE * weights @ weights, 2 * _SHRINKAGE * weights
        for rows, wanted, share in lists:
            odds = np.exp(rows @ weights)
            total += share * (np.log(odds.sum()) - wanted @ weights)
            slope = slope + share * (odds @ rows / odds.sum() - wanted)
        return total, slope

    # A signal may count for nothing, but never against a passage.
    return minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x


def quality(examples: list[Example], weights: np.ndarray) -> dict[str, float]:
    ranked = [(example.ranked(weights)[1], len(example.evidence)) for example in examples]
    return {
        "recall_at_10": round(float(np.mean([right[:10].sum() / n for right, n in ranked])), 3),
        "mrr": round(float(np.mean([r.any() / (r.argmax() + 1) for r, _ in ranked])), 3),
    }


def report(examples: dict[str, list[Example]]) -> dict[str, object]:
    current = np.array(list(ranking.WEIGHTS.values()))
    fitted = fit(examples, current)
    return {
        "weights": dict(zip(ranking.WEIGHTS, fitted.round(2).tolist(), strict=True)),
        **{
            name: {"current": quality(each, current), "fitted": quality(each, fitted)}
            for name, each in examples.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of public data")
    data = parser.parse_args().data
    sets = {"locomo": corpora.locomo(data, corpora.TUNING), "team_chat": corpora.team_chat()}
    with tempfile.TemporaryDirectory() as home:
        print(json.dumps(report(asyncio.run(collect(sets, Path(home)))), indent=2))


if __name__ == "__main__":
    main()
