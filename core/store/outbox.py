"""Outgoing nodes: everything that the bot has yet to say, and where its cards were posted."""

import time
from dataclasses import dataclass, field, replace

from core.model.records import platform_of
from core.model.replies import Reply
from core.store.connection import Graph, dump, load


@dataclass(frozen=True, slots=True)
class Destination:
    # The channel whose audience the reply was made for. Empty when only `person` is known.
    channel: str
    thread: str | None = None
    # The message being answered or asked about.
    reply_to: str | None = None
    # Whom it is meant for.
    person: str | None = None
    # Send it to that person's direct chat, not to the channel.
    direct: bool = False

    @property
    def place(self) -> str:
        """The channel that it goes to, or the person whose direct chat does."""
        return self.person if self.direct and self.person else self.channel

    @property
    def platform(self) -> str:
        return platform_of(self.place)


@dataclass(frozen=True, slots=True)
class Outgoing:
    id: str
    to: Destination
    # A card has a decision instead, and is drawn from the records each time it is sent.
    reply: Reply | None = None
    decision: str | None = None
    # The adapter's own note of where it was posted, and a hash of what it showed.
    posted: str | None = None
    shown: str | None = None
    attempts: int = 0
    # Its place in the queue.
    queued_ns: int = field(default_factory=time.time_ns)


def outgoing_row(outgoing: Outgoing) -> dict[str, object]:
    return {
        "id": outgoing.id,
        "platform": outgoing.to.platform,
        "waiting": outgoing.to.platform,
        "channel": outgoing.to.channel,
        "person": outgoing.to.person,
        "decision": outgoing.decision,
        "queued_ns": outgoing.queued_ns,
        "revision": 0,
        "data": dump(outgoing),
    }


class OutboxStore:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    async def waiting(self, platform: str, limit: int = 500) -> list[tuple[Outgoing, int]]:
        """What is yet to be sent or redrawn, oldest first, each with its revision."""
        rows = await self._graph.read(
            "MATCH (o:Outgoing {waiting: $platform}) RETURN o.data, o.revision "
            "ORDER BY o.queued_ns LIMIT $limit",
            platform=platform,
            limit=limit,
        )
        return [(load(Outgoing, data), revision) for data, revision in rows]

    async def counts(self) -> dict[str, int]:
        """How many wait for each platform; `failed` has those that were given up on."""
        waiting = await self._graph.read(
            "MATCH (o:Outgoing) WHERE o.waiting > '' RETURN o.waiting, count(o)"
        )
        return {row[0]: row[1] for row in waiting}

    async def keep(self, outgoing: Outgoing) -> None:
        await self._graph.write(
            "MATCH (o:Outgoing {id: $id}) SET o.data = $data", id=outgoing.id, data=dump(outgoing)
        )

    async def finish(self, outgoing: Outgoing, revision: int, *, failed: bool = False) -> None:
        """Keep the id, so that it is sent once only, and drop the words."""
        await self._graph.write(
            "MATCH (o:Outgoing {id: $id}) SET o.data = $data, "
            "o.waiting = CASE WHEN o.revision = $revision THEN $after ELSE o.waiting END",
            id=outgoing.id,
            revision=revision,
            after="failed" if failed else None,
            data=dump(replace(outgoing, reply=outgoing.reply if failed else None, attempts=0)),
        )

    async def retry_failed(self) -> int:
        rows = await self._graph.write(
            "MATCH (o:Outgoing {waiting: 'failed'}) SET o.waiting = o.platform RETURN count(o)"
        )
        return int(rows[0][0])

    async def purge(self, people: list[str], channels: list[str]) -> None:
        """Drop what was meant for these, and every failed reply, which may quote anyone.

        Another person's reminder holds their own words alone, so it waits on for `cairn retry`.
        """
        await self._graph.write(
            "MATCH (o:Outgoing) WHERE (o.waiting = 'failed' AND NOT o.id STARTS WITH 'reminder:') "
            "OR (o.decision IS NULL AND (o.person IN $people OR o.channel IN $channels)) DELETE o",
            people=people,
            channels=channels,
        )
