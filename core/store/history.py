"""The queries that only imports need."""

from collections.abc import Iterable

from core.model.records import Message
from core.store.connection import Graph, dump, load

# Within a message's text, these quotation marks would be escaped.
_UNEDITED = '"edited_at":null'


async def said_at_times(graph: Graph, moments: Iterable[tuple[str, float]]) -> list[Message]:
    """Every stored message, questions too, at these pairs of channel and time."""
    rows = await graph.read(
        "UNWIND $rows AS row MATCH (m:Message {at: row.at}) WITH m, row "
        "WHERE m.channel = row.channel RETURN m.data",
        rows=[{"channel": channel, "at": at} for channel, at in moments],
    )
    return [load(Message, row[0]) for row in rows]


async def unfiled_notes(graph: Graph, channel: str) -> list[Message]:
    """The lines of notes that format 1 stored, which no edition lists."""
    rows = await graph.read(
        "MATCH (m:Message {channel: $channel}) WITH m "
        "WHERE m.data IS NOT NULL AND NOT m.data CONTAINS $field RETURN collect(m.data)",
        channel=channel,
        field='"filed_under":"',
    )
    return [load(Message, data) for data in rows[0][0]]


async def forwards_in(graph: Graph, channel: str) -> list[Message]:
    rows = await graph.read(
        "MATCH (m:Message {channel: $channel}) WHERE m.data CONTAINS $field RETURN collect(m.data)",
        channel=channel,
        field='"forwarded_by":"',
    )
    return [load(Message, data) for data in rows[0][0]]


async def ids_containing(graph: Graph, channels: list[str], lower_case: str) -> list[str]:
    """The evidence in these channels that may hold some ASCII text, in either case."""
    rows = await graph.read(
        "UNWIND $channels AS channel MATCH (m:Message {channel: channel}) WITH m "
        "WHERE m.learnable AND toLower(m.data) CONTAINS $text RETURN collect(m.id)",
        channels=channels,
        text=lower_case,
    )
    return list(rows[0][0])


async def said_by(graph: Graph, accounts: list[str]) -> list[Message]:
    """What these accounts wrote or forwarded, anywhere, questions and commands too."""
    if not accounts:
        return []
    rows = await graph.read(
        "MATCH (m:Message) WITH m WHERE m.author IN $accounts "
        "OR any(field IN $forwards WHERE m.data CONTAINS field) RETURN collect(m.data)",
        accounts=accounts,
        forwards=[f'"forwarded_by":{dump(account)}' for account in accounts],
    )
    return [load(Message, data) for data in rows[0][0]]


async def edited(graph: Graph) -> list[str]:
    """The ids of the stored messages that have been edited."""
    rows = await graph.read(
        "MATCH (m:Message) WHERE NOT m.data CONTAINS $unedited RETURN collect(m.id)",
        unedited=_UNEDITED,
    )
    return list(rows[0][0])


async def removals_mark(graph: Graph) -> int:
    """A number that changes with each deletion or edit, once the search index has followed it."""
    rows = await graph.read(
        "MATCH (m:Message) WHERE m.unindexed IS NULL AND (m.data IS NULL "
        "OR NOT m.data CONTAINS $unedited) RETURN sum(m.revision)",
        unedited=_UNEDITED,
    )
    return int(rows[0][0])


async def link_replies(graph: Graph, messages: Iterable[Message]) -> None:
    """Draw the edges that `MessageStore.add` draws, for messages stored through `Changes`."""
    rows = [{"id": m.id, "parent": p} for m in messages if (p := m.reply_to or m.thread)]
    if rows:
        await graph.write(
            "UNWIND $rows AS row MATCH (m:Message {id: row.id}) WITH m, row "
            "MATCH (parent:Message {id: row.parent}) MERGE (m)-[:REPLIES_TO]->(parent)",
            rows=rows,
        )
