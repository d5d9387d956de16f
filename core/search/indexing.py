"""Keeping the search index in step with the graph.

The graph flags each message that the index must catch up with. The flag is cleared last, and a
write to the index can be repeated, so a crash between the two stores loses nothing.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import numpy as np

from core.model.embedder import Vectors
from core.model.errors import SetupError, StoreError
from core.model.records import ChannelKind, Message
from core.runtime.background import in_background, slices
from core.runtime.checks import Check
from core.search.embedding import EMBEDDED_AT_ONCE, vectors_to_index
from core.search.passages import passages_of
from core.store import unindexed
from core.store.coordination import LEASE_S
from core.store.messages import IndexTask, Lane
from core.store.queues import Job
from core.store.search_index import DROPPING, INDEX_FORMAT, Addition, Header, SearchIndex
from core.store.workspace import WorkspaceStore

# A large batch lets the model group texts of like length; a small one is searchable sooner.
_BATCH = {Lane.LIVE: 32, Lane.LONG: 1, Lane.IMPORT: 256}
# Keeps a batch of very long messages within a job's time.
_BATCH_CHARACTERS = 100_000
_PER_TRANSACTION = 32
_PURGE_BATCH = 128
_REMEDY = "Run `cairn reindex`."


def index_of(workspace: WorkspaceStore) -> SearchIndex:
    return SearchIndex(workspace.connections.redis, workspace.key_prefix)


async def index_batch(workspace: WorkspaceStore, lane: Lane) -> int:
    """Bring the search index up to date with one batch of messages, and give its size."""
    tasks = _within_budget(await workspace.messages.index_tasks(lane, _BATCH[lane]))
    # Removals go first, since they must work even when the model doesn't.
    await _remove(workspace, [task for task in tasks if task.message is None])
    if messages := [task.message for task in tasks if task.message]:
        await require_usable(workspace)
        await workspace.sync()
        additions = await _additions(workspace, messages, bulk=lane is not Lane.LIVE)
        for start in range(0, len(messages), _PER_TRANSACTION):
            part = slice(start, start + _PER_TRANSACTION)
            await _add(workspace, messages[part], additions[part])
        await workspace.messages.mark_indexed([task for task in tasks if task.message])
    return len(tasks)


async def catch_up(workspace: WorkspaceStore, lanes: Sequence[Lane] = tuple(Lane)) -> int:
    """Index here and now all that waits in these lanes, and count it."""
    done = await purge_deleted(workspace)
    while batch := sum([await index_batch(workspace, lane) for lane in lanes]):
        done += batch
    return done


async def purge_deleted(workspace: WorkspaceStore) -> int:
    """Remove every deleted message's words and vectors now, and count them. It loads no model."""
    done = 0
    while tasks := await unindexed.deleted(workspace.graph, _PURGE_BATCH):
        await _remove(workspace, tasks)
        done += len(tasks)
    return done


async def reindex(workspace: WorkspaceStore) -> int:
    """Drop the index and queue every message for the import lane. Gives how many there are."""
    async with index_dropped(workspace):
        pass
    return (await workspace.messages.backlog()).unindexed.get(Lane.IMPORT, 0)


async def replace_lost_index(workspace: WorkspaceStore) -> None:
    """Queue every message again if the graph takes some for indexed and Redis has no index."""
    header, _ = await index_of(workspace).summary()
    if header is None and await unindexed.count_indexed(workspace.graph):
        await workspace.messages.mark_unindexed(Lane.IMPORT)


@asynccontextmanager
async def index_dropped(workspace: WorkspaceStore) -> AsyncIterator[None]:
    """Drop the index, queue every message again, and keep it empty for the block."""
    async with _writing(workspace) as index:
        # In this order, a crash leaves messages that are indexed twice rather than never.
        await workspace.messages.mark_unindexed(Lane.IMPORT)
        await index.drop()
        yield
    await workspace.queues.enqueue(Lane.IMPORT, Job.INDEX, workspace.name, Lane.IMPORT)


async def drop_index(workspace: WorkspaceStore) -> None:
    """Remove all of a workspace's words and vectors. To erase it, drop its graph first."""
    async with _writing(workspace) as index:
        await index.drop()


