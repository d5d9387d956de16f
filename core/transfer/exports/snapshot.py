"""The JSON export: every record of a workspace, written as a stream, one record to a line."""

import json
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from core.model.records import FORMAT_VERSION, Claim, DecisionKind, Message
from core.store.connection import dump
from core.store.messages import Stored
from core.workspace import Workspace

FORMAT_NAME = "cairn"
# The file by which a backup is known. It is easily mistaken for an export.
BACKUP_MANIFEST = "cairn-backup.json"


class Stage(StrEnum):
    # Its claims are complete.
    READ = "read"
    UNREAD = "unread"
    # A question or a command: it is neither learned from nor evidence.
    REQUEST = "request"


@dataclass(frozen=True, slots=True)
class MessageRecord:
    message: Message
    stage: Stage
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True, slots=True)
class Tombstone:
    id: str
    channel: str


async def snapshot(workspace: Workspace) -> AsyncIterator[str]:
    """The export's text, in pieces. Bots and workers may run meanwhile."""
    await workspace.sync()
    ledger, directory = workspace.ledger, workspace.directory
    people, channels = sorted(directory.people.items()), sorted(directory.channels.items())
    audience = directory.everything()
    head = {"format": FORMAT_NAME, "version": FORMAT_VERSION, "exported_at": time.time()}
    config = replace(ledger.config, namespace=ledger.namespace)
    yield f'{json.dumps(head)[:-1]},\n"config": {dump(config)}'
    yield _section("people", (dump(person) for _, person in people))
    yield _section("channels", (dump(channel) for _, channel in channels))
    yield ',\n"messages": ['
    separator = "\n"
    async for page in workspace.messages.scan(audience):
        # After the page, so that a message that it shows as read has its claims here.
        await workspace.sync()
        ledger.index.expect("message", (stored.message.id for stored in page))
        yield separator + ",\n".join(dump(_record(workspace, stored)) for stored in page)
        separator = ",\n"
    yield "\n]"
    deleted = sorted((await workspace.messages.tombstones()).items())
    yield _section("deleted_messages", (dump(Tombstone(*pair)) for pair in deleted))
    decisions = [d for kind in DecisionKind for d in ledger.index.decisions("kind", kind)]
    yield _section("decisions", (dump(d) for d in decisions if audience.reads(d.channel)))
    documents = [
        f'{{"kind":{json.dumps(kind)},"data":{data}}}'
        async for kind, data in workspace.documents.lasting()
    ]
    yield _section("documents", documents) + "}\n"


def _section(name: str, records: Iterable[str]) -> str:
    lines = ",".join(f"\n{record}" for record in records)
    return f',\n"{name}": [{lines}\n]'


def _record(workspace: Workspace, stored: Stored) -> MessageRecord:
    stage = Stage.READ if stored.todo is None else Stage.UNREAD
    claims = tuple(workspace.ledger.index.claims("message", stored.message.id))
    return MessageRecord(stored.message, stage if stored.learnable else Stage.REQUEST, claims)
