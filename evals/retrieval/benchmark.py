"""Cairn and its peers on one set of conversations."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from core.memory.evidence import gather
from core.search.indexing import catch_up
from core.search.retrieval import search_messages
from core.workspace import Workspace
from evals.retrieval import console
from evals.retrieval.corpora import Corpus, Question
from evals.retrieval.measuring import Stopwatch, machine, quality
from evals.retrieval.peers import PEERS
from evals.retrieval.store import request_for, services_in, store_turns

RERANK_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_OWN = ("cairn", "cairn_search", "cairn_vectors", "cairn_reranked")


async def measure(
    corpora: list[Corpus],
    *,
    peers: Sequence[str],
    through_console: bool,
    rerank: bool,
    rerank_every: int = 1,
) -> dict[str, object]:
    """`cairn` is the whole read path, `cairn_search` its message search, and so on.

    Through the console, facts are extracted too, and `cairn` is scored by the `evidence` list.
    Times are always taken in this process, each system answering each question in turn.
    The reranker is scored here too, beside the same read path without it on the same questions.
    """
    rankings: dict[str, list[list[str]]] = defaultdict(list)
    reranked: list[tuple[Question, list[str]]] = []
    times: dict[str, Stopwatch] = defaultdict(Stopwatch)
    with tempfile.TemporaryDirectory() as scratch:
        home, played = Path(scratch) / "cairn", {}
        async with services_in(home) as services:
            model = services.settings.embedding_model
            systems = {name: PEERS[name](Path(scratch) / name, model) for name in peers}
            if through_console:
                played["cairn"] = console.play(corpora, home)
            for corpus in corpora:
                workspace = await services.workspace(corpus.name)
                if not through_console:
                    await store_turns(workspace, corpus.turns)
                    await catch_up(workspace)
                for system in systems.values():
                    system.load(corpus)
                for number, question in enumerate(corpus.questions):
                    reranks = rerank and number % rerank_every == 0
                    for name in (*_OWN[: None if reranks else -1], *systems):
                        async with times[name].lap(services):
                            if name in systems:
                                found = systems[name].search(question.text)
                            else:
                                found = await _ask(workspace, name, question.text, corpus.asked_at)
                        rankings[name].append(found)
                    if reranks:
                        reranked.append((question, rankings["cairn"][-1]))
    questions = [question for corpus in corpora for question in corpus.questions]
    sample = [question for question, _ in reranked]
    scores = {
        name: quality(sample if name == "cairn_reranked" else questions, found)
        | times[name].summary()
        for name, found in (rankings | played).items()
    }
    if reranked:
        without = quality(sample, [found for _, found in reranked])["recall_at_10"]
        scores["cairn_reranked"] |= {"questions": len(sample), "recall_at_10_without": without}
    return {
        "conversations": [corpus.name for corpus in corpora],
        "turns": sum(len(corpus.turns) for corpus in corpora),
        "questions": len(questions),
        "through_console": through_console,
        "embedding_model": model,
        "machine": machine(),
        "systems": scores,
    }


async def _ask(workspace: Workspace, system: str, question: str, at: float) -> list[str]:
    services = workspace.services
    model = RERANK_MODEL if system == "cairn_reranked" else ""
    services.settings = services.settings.model_copy(update={"rerank_model": model})
    request = await request_for(workspace, question, at)
    if system in ("cairn", "cairn_reranked"):
        ids = (await gather(request)).message_ids
    else:
        hits = await search_messages(
            workspace, request.audience, question, now=at, vector_only=system == "cairn_vectors"
        )
        ids = tuple(hit.message.id for hit in hits)
    return [id_.partition(":")[2] for id_ in ids]
