"""Numbered steps that bring a stored graph up to date. Each is safe to run twice, or twice at once.

Add a step at the end, and never reorder them: a graph records how many it has had.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from core.consistency.index import RecordIndex
from core.model.errors import InputError
from core.model.records import Claim, Decision, Message
from core.store.connection import PAGE, Graph, load
from core.store.filing import claim_properties, filing_for, listing_row, span_row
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


async def _file_claims(graph: Graph) -> None:
    """Format 1 found claims by their message alone."""
    [[steps]] = await graph.read("MATCH (w:Workspace) RETURN coalesce(w.steps, 0)")
    [[nodes]] = await graph.read("MATCH (c:Claim) RETURN collect(ID(c))")
    by_id = "WITH row, row[0] AS node MATCH (c) WHERE ID(c) = node"

    async def write(step: str, rows: Sequence[object]) -> None:
        # A process that finished first may have begun to write.
        still = "MATCH (w:Workspace) WHERE coalesce(w.steps, 0) = $steps UNWIND $rows AS row"
        for start in range(0, len(rows), PAGE):
            await graph.write(f"{still} {step}", steps=steps, rows=rows[start : start + PAGE])

    stated: dict[str, list[Claim]] = {}
    for start in range(0, len(nodes), PAGE):
        page = await graph.read(
            f"UNWIND $rows AS row {by_id} AND c:Claim RETURN node, c.data",
            rows=[[node] for node in nodes[start : start + PAGE]],
        )
        claims = {node: load(Claim, data) for node, data in page}
        await write(
            f"{by_id} SET c += row[1]", [[n, claim_properties(c)] for n, c in claims.items()]
        )
        for claim in claims.values():
            stated.setdefault(claim.message_id, []).append(claim)
    [[stored]] = await graph.read("MATCH (d:Decision) RETURN collect(d.data)")
    decisions = {d.id: d for d in (load(Decision, data) for data in stored)}
    filing = filing_for(RecordIndex(), stated, decisions)
    listed = [listing_row(*each) for each in filing.listed.items()]
    await write("MERGE (l:Listed {id: row.id}) SET l = row", listed)
    await write(
        "MERGE (s:Span {id: row.id, kind: row.kind, channel: row.channel}) SET s.until = row.until",
        [span_row(span) for spans in filing.spans.values() for span in spans],
    )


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
    _file_claims,
)
