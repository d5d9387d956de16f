"""All that was said in a stretch of time, a page at a time."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass

from core.model.audience import Audience
from core.model.records import Message, said_order
from core.store.connection import Graph, load

_PAGE = 500
# The store takes no infinity.
_FAR = 1e12


@dataclass(frozen=True, slots=True)
class Stretch:
    """`end` is not in it. What is left empty narrows nothing."""

    start: float = -math.inf
    end: float = math.inf
    channels: frozenset[str] = frozenset()
    # The message that starts a thread.
    thread: str | None = None
    authors: frozenset[str] = frozenset()
    # Only messages with claims.
    stating: bool = False


@dataclass(frozen=True, slots=True)
class Said:
    message: Message
    # Otherwise its claims count, and its words may not be shown.
    is_evidence: bool


async def ids_in(graph: Graph, audience: Audience, stretch: Stretch) -> list[str]:
    """The evidence, and the requests whose tools wrote claims, the newest first."""
    channels = audience.channels & (stretch.channels or audience.channels)
    wanted = "outdegree(m, 'STATES') > 0" + ("" if stretch.stating else " OR m.learnable")
    starts = ["m.at >= $start AND m.at < $end"]
    if stretch.thread:
        starts = ["m.thread = $thread", "m.id = $thread"]
    elif stretch.authors:
        starts = ["m.author IN $authors"]
    found = []
    for start in starts:
        [[rows]] = await graph.read(
            f"MATCH (m:Message) WHERE {start} WITH m WHERE m.at >= $start AND m.at < $end "
            "AND m.channel IN $channels AND (size($authors) = 0 OR m.author IN $authors) "
            f"AND ({wanted}) RETURN collect([m.at, m.id])",
            start=max(stretch.start, -_FAR),
            end=min(stretch.end, _FAR),
            thread=stretch.thread,
            channels=sorted(channels),
            authors=sorted(stretch.authors),
        )
        found += [said_order(at, id_) for at, id_ in rows]
    return [id_ for _, _, id_ in sorted(set(found), reverse=True)]


async def pages_of(graph: Graph, audience: Audience, ids: list[str]) -> AsyncIterator[list[Said]]:
    for start in range(0, len(ids), _PAGE):
        rows = await graph.read(
            "UNWIND $ids AS id MATCH (m:Message {id: id}) WHERE m.data IS NOT NULL "
            "RETURN m.data, m.learnable",
            ids=ids[start : start + _PAGE],
        )
        page = [Said(load(Message, data).without_sealed(), learnable) for data, learnable in rows]
        readable = (said for said in page if audience.reads(said.message.channel))
        yield sorted(readable, key=lambda said: said.message.order, reverse=True)
