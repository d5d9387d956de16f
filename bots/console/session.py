"""What both forms of the console do to a workspace: speak, edit, press, and collect replies."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from core import upkeep
from core.conversation import intake
from core.conversation.delivery import Delivery
from core.conversation.presses import Pressed, press
from core.conversation.turn import respond
from core.model import limits
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person, derived_id
from core.model.replies import Reply
from core.model.text import storable
from core.store.connection import dump, load
from core.store.coordination import LEASE_S
from core.store.directory import check_id, clean_name, set_membership, update_directory
from core.store.messages import Stored
from core.store.outbox import Destination
from core.workspace import Workspace

PLATFORM = "console"


def console_id(name: str) -> str:
    return f"{PLATFORM}:{name}"


def plain_id(record_id: str) -> str:
    """A console id as its user wrote it. Other platforms' ids keep their prefix."""
    return record_id.removeprefix(f"{PLATFORM}:")


def person_id(user: str) -> str:
    return _id_for("person", user)


def channel_id(channel: str | None, user: str) -> str:
    return _id_for("direct", user) if channel is None else _id_for("channel", channel)


def _id_for(kind: str, name: str) -> str:
    """Ids outlive an erasure, in the audit trail, so they don't spell the name."""
    if not name.strip() or len(name) > limits.NAME_CHARACTERS or storable(name) != name:
        raise InputError(f"A name must have 1 to {limits.NAME_CHARACTERS} characters.")
    return console_id(derived_id(kind, clean_name(name)))


@dataclass(frozen=True, slots=True)
class Post:
    to: Destination
    reply: Reply
    # A redrawn card has the key of the post that it replaces, since a terminal can only add.
    key: str


class ConsoleCourier:
    platform = PLATFORM

    def __init__(self) -> None:
        self.posts: list[Post] = []

    def interval_s(self, to: Destination) -> float:
        return 0

    async def post(self, to: Destination, reply: Reply) -> str:
        posted = f"{uuid.uuid4().hex} {dump(to)}"
        await self.update(posted, reply)
        return posted

    async def update(self, posted: str, reply: Reply) -> None:
        key, _, to = posted.partition(" ")
        self.posts.append(Post(load(Destination, to), reply, key))


