"""The one way to read what is shown to someone. It can't be had without an audience."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.consistency.view import View
from core.model.audience import Audience
from core.model.records import Message
from core.store.workspace import WorkspaceStore


@dataclass(frozen=True, slots=True)
class Memory:
    """Messages here are evidence: no request to the bot, and nothing held or forgotten."""

    store: WorkspaceStore
    audience: Audience

    @property
    def view(self) -> View:
        return self.store.view(self.audience)

    async def messages(self, ids: Iterable[str]) -> list[Message]:
        """In the order given."""
        return self._usable(await self.store.messages.get(self.audience, ids))

    async def between(self, channel: str, start: float, end: float, limit: int) -> list[Message]:
        """A channel's last messages from `start` to `end` inclusive, oldest first."""
        return self._usable(
            await self.store.messages.between(self.audience, channel, start, end, limit)
        )

    async def thread(self, root_id: str, end: float, limit: int) -> list[Message]:
        """The message that starts a thread, and its last replies up to `end`."""
        replies = await self.store.messages.in_thread(self.audience, root_id, end, limit)
        return await self.messages([root_id]) + self._usable(replies)

    def _usable(self, messages: list[Message]) -> list[Message]:
        view = self.view
        view.expect_messages(message.id for message in messages)
        return [message for message in messages if not view.is_withheld(message.id)]
