"""A set of changes, written as one atomic query."""

import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from core.consistency.handles import named_terms
from core.model.errors import StoreError
from core.model.records import AuditEntry, Channel, Claim, Decision, Document, Message, Person
from core.store.connection import Graph, dump
from core.store.documents import document_key, document_row
from core.store.filing import Filing, claim_properties, listing_row, span_row
from core.store.ledger import WorkspaceConfig
from core.store.messages import Progress, message_row
from core.store.outbox import Outgoing, outgoing_row


@dataclass(slots=True)
class Changes:
    """In the dictionaries, None removes the record."""

    # Changed or restored messages. A deleted one stays deleted.
    messages: dict[str, Message] = field(default_factory=dict)
    # Message id to channel. A tombstone stays, so that a redelivery can't bring it back.
    deleted_messages: dict[str, str] = field(default_factory=dict)
    progress: dict[str, Progress] = field(default_factory=dict)
    # Each replaces all the claims of a message.
    claims: dict[str, list[Claim]] = field(default_factory=dict)
    decisions: dict[str, Decision | None] = field(default_factory=dict)
    people: dict[str, Person | None] = field(default_factory=dict)
    channels: dict[str, Channel | None] = field(default_factory=dict)
    config: WorkspaceConfig | None = None
    documents: dict[str, Document | None] = field(default_factory=dict)
    # An id that the outbox has seen before is not sent again.
    outgoing: list[Outgoing] = field(default_factory=list)
    # Decisions whose posted cards should be drawn afresh.
    stale_cards: set[str] = field(default_factory=set)

    def put(self, document: Document) -> None:
        self.documents[document_key(document.KIND, document.id)] = document

    def remove(self, document: Document) -> None:
        self.documents[document_key(document.KIND, document.id)] = None

    def audit(self, actor: str, action: str, target: str) -> None:
        entry_id = uuid.uuid4().hex
        self.put(AuditEntry(id=entry_id, actor=actor, action=action, target=target, at=time.time()))

    def absorb(self, other: "Changes") -> None:
        """Take in the documents and replies of changes that have nothing `logged`."""
        self.documents |= other.documents
        self.outgoing += other.outgoing

    @property
    def logged(self) -> list[tuple[str, str]]:
        """What other processes must read again, as (kind, id)."""
        return [
            *(("claims", id_) for id_ in self.claims),
            *(("decision", id_) for id_ in self.decisions),
            *(("person", id_) for id_ in self.people),
            *(("channel", id_) for id_ in self.channels),
            *([("config", "")] if self.config else []),
        ]


def _upsert(label: str, key: str = "id") -> str:
    return f"MERGE (n:{label} {{{key}: row.{key}}}) SET n = row"


def _delete(label: str, key: str = "id") -> str:
    return f"MATCH (n:{label} {{{key}: row}}) DELETE n"


# Each step runs once for every `row` of the parameter with its name, in this order.
# No SET may remove two properties: FalkorDB 4.16 then drops a third in place of the second.
_STEPS = {
    "messages": """
        MERGE (m:Message {id: row.id}) ON CREATE SET m.revision = 0
        WITH m, row WHERE m.data IS NOT NULL OR m.channel IS NULL
        SET m += row, m.revision = m.revision + 1""",
    "tombstones": """
        MERGE (m:Message {id: row.id})
        SET m = {id: row.id, channel: row.channel, unindexed: 'live',
                 revision: coalesce(m.revision, 0) + 1}""",
    "progress": """
        MATCH (m:Message {id: row.id}) WHERE m.data IS NOT NULL
        SET m.todo = row.state.todo, m.learnable = row.state.learnable,
            m.unindexed = coalesce(row.unindexed, m.unindexed)
        WITH m, row SET m.reread = row.state.reread
        WITH m, row SET m.attempts = row.state.attempts
        WITH m, row SET m.failure = row.state.failure""",
    "old_claims": "MATCH (c:Claim {message: row}) DELETE c",
    "old_mentions": "MATCH (:Message {id: row})-[link:MENTIONS]->() DELETE link",
    "claims": """
        MATCH (m:Message {id: row.claim.message})
        CREATE (m)-[:STATES]->(c:Claim) SET c = row.claim
        WITH m, c, row UNWIND row.ends AS named
        MERGE (e:Entity {id: named.id}) ON CREATE SET e.name = named.name
        CREATE (c)-[:NAMES {role: named.role}]->(e)
        MERGE (m)-[:MENTIONS]->(e)""",
    "orphans": "MATCH (e:Entity {id: row}) WHERE indegree(e, 'NAMES') = 0 DELETE e",
    "listed": """
        MERGE (l:Listed {id: row.id}) ON CREATE SET l.kind = row.kind, l.name = row.name
        SET l.count = coalesce(l.count, 0) + row.count WITH l WHERE l.count <= 0 DELETE l""",
    "old_spans": _delete("Span"),
    "spans": "CREATE (s:Span) SET s = row",
    "decisions": _upsert("Decision"),
    "old_decisions": _delete("Decision"),
    "people": _upsert("Person"),
    "old_people": _delete("Person"),
    "channels": _upsert("Channel"),
    "old_channels": _delete("Channel"),
    "config": "SET w.config = row",
    "documents": _upsert("Document", "key"),
    "old_documents": _delete("Document", "key"),
    "quoting": """
        UNWIND ['recent-turns', 'sent-reading'] AS kind MATCH (d:Document {kind: kind})
        WITH d, row WHERE d.data CONTAINS row DELETE d""",
    "stale_cards": """
        MATCH (o:Outgoing {decision: row})
        SET o.waiting = o.platform, o.revision = o.revision + 1""",
    "outgoing": "MERGE (o:Outgoing {id: row.id}) ON CREATE SET o = row",
    "log": """
        MERGE (c:Change {id: row.id})
        SET c.kind = row.kind, c.key = row.key, c.seq = w.version - row.age""",
}


