"""What a process holds of a workspace: its people, channels and decisions, and a cache of claims.

Every commit logs the ids that it touched. A read first asks the graph for its version and fetches
what changed since, so nothing that is held is stale.
"""

import asyncio
from dataclasses import dataclass
from typing import TypeVar

from core.consistency.facts import CardinalityPolicy
from core.consistency.handles import decision_messages
from core.consistency.ontology import Ontology, Relation
from core.consistency.view import View
from core.model.audience import Audience, Directory
from core.model.records import Channel, Claim, Decision, DecisionKind, Person
from core.store.connection import PAGE, Graph, MissingGraphError, Rows, load
from core.store.graph_index import GraphIndex
from core.store.schema import prepare

T = TypeVar("T")

_MOST_VIEWS = 32
# Each kind of record that is held whole, and where it is.
_HELD = {"decision": "Decision", "person": "Person", "channel": "Channel"}
# One query, so that each message's claims are those of the version that is logged for it.
_CHANGES = """
    MATCH (c:Change) WHERE c.seq > $seen WITH c ORDER BY c.seq LIMIT $limit
    WITH c, c.key AS key OPTIONAL MATCH (claim:Claim {message: key})
    RETURN c.kind, key, c.seq, collect(claim.data)"""
# Answers of these kinds bear only on the claims that they point at.
_ABOUT_CLAIMS = frozenset(DecisionKind) - {
    DecisionKind.IDENTITY,
    DecisionKind.RENAME,
    DecisionKind.POLICY,
    DecisionKind.SYNONYM,
}

# For each kind, each id's record as JSON, or None for one that was removed.
_Records = dict[str, dict[str, str | None]]


@dataclass(frozen=True, slots=True)
class WorkspaceConfig:
    cardinality: CardinalityPolicy = CardinalityPolicy.ASK
    # The team's own relations, laid over the defaults.
    relations: tuple[Relation, ...] = ()
    # What entity GUIDs derive from, if not the workspace's name. An export brings its own along.
    namespace: str = ""


class Ledger:
    def __init__(self, graph: Graph, workspace: str) -> None:
        self._graph = graph
        self._workspace = workspace
        self._syncing = asyncio.Lock()
        self.index = GraphIndex(graph)
        self._reset("")

    def _reset(self, epoch: str) -> None:
        # The epoch changes when a workspace is erased and begun again.
        self.epoch = epoch
        self.version = 0
        self.index.start_afresh()
        self.directory = Directory()
        self.config = WorkspaceConfig()
        self._ontology: Ontology | None = None
        self._views: dict[Audience, View] = {}

    @property
    def namespace(self) -> str:
        return self.config.namespace or self._workspace

    @property
    def ontology(self) -> Ontology:
        self._ontology = self._ontology or Ontology(self.config.relations)
        return self._ontology

    def view(self, audience: Audience) -> View:
        """The views that were last used keep their folded slots."""
        if audience in self._views:
            self._views[audience] = self._views.pop(audience)
        else:
            if len(self._views) >= _MOST_VIEWS:
                del self._views[next(iter(self._views))]
            self._views[audience] = View(
                self.namespace,
                self.index,
                audience.channels,
                self.ontology,
                self.config.cardinality,
                self.directory.people,
            )
        return self._views[audience]

    async def sync(self) -> None:
        self.index.expect_nothing()
        if self.index.is_full:
            self.index.trim()
            self._views = {}
        if await self._head() == (self.epoch, self.version):
            return
        async with self._syncing:
            epoch, version = await self._head()
            if (epoch, version) == (self.epoch, self.version):
                return
            if epoch == self.epoch and 0 < version - self.version < PAGE:
                changes = await self._graph.read(_CHANGES, seen=self.version, limit=PAGE)
                if len(changes) < PAGE:
                    self._catch_up(changes, await self._records_in(changes))
                    return
            await prepare(self._graph)
            records = await self._all_records()
            # Nothing is awaited from here on, so no reader sees half of it.
            self._reset(epoch)
            self._hold(records)
            self.version = version

    def _catch_up(self, changes: Rows, records: _Records) -> None:
        before = self._settings(records)
        answers = self._answers(records)
        self._hold(records)
        answers += self._answers(records)
        recounted = [key for kind, key, _, _ in changes if kind == "uses"]
        for bucket in recounted:
            self.index.drop_tallies(bucket)
        added, replaced = list[Claim](), list[Claim]()
        for kind, key, seq, data in changes:
            self.version = max(self.version, seq)
            if kind == "spans":
                self.index.drop_spans()
            elif kind in ("claims", "reworded"):
                is_new = kind == "claims"
                old, new = self.index.take_in(key, data, seq if is_new else 0)
                (added if is_new and not old else replaced).extend(old + new)
        # Views fetch as they catch up. If that fails, none is kept.
        views, self._views = self._views, {}
        if before != self._settings(records) or any(d.kind not in _ABOUT_CLAIMS for d in answers):
            return
        for message_id in set[str]().union(*map(decision_messages, answers)):
            replaced += self.index.claims("message", message_id)
        for view in views.values():
            if replaced or recounted:
                view.forget(replaced)
            view.take_in(added)
        self._views = views

    def _settings(self, records: _Records) -> object:
        """What every slot's fold rests on."""
        people = map(self.directory.people.get, records["person"])
        return self.config, {p.id: p.linked for p in people if p and p.linked}

    def _answers(self, records: _Records) -> list[Decision]:
        return [
            d for id_ in records["decision"] for d in self.index.decisions("id", id_) if d.answer
        ]

    async def _head(self) -> tuple[str, int]:
        query = "MATCH (w:Workspace) RETURN w.epoch, w.version"
        try:
            rows = await self._graph.read(query)
        except MissingGraphError:
            rows = []
        if not rows:
            await prepare(self._graph)
            rows = await self._graph.read(query)
        return rows[0][0], rows[0][1]

    async def _records_in(self, changes: Rows) -> _Records:
        records: _Records = {}
        for kind, label in _HELD.items():
            ids = [key for its_kind, key, _, _ in changes if its_kind == kind]
            query = f"UNWIND $ids AS id MATCH (n:{label} {{id: id}}) RETURN id, n.data"
            rows = await self._graph.read_each(query, ids)
            records[kind] = dict.fromkeys(ids) | {row[0]: row[1] for row in rows}
        return records | (await self._config() if any(c[0] == "config" for c in changes) else {})

    async def _all_records(self) -> _Records:
        records: _Records = {}
        for kind, label in _HELD.items():
            [[rows]] = await self._graph.read(f"MATCH (n:{label}) RETURN collect([n.id, n.data])")
            records[kind] = dict(rows)
        return records | await self._config()

    async def _config(self) -> _Records:
        [[config]] = await self._graph.read("MATCH (w:Workspace) RETURN max(w.config)")
        return {"config": {"": config}}

    def _hold(self, records: _Records) -> None:
        for config in filter(None, records.get("config", {}).values()):
            self.config, self._ontology = load(WorkspaceConfig, config), None
        for id_, data in records["decision"].items():
            self.index.set_decision(id_, load(Decision, data) if data else None)
        _update(self.directory.people, Person, records["person"])
        _update(self.directory.channels, Channel, records["channel"])


def _update(held: dict[str, T], kind: type[T], records: dict[str, str | None]) -> None:
    for id_, data in records.items():
        if data:
            held[id_] = load(kind, data)
        else:
            held.pop(id_, None)
