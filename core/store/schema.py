"""The graph's indexes and format version."""

import uuid

from core.model.errors import SetupError, StoreError
from core.model.records import FORMAT_VERSION
from core.store.connection import Graph, MissingGraphError

_INDEXES = {
    "Message": ("id", "channel", "at", "author", "thread", "todo", "unindexed"),
    "Claim": ("message",),
    "Entity": ("id",),
    "Decision": ("id",),
    "Person": ("id",),
    "Channel": ("id",),
    "Change": ("id", "seq"),
    "Outgoing": ("id", "waiting", "decision"),
    "Document": ("key", "kind", "person", "channel", "expires_at"),
}


async def prepare(graph: Graph) -> None:
    """Create the graph if need be, and refuse one that a later release wrote."""
    try:
        rows = await graph.read("MATCH (w:Workspace) RETURN w.format")
    except MissingGraphError:
        rows = []
    if not rows:
        await _create_indexes(graph)
        # Written last: its presence says that the indexes are in place.
        rows = await graph.write(
            "MERGE (w:Workspace) ON CREATE SET w.format = $format, w.epoch = $epoch, w.version = 0 "
            "RETURN w.format",
            format=FORMAT_VERSION,
            epoch=uuid.uuid4().hex,
        )
    if rows[0][0] > FORMAT_VERSION:
        raise SetupError(
            f"This workspace is stored in format {rows[0][0]}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Cairn."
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
    for label, properties in _INDEXES.items():
        columns = ", ".join(f"n.{name}" for name in properties)
        try:
            await graph.write(f"CREATE INDEX FOR (n:{label}) ON ({columns})")
        except StoreError as error:
            # Another process may be preparing the same graph.
            if "already indexed" not in str(error.__cause__):
                raise
