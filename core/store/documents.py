"""Small records of any kind. They are written through `Changes.put` and `Changes.remove`."""

import time
from collections.abc import AsyncIterator
from typing import TypeVar

from core.model.records import Document
from core.store.connection import PAGE, Graph, dump, load

D = TypeVar("D", bound=Document)


def document_key(kind: str, document_id: str) -> str:
    return f"{kind}:{document_id}"


def document_row(document: Document) -> dict[str, object]:
    return {
        "key": document_key(document.KIND, document.id),
        "kind": document.KIND,
        "person": document.person or None,
        "channel": document.channel or None,
        "due_at": document.due_at,
        "expires_at": document.expires_at,
        "data": dump(document),
    }


class DocumentStore:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    async def get(self, kind: type[D], document_id: str) -> D | None:
        rows = await self._graph.read(
            "MATCH (d:Document {key: $key}) RETURN d.data", key=document_key(kind.KIND, document_id)
        )
        document = load(kind, rows[0][0]) if rows else None
        expired = document and document.expires_at and document.expires_at <= time.time()
        return None if expired else document

    async def find(
        self,
        kind: type[D],
        *,
        person: str | None = None,
        channel: str | None = None,
        due_by: float | None = None,
    ) -> list[D]:
        rows = await self._graph.read(
            "MATCH (d:Document {kind: $kind}) WITH d WHERE ($person IS NULL OR d.person = $person) "
            "AND ($channel IS NULL OR d.channel = $channel) "
            "AND ($due IS NULL OR d.due_at <= $due) "
            "AND (d.expires_at IS NULL OR d.expires_at > $now) RETURN collect(d.data)",
            kind=kind.KIND,
            person=person,
            channel=channel,
            due=due_by,
            now=time.time(),
        )
        return sorted((load(kind, data) for data in rows[0][0]), key=lambda document: document.id)

    async def lasting(self, person: str | None = None) -> AsyncIterator[tuple[str, str]]:
        """Every document that never expires, as (kind, JSON), for exports."""
        after = ""
        while rows := await self._graph.read(
            "MATCH (d:Document) WHERE d.key > $after WITH d WHERE d.expires_at IS NULL "
            "AND ($person IS NULL OR d.person = $person) "
            "RETURN d.key, d.kind, d.data ORDER BY d.key LIMIT $limit",
            after=after,
            person=person,
            limit=PAGE,
        ):
            for _, kind, data in rows:
                yield kind, data
            after = rows[-1][0]

    async def restore(self, documents: list[tuple[str, str]]) -> None:
        """Add what `lasting` gave, leaving alone the documents that exist."""
        rows = [
            {"key": document_key(kind, base.id), "kind": kind, "data": data}
            | {
                "person": base.person or None,
                "channel": base.channel or None,
                "due_at": base.due_at,
            }
            for kind, data in documents
            for base in [load(Document, data)]
        ]
        await self._graph.write(
            "UNWIND $rows AS row MERGE (d:Document {key: row.key}) ON CREATE SET d = row", rows=rows
        )

    async def purge(self, people: list[str], channels: list[str], keep_kinds: list[str]) -> None:
        """Remove what belongs to these, and all passing documents, which may quote anyone."""
        await self._graph.write(
            "MATCH (d:Document) WHERE NOT d.kind IN $kept AND (d.person IN $people "
            "OR d.channel IN $channels OR d.expires_at IS NOT NULL) DELETE d",
            kept=keep_kinds,
            people=people,
            channels=channels,
        )

    async def sweep(self) -> None:
        await self._graph.write(
            "MATCH (d:Document) WHERE d.expires_at < $now DELETE d", now=time.time()
        )
