"""Replay one graph's part of a format 1 log, which mixes queries with effects on node ids.

FalkorDB reuses the ids of deleted nodes, in the order that a query happened to find them. That
order depends on the state of an index, so it can't be had again: after a query has deleted several
nodes, an id in an effect may mean any node that took one of theirs. From then on each effect is
turned into queries, which find its nodes by what they hold. Only format 1's shape is known here.
"""

import json
import re
from typing import Any

from falkordb import Graph
from redis import Redis

from infra.store.log import (
    DamagedLogError,
    EdgeChanged,
    NameAdded,
    NodeCreated,
    NodeDeleted,
    NodeUpdated,
    Value,
    steps_of,
)

_NODE = "MATCH (n) WHERE ID(n) = $id WITH n"
_COMMIT = "MATCH (w:Workspace) WHERE $version IS NULL"
_ENDS_DELETING = re.compile(r"DELETE (\w)")
# What Cairn deletes from a workspace that is in use.
_DELETABLE = """
    (n:Claim AND n.message IN $restated) OR (n:Entity AND indegree(n, 'NAMES') = 0)
    OR (n:Document AND n.kind <> 'audit') OR n:Decision"""


class GraphReplay:
    def __init__(self, client: Redis, key: str) -> None:
        self._client = client
        self.key = key
        self._diverged = False
        # For each logged id that is in doubt, the ids that it may mean. Members share the set.
        self._doubts: dict[int, set[int]] = {}
        # Messages and replies stay for good, so their logged ids are worth remembering.
        self._known: dict[int, int] = {}
        self._unlinked: list[tuple[int, dict[str, Any]]] = []

    def query(self, text: str) -> None:
        if finder := _finder_of_deleted(text):
            self._doubt({row[0] for row in self._run(finder)})
        self._run(text)

    def effect(self, effect: bytes) -> None:
        if not self._diverged:
            self._apply(effect)
            return
        steps = steps_of(effect)
        for step in steps:
            if isinstance(step, NameAdded):
                self._apply(step.effect)
        labels, types, names = (
            [row[0] for row in self._run(f"CALL db.{listing}()")]
            for listing in ("labels", "relationshipTypes", "propertyKeys")
        )
        blank: list[int] = []
        restated: list[str] = []
        for step in steps:
            match step:
                case NodeCreated(label, values):
                    create = f"CREATE (n:{labels[label]}) SET n = $values RETURN ID(n)"
                    [[node]] = self._run(create, values={names[k]: v for k, v in values.items()})
                    blank += [] if values else [node]
                case NodeUpdated(logged, replaces, values):
                    self._update(logged, {names[k]: v for k, v in values.items()}, replaces, blank)
                case NodeDeleted(logged):
                    self._delete(logged, restated)
                case EdgeChanged(False, type_, source, _) if types[type_] == "STATES":
                    unlink = f"{_NODE} OPTIONAL MATCH (n)-[e:MENTIONS]->() DELETE e RETURN n.id"
                    restated.append(self._run(unlink, id=self._node(source))[0][0])
                case EdgeChanged(True, type_, source, target) if types[type_] == "REPLIES_TO":
                    self._run(
                        f"{_NODE} MATCH (parent) WHERE ID(parent) = $parent "
                        "MERGE (n)-[:REPLIES_TO]->(parent)",
                        id=self._node(source),
                        parent=self._node(target),
                    )
        self._link_claims()

    def _doubt(self, deleted: set[int]) -> None:
        self._diverged |= bool(deleted)
        self._known = {old: new for old, new in self._known.items() if new not in deleted}
        if len(deleted) > 1:
            together = deleted.union(*(self._doubts.get(node, ()) for node in deleted))
            self._doubts |= dict.fromkeys(together, together)

    def _node(self, logged: int) -> int:
        return self._known.get(logged, logged)

    def _update(
        self, logged: int, values: dict[str, Value], replaces: bool, blank: list[int]
    ) -> None:
        if replaces and blank:
            # Nodes that were just created with nothing in them are all alike.
            node: int | None = blank.pop(blank.index(logged) if logged in blank else 0)
        else:
            node = self._updated(logged, values)
        if node is None:
            return
        rows = self._run(
            f"{_NODE} SET n {'=' if replaces else '+='} $values RETURN labels(n)[0]",
            id=node,
            values=values,
        )
        if not rows:
            raise DamagedLogError
        if rows[0][0] in ("Message", "Outgoing"):
            self._known[logged] = node
        elif rows[0][0] == "Claim":
            self._unlinked.append((node, json.loads(str(values["data"]))))

    def _updated(self, logged: int, values: dict[str, Value]) -> int | None:
        """None for an update that can be done without."""
        if logged in self._known or logged not in self._doubts:
            return self._node(logged)
        if "kind" in values and "seq" in values:
            return self._among(logged, "n.id = $own", own=f"{values['kind']}:{values['key']}")
        if "seq" in values or "name" in values:
            # A process that starts reads every change, and names are set when claims are linked.
            return None
        if "key" in values:
            return self._among(logged, "n.key = $own", own=values["key"])
        if own := values.get("id") or json.loads(str(values.get("data") or "{}")).get("id"):
            return self._among(logged, "n.id = $own", own=own)
        if "waiting" in values:
            # A card that is not redrawn is better than another reply sent twice.
            return None
        taken = list(self._known.values())
        return self._among(logged, "n:Message AND NOT ID(n) IN $taken", taken=taken)

    def _delete(self, logged: int, restated: list[str]) -> None:
        self._link_claims()
        node = logged
        if logged in self._doubts:
            found = self._among(logged, _DELETABLE, restated=restated)
            if found is None:
                return
            node = found
        self._run(f"{_NODE} DELETE n", id=node)

    def _among(self, logged: int, test: str, **parameters: object) -> int | None:
        """What a doubtful id means: itself if it passes the test, or else a node that does."""
        rows = self._run(
            f"UNWIND $ids AS id MATCH (n) WHERE ID(n) = id WITH n WHERE {test} "
            "RETURN ID(n) ORDER BY n:Claim DESC, n:Entity DESC, ID(n) = $logged DESC LIMIT 1",
            ids=sorted(self._doubts[logged]),
            logged=logged,
            **parameters,
        )
        return rows[0][0] if rows else None

    def _link_claims(self) -> None:
        """Draw the new claims' edges from what they say, since the logged ends are in doubt."""
        for node, claim in self._unlinked:
            terms = ((role, claim[role]) for role in ("subject", "object"))
            self._run(
                f"{_NODE} MATCH (m:Message {{id: n.message}}) CREATE (m)-[:STATES]->(n) "
                "WITH m, n UNWIND $ends AS end_ MERGE (e:Entity {id: end_[0]}) "
                "SET e.name = coalesce(e.name, end_[1]) CREATE (n)-[:NAMES {role: end_[2]}]->(e) "
                "MERGE (m)-[:MENTIONS]->(e)",
                id=node,
                ends=[[t["entity"], t["text"], role] for role, t in terms if t["kind"] == "entity"],
            )
        self._unlinked.clear()

    def _apply(self, effect: bytes) -> None:
        self._client.execute_command("GRAPH.EFFECT", self.key, effect)  # type: ignore[no-untyped-call]

    def _run(self, query: str, **parameters: object) -> list[list[Any]]:
        result = Graph(self._client, self.key).query(query, parameters or None)
        rows: list[list[Any]] = result.result_set
        return rows


def _finder_of_deleted(query: str) -> str | None:
    """A query for the ids of the nodes that this one deletes in an index's order."""
    if ending := _ENDS_DELETING.fullmatch(query[-len("DELETE n") :]):
        return f"{query[: -len(ending[0])]} RETURN ID({ending[1]})"
    parameters, _, commit = query.rpartition(_COMMIT)
    if parameters and "$old_claims" in commit:
        return f"{parameters} UNWIND $old_claims AS id MATCH (c:Claim {{message: id}}) RETURN ID(c)"
    return None
