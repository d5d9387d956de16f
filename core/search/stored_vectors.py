"""The vectors that messages were indexed by."""

from collections.abc import Sequence

from core.model.embedder import Vectors
from core.model.records import Message
from core.search.indexing import index_of
from core.store.search_index import key_of, message_key
from core.store.workspace import WorkspaceStore


async def stored_vectors(
    workspace: WorkspaceStore, messages: Sequence[Message]
) -> list[Vectors | None]:
    """That of each one's first passage. None where this embedding model has not indexed it."""
    index = index_of(workspace)
    header, totals = await index.summary()
    if header is None or header.model != workspace.embedder.model_name:
        return [None] * len(messages)
    passages = [(key_of(message.channel), message_key(message.id)) for message in messages]
    return await index.vectors.stored(totals, passages)