async def check_index(workspace: WorkspaceStore) -> Check:
    name, index = "Search index", index_of(workspace)
    header, _ = await index.summary()
    if header and header != DROPPING and (fault := _mismatch(workspace, header)):
        return Check(name, "failed", fault, _REMEDY)
    expected, held = await unindexed.count_indexed(workspace.graph), await index.size()
    if held < expected:
        return Check(name, "failed", f"It holds {held:,} of {expected:,} messages.", _REMEDY)
    return Check(name, "ok", f"It holds {held:,} messages.")


async def require_usable(workspace: WorkspaceStore) -> None:
    """Refuse an index that another embedding model built."""
    header, _ = await index_of(workspace).summary()
    if header and header != DROPPING:
        require_match(workspace, header)


def require_match(workspace: WorkspaceStore, header: Header) -> None:
    if fault := _mismatch(workspace, header):
        raise SetupError(f"{fault} {_REMEDY}")


def _mismatch(workspace: WorkspaceStore, header: Header) -> str | None:
    model = workspace.embedder.model_name
    if header.format != INDEX_FORMAT:
        return "The search index was built by another release of Cairn."
    if header.model != model:
        return (
            f"The search index was built with {header.model}, but CAIRN_EMBEDDING_MODEL is now "
            f"{model}."
        )
    return None


def _within_budget(tasks: list[IndexTask]) -> list[IndexTask]:
    sizes = np.cumsum([len(task.message.text) if task.message else 0 for task in tasks])
    return tasks[: max(1, int((sizes <= _BATCH_CHARACTERS).sum()))]


async def _additions(
    workspace: WorkspaceStore, messages: Sequence[Message], *, bulk: bool
) -> list[Addition]:
    passages = await in_background(
        lambda: [passages_of(message, workspace.language) for message in messages], bulk=bulk
    )
    texts = [passage.text for each in passages for passage in each]
    found: dict[int, Vectors] = {}
    for group in slices(texts, EMBEDDED_AT_ONCE) if bulk else [list(range(len(texts)))]:
        batch = [texts[n] for n in group]
        rows = await in_background(vectors_to_index, workspace.embedder, batch, bulk=bulk)
        found.update(zip(group, rows, strict=True))
    vectors = np.stack([found[position] for position in range(len(texts))])
    split = np.split(vectors, np.cumsum([len(each) for each in passages])[:-1])
    return [
        Addition(message.id, message.channel, _is_open(workspace, message.channel), each, rows)
        for message, each, rows in zip(messages, passages, split, strict=True)
    ]


def _is_open(workspace: WorkspaceStore, channel_id: str) -> bool:
    """Whether a channel's vectors are best kept with the other public ones. It grants nothing."""
    channel = workspace.directory.channels.get(channel_id)
    return channel is not None and channel.kind is ChannelKind.PUBLIC


async def _add(
    workspace: WorkspaceStore, messages: Sequence[Message], additions: Sequence[Addition]
) -> None:
    async with _writing(workspace) as index:
        # Another worker may have purged a message while it was embedded: don't put it back.
        stored = await workspace.messages.stored(message.id for message in messages)
        current = [
            addition
            for message, addition in zip(messages, additions, strict=True)
            if message.id in stored and stored[message.id].message == message
        ]
        if current:
            await _prepare(workspace, index, current[0].vectors.shape[1])
            await index.update(current)


async def _prepare(workspace: WorkspaceStore, index: SearchIndex, dimensions: int) -> None:
    header, _ = await index.summary()
    if header == DROPPING:
        await index.drop()
    if header is None or header == DROPPING:
        await replace_lost_index(workspace)
        await index.begin(Header(workspace.embedder.model_name, dimensions))
        return
    require_match(workspace, header)
    require_dimensions(header, dimensions)


def require_dimensions(header: Header, dimensions: int) -> None:
    if header.dimensions != dimensions:
        raise SetupError(
            f"The search index holds vectors of {header.dimensions} numbers, but {header.model} "
            f"now gives {dimensions}. {_REMEDY}"
        )


async def _remove(workspace: WorkspaceStore, tasks: Sequence[IndexTask]) -> None:
    if not tasks:
        return
    async with _writing(workspace) as index:
        if (await index.summary())[0] == DROPPING:
            await index.drop()
        await index.update([], [task.id for task in tasks])
    await workspace.messages.mark_indexed(tasks)


@asynccontextmanager
async def _writing(workspace: WorkspaceStore) -> AsyncIterator[SearchIndex]:
    async with workspace.coordination.lease("search", wait_s=5 * LEASE_S) as granted:
        if not granted:
            raise StoreError("The search index is busy. Try again in a moment.")
        yield index_of(workspace)
