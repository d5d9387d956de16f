"""Numbered steps that bring a stored graph up to date. Each is safe to run twice, or twice at once.

Add a step at the end, and never reorder them: a graph records how many it has had.
"""

from collections.abc import Awaitable, Callable

from core.model.records import Message
from core.store.connection import PAGE, Graph, load
from core.store.messages import message_row


async def _restore_lost_properties(graph: Graph) -> None:
    """Format 1 removed two of a message's properties at once, and FalkorDB then drops a third."""
    [[rows]] = await graph.read(
        "MATCH (m:Message) WHERE m.data IS NOT NULL AND (m.revision IS NULL OR m.learnable IS NULL "
        "OR m.at IS NULL OR m.author IS NULL OR m.channel IS NULL) RETURN collect([ID(m), m.data])"
    )
    for start in range(0, len(rows), PAGE):
        messages = [(node, load(Message, data)) for node, data in rows[start : start + PAGE]]
        await graph.write(
            "UNWIND $rows AS row WITH row, row[0] AS node MATCH (m) WHERE ID(m) = node "
            "SET m += row[1], m.revision = coalesce(m.revision, 0), m.unindexed = 'import', "
            "m.learnable = coalesce(m.learnable, NOT row[2] OR outdegree(m, 'STATES') > 0)",
            rows=[[node, message_row(message), message.addressed] for node, message in messages],
        )


STEPS: tuple[Callable[[Graph], Awaitable[None]], ...] = (_restore_lost_properties,)
