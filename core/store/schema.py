"""The graph's indexes, names and format version. A change to them needs a migration step."""

import uuid

from core.model.errors import SetupError, StoreError
from core.model.records import FORMAT_VERSION
from core.store.connection import Graph, MissingGraphError
from core.store.migrations import STEPS

_INDEXES = {
    "Message": ("id", "channel", "at", "author", "thread", "todo", "unindexed"),
    "Claim": ("message", "tags", "at"),
    "Span": ("id", "kind", "until"),
    "Listed": ("id",),
    "Entity": ("id",),
    "Decision": ("id",),
    "Person": ("id",),
    "Channel": ("id",),
    "Change": ("id", "seq"),
    "Outgoing": ("id", "waiting", "decision"),
    "Document": ("key", "kind", "person", "channel", "expires_at"),
}


# FalkorDB numbers each name at its first use, and doesn't log that if the query changed nothing.
# Its log would then put values under the wrong names. So every name is used once, up front.
PROPERTIES = frozenset(
    {name for names in _INDEXES.values() for name in names}
    | {"format", "steps", "epoch", "version", "config", "data", "revision", "learnable", "reread"}
    | {"attempts", "failure", "stored_at", "relation", "name", "role", "platform", "queued_ns"}
    | {"due_at", "uses", "count", "position"}
)
EDGE_TYPES = frozenset({"STATES", "NAMES", "MENTIONS", "REPLIES_TO"})


async def prepare(graph: Graph) -> None:
    """Create the graph or bring it up to date, and refuse one that a later release wrote."""
    try:
        rows = await graph.read("MATCH (w:Workspace) RETURN w.format, coalesce(w.steps, 0)")
    except MissingGraphError:
        rows = []
    if rows and rows[0][0] > FORMAT_VERSION:
        raise SetupError(
            f"This workspace is stored in format {rows[0][0]}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Cairn."
        )
    if rows and rows[0][1] >= len(STEPS):
        return
    await _create_indexes(graph)
    await _use_every_name(graph)
    for step in STEPS[rows[0][1] :] if rows else ():
        await step(graph)
    # Written last: it says that the rest is in place.
    await graph.write(
        "MERGE (w:Workspace) ON CREATE SET w.epoch = $epoch, w.version = 0 "
        "SET w.format = $format, w.steps = $steps",
        format=FORMAT_VERSION,
        steps=len(STEPS),
        epoch=uuid.uuid4().hex,
    )


async def empty(graph: Graph, keep_kinds: list[str]) -> None:
    """Remove all but some kinds of document. The new epoch makes every process start afresh."""
    await graph.write(
        "MATCH (w:Workspace) SET w.epoch = $epoch, w.version = 0, w.config = NULL WITH w "
        "MATCH (n) WHERE n <> w AND NOT (n:Document AND n.kind IN $kept) DELETE n",
        epoch=uuid.uuid4().hex,
        kept=keep_kinds,
    )


async def _create_indexes(graph: Graph) -> None:
    try:
        listed = await graph.read("CALL db.indexes() YIELD label, properties")
    except MissingGraphError:
        listed = []
    present = {(label, name) for label, names in listed for name in names}
    for label, names in _INDEXES.items():
        if columns := ", ".join(f"n.{name}" for name in names if (label, name) not in present):
            try:
                await graph.write(f"CREATE INDEX FOR (n:{label}) ON ({columns})")
            except StoreError as error:
                # Another process may be preparing the same graph.
                if "already indexed" not in str(error.__cause__):
                    raise


async def _use_every_name(graph: Graph) -> None:
    edges = ", ".join(f"(n)-[:{name}]->(n)" for name in sorted(EDGE_TYPES))
    await graph.write(
        f"CREATE (n:Change), {edges} SET n = $values WITH n DELETE n",
        values=dict.fromkeys(sorted(PROPERTIES), 0),
    )
