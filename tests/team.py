"""A team that talks to the core as an adapter does, and sees what the bot sends."""

import asyncio
import itertools
from dataclasses import dataclass, replace

from core import upkeep
from core.consistency.wording import value_of
from core.conversation import intake
from core.conversation.delivery import Delivery
from core.conversation.presses import press
from core.conversation.turn import respond
from core.model.records import Channel, ChannelKind, Message, Person
from core.model.replies import Reply
from core.store.directory import update_directory
from core.store.outbox import Destination
from tests.fakes.reasoner import epoch


async def eventually(condition, timeout_s=60):
    """Wait until a function, plain or async, gives something true, and give that."""
    async with asyncio.timeout(timeout_s):
        while True:
            result = condition()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.02)


@dataclass
class Post:
    to: Destination
    # As it reads now, after any updates.
    reply: Reply

    @property
    def text(self):
        return self.reply.text

    @property
    def options(self):
        return [button.option for button in self.reply.buttons]


class RecordingCourier:
    platform = "test"

    def __init__(self):
        self.posts = []

    def interval_s(self, to):
        return 0

    async def post(self, to, reply):
        self.posts.append(Post(to, reply))
        return str(len(self.posts) - 1)

    async def update(self, posted, reply):
        self.posts[int(posted)].reply = reply


class Team:
    """Channels are named `#name`, direct chats `@Name`. Each call gives the bot's new posts."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.courier = RecordingCourier()
        self.now = epoch("2026-03-02T09:00")
        self.last = None
        self._numbers = itertools.count(1)

    async def person(self, name, **fields):
        if fields or f"test:{name}" not in self.workspace.directory.people:
            person = Person(f"test:{name}", name.partition("/")[0], **fields)
            await update_directory(self.workspace, people=[person])
        return self.workspace.directory.people[f"test:{name}"]

    async def channel(self, name, members=(), kind=ChannelKind.PRIVATE, **fields):
        ids = tuple([(await self.person(member)).id for member in members])
        channel = Channel(f"test:{name}", name.lstrip("#"), kind, ids, **fields)
        await update_directory(self.workspace, channels=[channel])

    async def message(self, name, text, where="#general", **fields):
        """Two people with one name are `Alex/1` and `Alex/2`."""
        person = await self.person(name)
        if f"test:{where}" not in self.workspace.directory.channels:
            direct = where.startswith("@")
            kind = ChannelKind.DIRECT if direct else ChannelKind.PUBLIC
            await self.channel(where, [where[1:]] if direct else [], kind)
        self.now += 60
        id_ = f"test:m{next(self._numbers)}"
        message = Message(id_, f"test:{where}", person.id, person.name, self.now, text)
        url = f"https://chat.example/{id_[5:]}"
        self.last = replace(message, **{"addressed": where[0] == "@", "url": url, **fields})
        return self.last

    async def say(self, name, text, where="#general", **fields):
        message = await self.message(name, text, where, **fields)
        if await intake.receive(self.workspace, message):
            await respond(self.workspace, message.id)
        return await self.settle()

    async def tell(self, name, text, where="#general", **fields):
        """Address the bot."""
        return await self.say(name, text, where, addressed=True, **fields)

    async def ask(self, name, text, where="#general", **fields):
        """Address the bot, and give its first reply."""
        return (await self.tell(name, text, where, **fields))[0].reply

    async def edit(self, message, text):
        self.now += 60
        await intake.edit(self.workspace, replace(message, text=text, edited_at=self.now))
        return await self.settle()

    async def delete(self, message):
        await intake.delete(self.workspace, message.id, message.channel)
        return await self.settle()

    async def press(self, name, post, option):
        """Gives the presser's notice."""
        person = await self.person(name)
        self.now += 60
        prompt = post if isinstance(post, str) else post.reply.prompt_id
        if isinstance(post, Post) and post.to.direct and post.to.person == person.id:
            await self.channel(f"@{name}", [name], ChannelKind.DIRECT)
        pressed = await press(self.workspace, prompt, option, person.id, self.now)
        if pressed.respond_to:
            await respond(self.workspace, pressed.respond_to)
        await self.settle()
        return pressed

    async def tick(self, at):
        self.now = epoch(at) if isinstance(at, str) else at
        await upkeep.tick(self.workspace, self.now)
        return await self.settle()

    async def settle(self):
        seen = len(self.courier.posts)
        await upkeep.settle(self.workspace)
        delivery = Delivery(self.workspace, self.courier)
        while (wait_s := await delivery.drain()) is not None:
            await asyncio.sleep(wait_s)
        await self.workspace.sync()
        return self.courier.posts[seen:]

    def view(self, where="#general"):
        return self.workspace.view_from(f"test:{where}")

    def facts(self, holder, relation, where="#general", at=None):
        view = self.view(where)
        moment = self.now if at is None else epoch(at)
        entities = view.entities.named(holder)
        return [fact for e in entities for fact in view.current(e.id, relation, moment)]

    def values(self, holder, relation, where="#general", at=None):
        """The values that hold, read straight from the fold."""
        facts = self.facts(holder, relation, where, at)
        return sorted(value_of(self.view(where), fact).text for fact in facts)
