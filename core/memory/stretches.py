"""Read a whole stretch of talk, however long."""

from collections.abc import AsyncIterator
from dataclasses import replace

from core.memory.memory import Memory
from core.store import stretches
from core.store.stretches import Said, Stretch


async def message_ids(memory: Memory, stretch: Stretch) -> list[str]:
    """The newest first."""
    return await stretches.ids_in(memory.store.graph, memory.audience, stretch)


async def read_stretch(memory: Memory, stretch: Stretch) -> AsyncIterator[list[Said]]:
    """In pages, the newest first. A message that is held or forgotten is no evidence."""
    ids = await message_ids(memory, stretch)
    async for page in stretches.pages_of(memory.store.graph, memory.audience, ids):
        view = memory.view
        view.expect_messages(said.message.id for said in page)
        yield [replace(s, is_evidence=False) if view.is_withheld(s.message.id) else s for s in page]