async def commit(
    graph: Graph, changes: Changes, filing: Filing, version: int | None = None
) -> None:
    """Write all of it or none. With `version`, only if nobody has written since that one."""
    steps = {name: rows for name, rows in _rows(changes, filing).items() if rows}
    if not steps:
        return
    calls = [f"CALL {{ WITH w UNWIND ${name} AS row {_STEPS[name]} }}" for name in steps]
    query = (
        "MATCH (w:Workspace) WHERE $version IS NULL OR w.version = $version "
        f"SET w.version = w.version + $count WITH w {' '.join(calls)} RETURN w.version"
    )
    if not await graph.write(query, version=version, count=len(steps.get("log", ())), **steps):
        raise StoreError("Another writer got there first, so nothing was changed. Try again.")


def _rows(changes: Changes, filing: Filing) -> dict[str, Sequence[object]]:
    documents = changes.documents
    logged = [
        ("reworded" if kind == "claims" and id_ in filing.reworded else kind, id_)
        for kind, id_ in changes.logged
    ]
    logged += (("uses", bucket) for bucket in filing.buckets)
    logged += [("spans", "")] * bool(filing.spans)
    return {
        "messages": [message_row(message) for message in changes.messages.values()],
        "tombstones": [{"id": i, "channel": c} for i, c in changes.deleted_messages.items()],
        "progress": [
            {"id": id_, "state": progress.state(), "unindexed": progress.index_lane}
            for id_, progress in changes.progress.items()
        ],
        "old_claims": list(changes.claims),
        "old_mentions": list(changes.claims),
        "claims": [_claim_row(claim) for claims in changes.claims.values() for claim in claims],
        "orphans": list(filing.orphans),
        "listed": [listing_row(*each) for each in filing.listed.items()],
        "old_spans": list(filing.spans),
        "spans": [span_row(span) for spans in filing.spans.values() for span in spans],
        **_kept_and_removed("decisions", changes.decisions),
        **_kept_and_removed("people", changes.people),
        **_kept_and_removed("channels", changes.channels),
        "config": [dump(changes.config)] if changes.config else [],
        "documents": [document_row(document) for document in documents.values() if document],
        "old_documents": [key for key, document in documents.items() if document is None],
        # The bot's last replies are kept for an hour, but not once what they quote has changed.
        "quoting": [
            f'"{id_}"'
            for id_ in (*changes.deleted_messages, *changes.messages)
            if id_ in changes.deleted_messages or changes.messages[id_].edited_at
        ],
        "stale_cards": sorted(changes.stale_cards),
        "outgoing": [outgoing_row(outgoing) for outgoing in changes.outgoing],
        "log": [
            {"id": f"{kind}:{key}", "kind": kind, "key": key, "age": age}
            for age, (kind, key) in enumerate(logged)
        ],
    }


def _kept_and_removed(name: str, records: Mapping[str, object]) -> dict[str, list[object]]:
    return {
        name: [{"id": id_, "data": dump(record)} for id_, record in records.items() if record],
        f"old_{name}": [id_ for id_, record in records.items() if record is None],
    }


def _claim_row(claim: Claim) -> dict[str, object]:
    return {
        "claim": {"message": claim.message_id, "relation": claim.relation, "data": dump(claim)}
        | claim_properties(claim),
        "ends": [
            {
                "id": term.entity,
                "name": term.text,
                "role": "subject" if term is claim.subject else "object",
            }
            for term in named_terms(claim)
        ],
    }
