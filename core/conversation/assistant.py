"""A program that acts for one person: it reads what they may read, and teaches as they may."""

import asyncio
import time
import uuid
from dataclasses import dataclass

from core.consistency.facts import Fact
from core.consistency.view import View
from core.conversation.intake import receive_history
from core.learning.consolidation import consolidate, is_held_back
from core.model import limits
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person, derived_id
from core.privacy.sealing import notice_of
from core.search.indexing import index_batch
from core.store.changes import Changes
from core.store.directory import update_directory
from core.store.messages import Lane
from core.tools.request import Request
from core.workspace import Workspace

_TEAM_NOTES = Channel("mcp:team", "assistant-notes", ChannelKind.PUBLIC)
_READING_WAIT_S = 45.0
_REFUSALS = {
    "opted_out": "Remembering is paused for this person, so nothing was stored.",
    "read_only": "This person's role is read-only, so nothing was stored.",
    "too_long": f"A note may hold {limits.MESSAGE_CHARACTERS:,} characters. Send it in parts.",
    "empty": "The note is empty.",
    "erased": "This person was erased a moment ago, so nothing was stored.",
}


@dataclass(frozen=True, slots=True)
class Remembered:
    # False if it is stored and still waits for a reasoner.
    read: bool
    facts: list[Fact]
    # What was masked or left out, in words. Empty if nothing was.
    notice: str


@dataclass(frozen=True, slots=True)
class Assistant:
    workspace: Workspace
    person_id: str

    async def admit(self) -> Person:
        """Call it first for each request, since roles and memberships change meanwhile."""
        await self.workspace.sync()
        minute = f"{self.person_id}:{int(time.time() // 60)}"
        if await self.workspace.coordination.count(minute, 600) > limits.REQUESTS_PER_MINUTE:
            raise InputError(
                f"That is over {limits.REQUESTS_PER_MINUTE} requests in a minute. Wait a little."
            )
        person = self.workspace.directory.people.get(self.person_id)
        if person is None:
            raise InputError("The person whom this server acts for is no longer known.")
        return person

    @property
    def view(self) -> View:
        return self.workspace.view(self.workspace.directory.of_person(self.person_id))

    def request(self, person: Person) -> Request:
        """As in their direct chat, though nothing of it is kept."""
        channel = Channel(self._own_notes().id, person.name, ChannelKind.DIRECT, opted_out=True)
        message, audience = (
            _note(person, channel, ""),
            self.workspace.directory.of_person(person.id),
        )
        return Request(self.workspace, message, person, channel, audience, Changes())

    async def remember(self, person: Person, text: str, *, share: bool) -> Remembered:
        """Store a note for the person alone, or for everyone who reads the public channels.

        It takes the import lane, where a conflict waits in `pending` and pings nobody.
        """
        workspace = self.workspace
        if share and all(account.outsider for account in workspace.directory.accounts(person.id)):
            raise InputError("This person can't read the public channels, so they can't share.")
        channel = _TEAM_NOTES if share else self._own_notes()
        await update_directory(workspace, channels=[channel], only_new=True)
        message = _note(person, channel, text)
        counts = await receive_history(workspace, [message])
        if not counts["imported"]:
            raise InputError(_REFUSALS.get(next(iter(counts)), "Nothing was stored."))
        read = await self._read_now(message)
        await workspace.sync()
        stored = (await workspace.messages.stored([message.id])).get(message.id)
        notices = [notice.text] if stored and (notice := notice_of(stored.message)) else []
        if stored and stored.todo is None and stored.failure:
            notices.append(f"I left out {stored.failure}.")
        return Remembered(read, self.view.facts_from(message.id), " ".join(notices))

    async def _read_now(self, message: Message) -> bool:
        """No worker may be running, so do its job here. One that is may get there first."""
        workspace, deadline = self.workspace, time.monotonic() + _READING_WAIT_S
        async with workspace.coordination.lease(f"index:{Lane.IMPORT}") as granted:
            if granted:
                await index_batch(workspace, Lane.IMPORT)
        while True:
            await consolidate(workspace, Lane.IMPORT, message.channel)
            stored = (await workspace.messages.stored([message.id])).get(message.id)
            if stored is None or not stored.waits_to_be_read:
                return stored is not None and stored.todo is None
            paused = await is_held_back(workspace, Lane.IMPORT, message.channel)
            if paused or time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.1)

    def _own_notes(self) -> Channel:
        # Not a direct chat: the bot would take it for a place where it can reach the person.
        channel_id = f"mcp:{derived_id(self.person_id)}"
        return Channel(channel_id, "own-notes", ChannelKind.PRIVATE, (self.person_id,))


def _note(person: Person, channel: Channel, text: str) -> Message:
    return Message(f"mcp:{uuid.uuid4().hex}", channel.id, person.id, person.name, time.time(), text)
