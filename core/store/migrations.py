"""Numbered steps that bring a stored graph up to date. Each is safe to run twice, or twice at once.

Add a step at the end, and never reorder them: a graph records how many it has had.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from core.model.errors import InputError
from core.model.records import Message
from core.store.connection import PAGE, Graph, load
from core.store.format_1 import SCHEDULED_KINDS, Fields, upgraded_document, upgraded_person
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


async def _store_times_as_when(graph: Graph) -> None:
    def document(kind: str, data: Fields) -> Fields:
        # One that the release couldn't read either must not keep the workspace shut.
        with suppress(InputError):
            return upgraded_document(kind, data)
        return data

    for kind in SCHEDULED_KINDS:
        await _rewrite(graph, "(n:Document {kind: $kind})", partial(document, kind), kind=kind)
    await _rewrite(graph, "(n:Person)", upgraded_person)


async def _rewrite(
    graph: Graph, nodes: str, upgrade: Callable[[Fields], Fields], **parameters: str
) -> None:
    """Leaves alone a record that another process has changed meanwhile."""
    [[stored]] = await graph.read(f"MATCH {nodes} RETURN collect([ID(n), n.data])", **parameters)
    rows = [
        [node, data, json.dumps(new)]
        for node, data in stored
        if (new := upgrade(json.loads(data))) != json.loads(data)
    ]
    for start in range(0, len(rows), PAGE):
        await graph.write(
            "UNWIND $rows AS row WITH row, row[0] AS node MATCH (n) WHERE ID(n) = node "
            "WITH n, row WHERE n.data = row[1] SET n.data = row[2]",
            rows=rows[start : start + PAGE],
        )


STEPS: tuple[Callable[[Graph], Awaitable[None]], ...] = (
    _restore_lost_properties,
    _store_times_as_when,
)