class Session:
    """People and channels go by their names here. A channel of None is the user's direct chat."""

    def __init__(self, workspace: Workspace, *, narrated: bool = False, zone: str = "") -> None:
        """`zone` is everyone's, until they choose their own."""
        self.workspace = workspace
        self._zone = zone
        self._narrated = narrated
        # Someone who has just been erased is still owed the reply that says so.
        self._names: dict[str, str] = {}
        self._courier = ConsoleCourier()
        self._delivery = Delivery(workspace, self._courier)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Hold it from a line to its replies, or another console may take them from the outbox."""
        while True:
            async with self.workspace.coordination.lease("console-turn", wait_s=LEASE_S) as granted:
                if granted:
                    yield
                    return

    async def say(
        self,
        message_id: str,
        channel: str | None,
        user: str,
        text: str,
        at: float,
        *,
        to_bot: bool,
        thread: str | None = None,
    ) -> None:
        check_id(console_id(message_id))
        person = await self.enter(channel, user)
        message = Message(
            id=console_id(message_id),
            channel=channel_id(channel, user),
            author=person.id,
            author_name=person.name,
            at=at,
            text=text,
            thread=console_id(thread) if thread else None,
            addressed=to_bot,
        )
        if await intake.receive(self.workspace, message):
            await respond(self.workspace, message.id)

    async def edit(self, message_id: str, text: str, at: float) -> None:
        if stored := await self._stored(message_id):
            await intake.edit(self.workspace, replace(stored.message, text=text, edited_at=at))

    async def delete(self, message_id: str) -> None:
        if stored := await self._stored(message_id):
            await intake.delete(self.workspace, stored.message.id, stored.message.channel)

    async def press(self, prompt_id: str, option: str, user: str, at: float) -> Pressed:
        person = await self.enter(None, user)
        pressed = await press(self.workspace, prompt_id, option, person.id, at)
        if pressed.respond_to:
            await respond(self.workspace, pressed.respond_to)
        return pressed

    async def enter(self, channel: str | None, user: str) -> Person:
        """Make sure that the user and the place are known. A new channel is public."""
        await self.workspace.sync()
        person = self._person(user)
        places = [self._direct_chat(user)]
        if channel is not None:
            id_ = channel_id(channel, user)
            known = self.workspace.directory.channels.get(id_)
            place = known or Channel(id_, channel, ChannelKind.PUBLIC)
            places.append(replace(place, narrated=self._narrated))
        await update_directory(self.workspace, people=[person], channels=places)
        if person.outsider and places[-1].kind is ChannelKind.PUBLIC:
            # A guest who speaks in a channel will read the replies there.
            await set_membership(self.workspace, places[-1].id, person.id, member=True)
        return self.workspace.directory.people[person.id]

    async def set_members(
        self,
        channel: str,
        users: Sequence[str],
        *,
        private: bool,
        guests: Sequence[str] | None = None,
        admins: Sequence[str] | None = None,
    ) -> None:
        """Whoever is a guest or an admin stays one, unless that list is given without them."""
        await self.workspace.sync()
        members = [*users, *(guests or ())]
        people = [
            replace(
                person,
                outsider=person.outsider if guests is None else user in guests,
                platform_admin=person.platform_admin if admins is None else user in admins,
            )
            for user in dict.fromkeys([*members, *(admins or ())])
            for person in [self._person(user)]
        ]
        kind = ChannelKind.PRIVATE if private else ChannelKind.PUBLIC
        ids = tuple(map(person_id, members))
        place = Channel(channel_id(channel, ""), channel, kind, ids, narrated=self._narrated)
        await update_directory(self.workspace, people=people, channels=[place])

    async def make_admin(self, user: str) -> None:
        await self.workspace.sync()
        person = replace(self._person(user), platform_admin=True)
        await update_directory(self.workspace, people=[person])

    async def settle(self, message_id: str | None = None) -> str | None:
        """Wait for the workers. Gives a note if they could not read this message."""
        reason = await upkeep.settle(self.workspace)
        if message_id is None:
            return None
        id_ = console_id(message_id)
        stored = (await self.workspace.messages.stored([id_])).get(id_)
        if stored is None or stored.todo is None:
            return None
        if stored.waits_to_be_read:
            return f"Stored, to be read later. {reason or ''}".strip()
        return "Stored, but reading it failed. `cairn status` says why; `cairn retry` tries again."

    async def collect(self) -> list[Post]:
        """What the bot has said since the last call."""
        while (wait_s := await self._delivery.drain()) is not None:
            await asyncio.sleep(wait_s)
        posts, self._courier.posts = self._courier.posts, []
        return posts

    def name_of(self, id_: str) -> str:
        return self._names.get(id_) or self.workspace.directory.name_of(id_)

    def _person(self, user: str) -> Person:
        id_ = person_id(user)
        self._names[id_] = user
        known = self.workspace.directory.people.get(id_) or Person(id_, user)
        return replace(known, timezone=self._zone)

    def _direct_chat(self, user: str) -> Channel:
        id_, members = channel_id(None, user), (person_id(user),)
        return Channel(id_, user, ChannelKind.DIRECT, members, narrated=self._narrated)

    async def _stored(self, message_id: str) -> Stored | None:
        """None for a message that has been deleted."""
        id_ = console_id(message_id)
        check_id(id_)
        await self.workspace.sync()
        if not await self.workspace.messages.seen([id_]):
            raise InputError(f"No message has the id {message_id!r}.")
        return (await self.workspace.messages.stored([id_])).get(id_)
