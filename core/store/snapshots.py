"""A workspace's whole graph as plain data, for backups, and the way back."""

import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field
from redis.exceptions import RedisError

from core.model.errors import InputError, StoreError
from core.model.records import Decision
from core.store.connection import Connections, Graph, Rows, dump, load, store_errors
from core.store.messages import Lane
from core.store.outbox import Outgoing
from core.store.schema import prepare

# Labels and property names go into the text of a query, so they are held to this.
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Properties = dict[Identifier, Any]
STAGED_PREFIX = "cairn-restoring:"
_PART_SIZE = 500
# A restore that is killed leaves its half-built graph for no longer than this.
_STAGE_LIFETIME_S = 600


@dataclass(frozen=True, slots=True)
class Nodes:
    kind: Literal["nodes"]
    label: Identifier
    rows: list[tuple[int, Properties]]


@dataclass(frozen=True, slots=True)
class Edges:
    kind: Literal["edges"]
    label: Identifier
    rows: list[tuple[int, int, Properties]]


Part = Annotated[Nodes | Edges, Field(discriminator="kind")]

# One query sees one moment, whoever is writing. It gives few rows, since a server may cap them.
# FalkorDB prints 15 digits of a number, too few for a time, so fractions travel apart.
_EVERYTHING = """
    MATCH (n)
    RETURN 'nodes' AS kind, labels(n)[0] AS label, ID(n) / $page AS page,
        collect([ID(n), properties(n), [k IN keys(n) WHERE typeOf(n[k]) = 'Float'
            | [k, floor(n[k]), n[k] - floor(n[k])]]]) AS rows
    UNION ALL
    MATCH (a)-[e]->(b)
    RETURN 'edges' AS kind, type(e) AS label, ID(e) / $page AS page,
        collect([ID(a), ID(b), properties(e)]) AS rows"""


async def read_snapshot(connections: Connections, workspace: str) -> Iterator[Part]:
    """Nodes come before edges."""
    return _parts(await Graph(connections, workspace).read(_EVERYTHING, page=20_000))


def _parts(groups: Rows) -> Iterator[Part]:
    for kind, label, _, group in sorted(groups, key=lambda row: row[0] != "nodes"):
        for start in range(0, len(group), _PART_SIZE):
            rows = group[start : start + _PART_SIZE]
            if kind == "edges":
                yield Edges("edges", label, [(a, b, dict(values)) for a, b, values in rows])
            else:
                nodes = [
                    (id_, dict(values) | {key: whole + fraction for key, whole, fraction in exact})
                    for id_, values, exact in rows
                ]
                yield Nodes("nodes", label, nodes)


class Stage:
    """A graph that is built out of sight, and then takes a workspace's place."""

    def __init__(self, connections: Connections, workspace: str) -> None:
        self._client = connections.graph
        self._present = Graph(connections, workspace)
        # Outside the workspaces' prefix, so that no worker takes it for one.
        self.graph = Graph(connections, workspace, f"{STAGED_PREFIX}{uuid.uuid4().hex}")
        self._ids: dict[int, int] = {}

    async def add(self, part: Part) -> None:
        if isinstance(part, Nodes):
            made = await self.graph.write(
                f"UNWIND $rows AS row CREATE (n:{part.label}) SET n = row[1] RETURN row[0], ID(n)",
                rows=[list(row) for row in part.rows],
            )
            self._ids.update((old, new) for old, new in made)
        else:
            if any(a not in self._ids or b not in self._ids for a, b, _ in part.rows):
                raise InputError("The backup is damaged: it links records that it does not hold.")
            await self.graph.write(
                # FalkorDB looks an id up only if it is a plain variable, and otherwise scans.
                "UNWIND $rows AS row WITH row[0] AS source, row[1] AS target, row[2] AS values "
                "MATCH (a) WHERE ID(a) = source WITH a, target, values "
                "MATCH (b) WHERE ID(b) = target "
                f"CREATE (a)-[e:{part.label}]->(b) SET e = values",
                rows=[[self._ids[a], self._ids[b], values] for a, b, values in part.rows],
            )
        await self._keep_alive()

    async def upgrade(self) -> None:
        """Call it once every part is in: a backup from an earlier release needs its migrations."""
        if await self.graph.read("MATCH (w:Workspace) RETURN count(w)") != [[1]]:
            raise InputError("The backup is damaged: it holds no workspace.")
        await prepare(self.graph)
        await self._keep_alive()

    async def swap_in(self) -> None:
        """Every message is left waiting to be indexed, so a kill from here on loses no search."""
        # No revision may equal one that a worker is indexing from the graph that is replaced.
        [[highest]] = await self._present.read("MATCH (m:Message) RETURN max(m.revision)")
        await self.graph.write(
            "MATCH (m:Message) WHERE m.learnable "
            "SET m.unindexed = $lane, m.revision = m.revision + $step",
            lane=Lane.IMPORT.value,
            step=(highest or 0) + 1,
        )
        # The new epoch makes every running process read the workspace afresh.
        await self.graph.write("MATCH (w:Workspace) SET w.epoch = $epoch", epoch=uuid.uuid4().hex)
        await self._reset_outbox()
        await self._keep_alive()
        with store_errors():
            async with self._client.pipeline(transaction=True) as swap:
                swap.rename(self.graph.key, self._present.key)
                swap.persist(self._present.key)
                await swap.execute()

    async def _keep_alive(self) -> None:
        with store_errors():
            # A graph that has expired is begun again, empty and with no expiry, by the next write.
            if not await self._client.expire(self.graph.key, _STAGE_LIFETIME_S, xx=True):
                raise StoreError(
                    "The restore stalled for too long, and changed nothing. Repeat it."
                )

    async def _reset_outbox(self) -> None:
        """Replies that waited at the time of the backup have most likely been sent since.

        The cards of open questions are drawn again, since they may show a later answer.
        """
        [[waiting]] = await self.graph.read(
            "MATCH (o:Outgoing) WHERE o.waiting > '' RETURN collect(o.data)"
        )
        # Their words go, as if they had been sent: they may quote what has been removed.
        replies = [replace(load(Outgoing, data), reply=None) for data in waiting]
        await self.graph.write(
            "UNWIND $rows AS row MATCH (o:Outgoing {id: row[0]}) "
            "SET o.data = row[1], o.waiting = NULL",
            rows=[[reply.id, dump(reply)] for reply in replies],
        )
        [[pairs]] = await self.graph.read(
            "MATCH (o:Outgoing) WHERE o.decision > '' MATCH (d:Decision {id: o.decision}) "
            "RETURN collect([o.data, d.data])"
        )
        cards = [load(Outgoing, card) for card, of in pairs if load(Decision, of).answer is None]
        await self.graph.write(
            "UNWIND $rows AS row MATCH (o:Outgoing {id: row[0]}) "
            "SET o.data = row[1], o.waiting = o.platform",
            rows=[[card.id, dump(replace(card, shown=None))] for card in cards],
        )


@asynccontextmanager
async def staged(connections: Connections, workspace: str) -> AsyncIterator[Stage]:
    stage = Stage(connections, workspace)
    try:
        await prepare(stage.graph)
        await stage.graph.write("MATCH (w:Workspace) DELETE w")
        with store_errors():
            await connections.graph.expire(stage.graph.key, _STAGE_LIFETIME_S)
        yield stage
    finally:
        with suppress(RedisError, OSError):
            await connections.graph.delete(stage.graph.key)
