"""What the graph holds that the search index has not caught up with."""

from collections.abc import Sequence

from core.model.audience import Audience
from core.model.records import Message
from core.store.connection import Graph, load
from core.store.messages import IndexTask


async def matching(
    graph: Graph, audience: Audience, fragments: Sequence[str], limit: int
) -> list[Message]:
    """Waiting evidence: what has the most of these lower-case fragments, and then the newest."""
    rows = await graph.read(
        "MATCH (m:Message) WHERE m.unindexed > '' WITH m "
        "WHERE m.learnable AND m.channel IN $channels WITH m, toLower(m.data) AS plain "
        "WITH m, size([fragment IN $fragments WHERE plain CONTAINS fragment]) AS matches "
        "ORDER BY matches DESC, m.at DESC, m.id LIMIT $limit RETURN m.data",
        channels=sorted(audience.channels),
        fragments=list(fragments),
        limit=limit,
    )
    return [load(Message, data) for (data,) in rows]


async def deleted(graph: Graph, limit: int) -> list[IndexTask]:
    rows = await graph.read(
        "MATCH (m:Message) WHERE m.unindexed > '' WITH m WHERE m.data IS NULL "
        "RETURN m.id, m.channel, m.revision LIMIT $limit",
        limit=limit,
    )
    return [IndexTask(id_, channel, revision, None) for id_, channel, revision in rows]


async def count_indexed(graph: Graph) -> int:
    """How many messages the graph believes to be in the index."""
    rows = await graph.read(
        "MATCH (m:Message) WHERE m.learnable AND m.unindexed IS NULL RETURN count(m)"
    )
    return int(rows[0][0])
