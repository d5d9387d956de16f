"""A process's copy of a workspace's claims, decisions, people and channels.

Every commit logs the ids that it touched. A read first asks the graph for its version and fetches
what changed since, so the copy is never stale and the rules can run without I/O.
"""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from core.consistency.facts import CardinalityPolicy
from core.consistency.index import RecordIndex
from core.consistency.ontology import Ontology, Relation
from core.consistency.view import View
from core.model.audience import Audience, Directory
from core.model.records import Channel, Claim, Decision, Person
from core.store.connection import PAGE, Graph, MissingGraphError, load
from core.store.schema import prepare

_MOST_VIEWS = 12
_QUERIES = {
    "claims": "UNWIND $ids AS id MATCH (c:Claim {message: id}) RETURN id, collect(c.data)",
    "decision": "UNWIND $ids AS id MATCH (n:Decision {id: id}) RETURN id, [n.data]",
    "person": "UNWIND $ids AS id MATCH (n:Person {id: id}) RETURN id, [n.data]",
    "channel": "UNWIND $ids AS id MATCH (n:Channel {id: id}) RETURN id, [n.data]",
    "config": "UNWIND $ids AS id MATCH (w:Workspace) RETURN id, [w.config]",
}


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
        self._reset("")

    def _reset(self, epoch: str) -> None:
        # The epoch changes when a workspace is erased and begun again.
        self.epoch = epoch
        self.version = 0
        self.index = RecordIndex()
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
        if await self._head() == (self.epoch, self.version):
            return
        async with self._syncing:
            epoch, version = await self._head()
            if (epoch, version) == (self.epoch, self.version):
                return
            fresh = epoch != self.epoch or version < self.version
            if fresh:
                await prepare(self._graph)
            changed, seen = await self._changes_after(0 if fresh else self.version)
            fetched = {kind: await self._fetch(kind, ids) for kind, ids in changed.items()}
            # Nothing is awaited from here on, so no reader sees half of it.
            if fresh:
                self._reset(epoch)
            added = list(fetched.get("claims", ()))
            replaces = any(self.index.claims("message", id_) for id_ in added)
            replaces |= self._holds_answers(fetched.get("decision", ()))
            links = self._links(fetched.get("person", ()))
            for kind, records in fetched.items():
                for key, data in records.items():
                    self._apply(kind, key, data)
            self.version = max(seen, version)
            replaces |= links != self._links(fetched.get("person", ()))
            if replaces or "config" in fetched or self._holds_answers(fetched.get("decision", ())):
                self._views = {}
            for view in self._views.values():
                view.take_in(added)

    def _links(self, person_ids: Iterable[str]) -> dict[str, tuple[str, ...]]:
        people = map(self.directory.people.get, person_ids)
        return {person.id: person.linked for person in people if person and person.linked}

    def _holds_answers(self, decision_ids: Iterable[str]) -> bool:
        return any(d.answer for id_ in decision_ids for d in self.index.decisions("id", id_))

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

    async def _changes_after(self, seen: int) -> tuple[dict[str, list[str]], int]:
        changed: dict[str, list[str]] = {}
        while True:
            rows = await self._graph.read(
                "MATCH (c:Change) WHERE c.seq > $seen RETURN c.kind, c.key, c.seq "
                "ORDER BY c.seq LIMIT $limit",
                seen=seen,
                limit=PAGE,
            )
            for kind, key, seq in rows:
                changed.setdefault(kind, []).append(key)
                seen = seq
            if len(rows) < PAGE:
                return changed, seen

    async def _fetch(self, kind: str, ids: list[str]) -> dict[str, list[str]]:
        """Each id's records as JSON: none for one that was removed."""
        found: dict[str, list[str]] = {id_: [] for id_ in ids}
        rows = await self._graph.read_each(_QUERIES[kind], list(found))
        return found | {row[0]: row[1] for row in rows}

    def _apply(self, kind: str, key: str, data: list[str]) -> None:
        if kind == "claims":
            claims = [load(Claim, text) for text in data]
            self.index.set_claims(key, sorted(claims, key=lambda claim: claim.position))
        elif kind == "decision":
            self.index.set_decision(key, load(Decision, data[0]) if data else None)
        elif kind == "config":
            self.config, self._ontology = load(WorkspaceConfig, data[0]), None
        elif kind == "person" and data:
            self.directory.people[key] = load(Person, data[0])
        elif kind == "channel" and data:
            self.directory.channels[key] = load(Channel, data[0])
        else:
            (self.directory.people if kind == "person" else self.directory.channels).pop(key, None)
