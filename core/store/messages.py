"""Message nodes, and the progress of the work on each."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.model.audience import Audience
from core.model.placeholders import TAGGED
from core.model.records import FILE_AUTHOR, Message, passages_prefix
from core.store.connection import PAGE, Graph, Rows, dump, load

_STORED = (
    "m.data, m.revision, m.todo, m.learnable, coalesce(m.attempts, 0), coalesce(m.reread, false), "
    "m.failure"
)
_REPLY, _PARKED = "reply", "parked"


class Lane(StrEnum):
    """Each has its own queue and workers, so that nothing bulky holds up live chat."""

    LIVE = "live"
    # Live messages that take long to read. Shorter ones overtake them, even in their channel.
    LONG = "long"
    IMPORT = "import"


@dataclass(frozen=True, slots=True)
class Progress:
    """What remains to be done for a message. Build one with the class methods."""

    todo: str | None
    # False for questions and commands: they are neither learned from nor evidence.
    learnable: bool = True
    # The lane that must bring the search index up to date with it.
    index_lane: str | None = None
    # Read before, so nothing is reported a second time.
    reread: bool = False
    attempts: int = 0
    failure: str | None = None

    @classmethod
    def awaiting_reply(cls) -> "Progress":
        return cls(_REPLY, learnable=False)

    @classmethod
    def answered(cls) -> "Progress":
        return cls(None, learnable=False)

    @classmethod
    def unread(cls, message: Message, lane: Lane) -> "Progress":
        lane = Lane.LONG if lane is Lane.LIVE and message.is_long else lane
        todo = None if message.verbatim else f"{lane}:{message.channel}"
        return cls(todo, index_lane=lane.value)

    @classmethod
    def to_reread(cls, channel: str, lane: Lane) -> "Progress":
        return cls(f"{lane}:{channel}", reread=True)

    @classmethod
    def read(cls, left_out: str = "") -> "Progress":
        """`left_out` says which of its facts were past a limit."""
        return cls(None, failure=left_out or None)

    @classmethod
    def parked(cls, failure: str) -> "Progress":
        return cls(_PARKED, failure=failure)

    def state(self) -> dict[str, object]:
        return {
            "todo": self.todo,
            "learnable": self.learnable,
            "reread": self.reread or None,
            "attempts": self.attempts or None,
            "failure": self.failure,
        }


@dataclass(frozen=True, slots=True)
class Stored:
    message: Message
    # Raised by each edit, so that work on an older text can be told and dropped.
    revision: int
    todo: str | None
    learnable: bool
    attempts: int
    reread: bool
    # Why it was parked, or what its reading left out.
    failure: str | None

    @property
    def awaits_reply(self) -> bool:
        return self.todo == _REPLY

    @property
    def waits_to_be_read(self) -> bool:
        return self.todo not in (None, _REPLY, _PARKED)


@dataclass(frozen=True, slots=True)
class IndexTask:
    id: str
    channel: str
    revision: int
    # None when it must leave the index.
    message: Message | None


@dataclass(frozen=True, slots=True)
class Backlog:
    # Messages waiting to be read, by lane and channel.
    unread: dict[tuple[Lane, str], int]
    unindexed: dict[Lane, int]
    unanswered: int
    parked: int
    # The wall-clock time at which the longest-waiting live message was stored.
    oldest_live_at: float | None

    def waiting(self, lane: Lane) -> int:
        unread = sum(count for (its, _), count in self.unread.items() if its is lane)
        return unread + self.unindexed.get(lane, 0)


def message_row(message: Message) -> dict[str, object]:
    return {
        "id": message.id,
        "channel": message.channel,
        "author": message.author,
        "at": message.at,
        "thread": message.thread,
        "data": dump(message),
    }


class MessageStore:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    async def add(self, messages: Sequence[tuple[Message, Progress]]) -> set[str]:
        """Store the messages that were never seen before, deleted ones included. Give their ids."""
        rows = {
            message.id: {
                "node": message_row(message)
                | progress.state()
                | {"unindexed": progress.index_lane},
                "parent": message.reply_to or message.thread,
            }
            for message, progress in reversed(messages)
        }
        added = await self._graph.write(
            """
            UNWIND $rows AS row
            OPTIONAL MATCH (seen:Message {id: row.node.id}) WITH row, seen WHERE seen IS NULL
            CREATE (m:Message) SET m = row.node, m.revision = 0, m.stored_at = timestamp() / 1000.0
            WITH m, row.parent AS parent_id
            CALL {
                WITH m, parent_id WITH m, parent_id WHERE parent_id IS NOT NULL
                MATCH (parent:Message {id: parent_id}) CREATE (m)-[:REPLIES_TO]->(parent)
            }
            RETURN m.id""",
            rows=list(reversed(rows.values())),
        )
        return {row[0] for row in added}

    async def get(self, audience: Audience, ids: Iterable[str]) -> list[Message]:
        """The evidence among these ids that the audience may read, in the order given."""
        ids = list(dict.fromkeys(ids))
        rows = await self._graph.read_each(
            "UNWIND $ids AS id MATCH (m:Message {id: id}) WHERE m.learnable RETURN m.data", ids
        )
        found = {message.id: message for message in _messages(audience, rows)}
        return [found[id_] for id_ in ids if id_ in found]

    async def between(
        self, audience: Audience, channel: str, start: float, end: float, limit: int
    ) -> list[Message]:
        """A channel's last talk, files aside, from `start` to `end` inclusive, oldest first."""
        rows = await self._graph.read(
            "MATCH (m:Message) WHERE m.channel = $channel AND m.at >= $start AND m.at <= $end "
            "AND m.learnable WITH m WHERE NOT m.author STARTS WITH $file "
            "RETURN m.data ORDER BY m.at DESC, size(m.id) DESC, m.id DESC LIMIT $limit",
            file=FILE_AUTHOR,
            channel=channel,
            start=start,
            end=end,
            limit=limit,
        )
        return _messages(audience, rows)[::-1]

    async def in_thread(
        self, audience: Audience, thread: str, end: float, limit: int
    ) -> list[Message]:
        """A thread's last replies up to `end`, oldest first, without the message that starts it."""
        rows = await self._graph.read(
            "MATCH (m:Message {thread: $thread}) WITH m WHERE m.at <= $end AND m.learnable "
            "RETURN m.data ORDER BY m.at DESC LIMIT $limit",
            thread=thread,
            end=end,
            limit=limit,
        )
        return _messages(audience, rows)[::-1]

    async def scan(
        self, audience: Audience, *, channel: str | None = None, author: str | None = None
    ) -> AsyncIterator[list[Stored]]:
        """Pages of every message that the audience may read, questions and commands too."""
        highest = (await self._graph.read("MATCH (m:Message) RETURN max(ID(m))"))[0][0]
        for low in range(0, -1 if highest is None else highest + 1, PAGE):
            rows = await self._graph.read(
                "MATCH (m:Message) WHERE ID(m) >= $low AND ID(m) < $high WITH m "
                "WHERE m.data IS NOT NULL AND ($channel IS NULL OR m.channel = $channel) "
                f"AND ($author IS NULL OR m.author = $author) RETURN {_STORED}",
                low=low,
                high=low + PAGE,
                channel=channel,
                author=author,
            )
            if page := [s for s in _stored(rows) if audience.reads(s.message.channel)]:
                yield page

    async def sealed_in(self, channel: str) -> dict[str, str]:
        """The values that were sealed in a direct chat, by tag. Show them nowhere else."""
        rows = await self._graph.read(
            "MATCH (m:Message {channel: $channel}) WITH m WHERE m.data CONTAINS $tagged "
            "RETURN collect(m.data)",
            channel=channel,
            tagged=TAGGED,
        )
        return {s.tag: s.value for data in rows[0][0] for s in load(Message, data).sealed}

    async def count(self) -> int:
        rows = await self._graph.read("MATCH (m:Message) WHERE m.data IS NOT NULL RETURN count(m)")
        return int(rows[0][0])

    # The rest serves the workers, which show nobody what they read.

    async def stored(self, ids: Iterable[str]) -> dict[str, Stored]:
        rows = await self._graph.read_each(
            "UNWIND $ids AS id MATCH (m:Message {id: id}) WHERE m.data IS NOT NULL "
            f"RETURN {_STORED}",
            list(ids),
        )
        return {stored.message.id: stored for stored in _stored(rows)}

    async def with_ids(self, channel: str, low: str, high: str, limit: int) -> list[Message]:
        """One channel's last messages in a range of ids, questions and commands too."""
        rows = await self._graph.read(
            "MATCH (m:Message {channel: $channel}) WITH m WHERE m.id >= $low AND m.id <= $high "
            "AND m.data IS NOT NULL AND NOT m.author STARTS WITH $file "
            "RETURN m.data ORDER BY m.id DESC LIMIT $limit",
            file=FILE_AUTHOR,
            channel=channel,
            low=low,
            high=high,
            limit=limit,
        )
        return [load(Message, data) for [data] in rows]

    async def passages_of(self, message_id: str, file_id: str | None = None) -> list[str]:
        """The ids of the passages of a message's files, or of one of them."""
        rows = await self._graph.read(
            "MATCH (m:Message) WHERE m.thread >= $prefix AND m.thread < $after "
            "RETURN collect(m.id)",
            prefix=(prefix := passages_prefix(message_id, file_id)),
            after=f"{prefix}~",
        )
        return list(rows[0][0])

    async def seen(self, ids: Iterable[str]) -> set[str]:
        """The ids that are stored, or were and have been deleted."""
        query = "UNWIND $ids AS id MATCH (m:Message {id: id}) RETURN id"
        return {row[0] for row in await self._graph.read_each(query, list(ids))}

    async def tombstones(self) -> dict[str, str]:
        """The ids of deleted messages, each with its channel."""
        rows = await self._graph.read(
            "MATCH (m:Message) WHERE m.data IS NULL RETURN collect([m.id, m.channel])"
        )
        return dict(rows[0][0])

    async def older_than(self, time: float) -> list[tuple[str, str]]:
        """A page of (id, channel)."""
        rows = await self._graph.read(
            "MATCH (m:Message) WHERE m.at < $time RETURN m.id, m.channel LIMIT $limit",
            time=time,
            limit=PAGE,
        )
        return [(id_, channel) for id_, channel in rows]

    async def unread(self, lane: Lane, channel: str, limit: int) -> list[Stored]:
        return await self._with_todo(f"{lane}:{channel}", limit)

    async def unanswered(self, limit: int = 100) -> list[Stored]:
        return await self._with_todo(_REPLY, limit)

    async def parked(self, limit: int = PAGE) -> list[tuple[Message, str]]:
        """The messages that kept failing, each with its last failure."""
        rows = await self._graph.read(
            "MATCH (m:Message {todo: $todo}) RETURN m.data, m.failure ORDER BY m.at LIMIT $limit",
            todo=_PARKED,
            limit=limit,
        )
        return [(load(Message, data), failure) for data, failure in rows]

    async def read_in_part(self) -> dict[str, str]:
        """The messages that had facts past a limit, each with what was left out."""
        rows = await self._graph.read(
            "MATCH (m:Message) WHERE m.failure IS NOT NULL AND m.todo IS NULL "
            "RETURN collect([m.id, m.failure])"
        )
        return dict(rows[0][0])

    async def index_tasks(self, lane: Lane, limit: int) -> list[IndexTask]:
        rows = await self._graph.read(
            "MATCH (m:Message {unindexed: $lane}) "
            "RETURN m.id, m.channel, m.revision, m.learnable, m.data LIMIT $limit",
            lane=lane.value,
            limit=limit,
        )
        return [
            IndexTask(id_, channel, revision, load(Message, data) if learnable else None)
            for id_, channel, revision, learnable, data in rows
        ]

    async def mark_indexed(self, tasks: Sequence[IndexTask]) -> None:
        """A message that was edited or deleted meanwhile is queued again."""
        await self._graph.write(
            "UNWIND $rows AS row MATCH (m:Message {id: row.id}) "
            "SET m.unindexed = CASE WHEN m.revision = row.revision THEN NULL "
            "ELSE coalesce(m.unindexed, 'live') END",
            rows=[{"id": task.id, "revision": task.revision} for task in tasks],
        )

    async def mark_unindexed(self, lane: Lane, channel: str | None = None) -> None:
        """Queue a channel's messages, or all of them, to be indexed again."""
        await self._graph.write(
            "MATCH (m:Message) WHERE m.learnable AND ($channel IS NULL OR m.channel = $channel) "
            "SET m.unindexed = $lane, m.revision = m.revision + 1",
            lane=lane.value,
            channel=channel,
        )

    async def backlog(self) -> Backlog:
        todo = await self._graph.read(
            "MATCH (m:Message) WHERE m.todo > '' RETURN m.todo, count(m), min(m.stored_at)"
        )
        unindexed = await self._graph.read(
            "MATCH (m:Message) WHERE m.unindexed > '' RETURN m.unindexed, count(m)"
        )
        counts = {name: count for name, count, _ in todo}
        unanswered, parked = counts.pop(_REPLY, 0), counts.pop(_PARKED, 0)
        lanes = {name: name.split(":", 1) for name in counts}
        return Backlog(
            unread={(Lane(lane), where): counts[name] for name, (lane, where) in lanes.items()},
            unindexed={Lane(lane): count for lane, count in unindexed},
            unanswered=unanswered,
            parked=parked,
            oldest_live_at=min(
                (at for name, _, at in todo if at and name.startswith(Lane.LIVE)), default=None
            ),
        )

    async def _with_todo(self, todo: str, limit: int) -> list[Stored]:
        rows = await self._graph.read(
            "MATCH (m:Message {todo: $todo}) WITH m ORDER BY m.at, size(m.id), m.id LIMIT $limit "
            f"RETURN {_STORED}",
            todo=todo,
            limit=limit,
        )
        return _stored(rows)


def _stored(rows: Rows) -> list[Stored]:
    return [Stored(load(Message, data), *rest) for data, *rest in rows]


def _messages(audience: Audience, rows: Rows) -> list[Message]:
    messages = (load(Message, row[0]) for row in rows)
    return [message.without_sealed() for message in messages if audience.reads(message.channel)]
