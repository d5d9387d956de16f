"""Finding the messages that bear on a question."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.model.audience import Audience
from core.model.records import Message
from core.search import ranking
from core.search.candidates import Candidates, gather_candidates
from core.search.cross_encoding import cross_encoder
from core.search.indexing import index_of
from core.search.passages import chunks_of
from core.search.query import Query, read_query
from core.store.search_index import MOST_CHUNKS, message_key, message_keys
from core.store.workspace import WorkspaceStore

RERANKED = 30
# What a point of the cross-encoder's logit counts for beside the fused score.
RERANK_WEIGHT = 0.4


@dataclass(frozen=True, slots=True)
class Hit:
    message: Message
    # It orders one search's hits, and means nothing across searches.
    score: float
    # The whole text, or the best chunk of a long one.
    excerpt: str


@dataclass(frozen=True, slots=True)
class Turns:
    """The ids of the messages either side of one, in its thread or its channel, oldest first."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


async def search_messages(
    workspace: WorkspaceStore,
    audience: Audience,
    question: str,
    *,
    now: float,
    zone: str = "UTC",
    limit: int = 50,
    vector_only: bool = False,
) -> list[Hit]:
    """The best evidence that the audience may read, best first. `vector_only` is for ablations."""
    query = read_query(question, now, zone, workspace.language)
    if not query.text or not audience.channels:
        return []
    if vector_only:
        query = Query(query.text)
    candidates = await gather_candidates(workspace, audience, query)
    if not len(candidates.passages):
        return []
    scores = candidates.cosines if vector_only else ranking.fuse(candidates.signals)
    model = "" if vector_only else workspace.settings.rerank_model
    hits = await _hits(workspace, audience, candidates, scores, max(limit, RERANKED * bool(model)))
    return (await _reranked(model, query, hits) if model and hits else hits)[:limit]


async def turns_around(
    workspace: WorkspaceStore, ids: Sequence[str], reach: int
) -> dict[str, Turns]:
    """They are in the same channel, but may have been withheld or deleted since."""
    if not ids:
        return {}
    index, own = index_of(workspace), {message_key(id_): id_ for id_ in ids}
    windows = await index.timeline.around(np.array(list(own), np.uint64), reach)
    rows = message_keys(ranking.conversations(windows)["passage"].astype(np.uint64)).tolist()
    named = await index.message_ids({key for row in rows for key in row if key})

    def ids_of(keys: list[int], middle: int) -> tuple[str, ...]:
        return tuple(named[key] for key in dict.fromkeys(keys) if key in named and key != middle)

    turns: dict[str, Turns] = {}
    for row in rows:
        middle = row[reach]
        before, after = ids_of(row[:reach], middle), ids_of(row[reach:], middle)
        # A later row holds the replies to it, which say more than whatever came next.
        first = turns.get(own[middle], Turns(before))
        turns[own[middle]] = Turns(first.before, after or first.after)
    return turns


async def _hits(
    workspace: WorkspaceStore,
    audience: Audience,
    candidates: Candidates,
    scores: ranking.Scores,
    limit: int,
) -> list[Hit]:
    keys = message_keys(candidates.passages)
    order = ranking.best_first(keys, scores, candidates.times)
    hits: list[Hit] = []
    # The graph has the last word on what may be shown, so a page can come up short.
    while len(order) and len(hits) < limit:
        page, order = np.split(order, [max(limit - len(hits), 10)])
        ids = await index_of(workspace).message_ids(keys[page].tolist()) | candidates.waiting
        rows = {ids[key]: row for row in page if (key := int(keys[row])) in ids}
        messages = await workspace.messages.get(audience, rows)
        view = workspace.view(audience)
        view.expect_messages(message.id for message in messages)
        for message in messages:
            if not view.is_withheld(message.id):
                row, chunks = rows[message.id], chunks_of(message.text)
                position = min(int(candidates.passages[row]) % MOST_CHUNKS, len(chunks) - 1)
                hits.append(Hit(message, float(scores[row]), chunks[position]))
    return hits


async def _reranked(model: str, query: Query, hits: list[Hit]) -> list[Hit]:
    head = hits[:RERANKED]
    texts = [f"{hit.message.author_name}: {hit.excerpt}" for hit in head]
    logits = await asyncio.to_thread(cross_encoder(model).score, query.text, texts)
    # Counted up from the lowest, so that none falls below a hit that was not reranked.
    gains = RERANK_WEIGHT * (logits - logits.min())
    head = [replace(h, score=h.score + float(gain)) for h, gain in zip(head, gains, strict=True)]
    return sorted(head, key=lambda hit: -hit.score) + hits[RERANKED:]
