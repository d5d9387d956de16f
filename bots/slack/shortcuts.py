"""The shortcuts in a message's menu: remember this, make it a task, summarise this thread."""

import time
from dataclasses import dataclass, replace
from functools import partial

from bots.slack import apps, inbound, render
from bots.slack.api import Json
from bots.slack.directory import SlackDirectory, is_joined
from bots.slack.interactions import FollowUp
from core.conversation import intake, pointing
from core.model.errors import InputError
from core.model.records import Message, derived_id
from core.model.replies import Reply, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.transfer.slack_markup import is_id, is_ts, permalink, slack_id

TASK_FORM = "task_form"
_NOT_HERE = "I'm not in that conversation, so I can't read the thread. Type `/invite @Cairn` there."
_BEFORE_ME = "I didn't hear the start of that thread. An admin can tell me `read history`."


@dataclass(frozen=True, slots=True)
class _Pointed:
    """Who pointed at which message. These are Slack's own ids."""

    directory: SlackDirectory
    user: str
    channel: str
    ts: str
    root: str
    # Where the bot can answer: that channel if it is in it, and else the direct chat.
    place: str
    occasion: str

    @classmethod
    async def of(
        cls, directory: SlackDirectory, body: Json, channel: str, ts: str, root: str
    ) -> "_Pointed":
        user = body["user"]["id"]
        if not (is_id(user) and is_id(channel) and is_ts(ts) and is_ts(root)):
            raise InputError("The shortcut names no Slack message.")
        await directory.workspace.sync()
        await directory.site({"user": user}, time.time())
        info = await directory.describe(channel)
        is_here = info is not None and is_joined(info) and await directory.channel(channel)
        place = channel if is_here else await directory.direct_chat(user)
        occasion = derived_id((body.get("view") or {}).get("id") or body["trigger_id"])
        return cls(directory, user, channel, ts, root, place, occasion)

    @property
    def is_here(self) -> bool:
        return self.place == self.channel

    def request(self, text: str) -> Message:
        """It is answered as `/cairn` is, for their eyes alone, where they are looking."""
        in_thread = self.is_here and self.root != self.ts
        parent = self.root if self.root != self.ts else None
        return Message(
            id=slack_id(self.place, "command", self.occasion),
            channel=slack_id(self.place),
            author=slack_id(self.user),
            author_name=self.directory.workspace.directory.name_of(slack_id(self.user)),
            at=time.time(),
            text=text,
            thread=slack_id(self.channel, self.root) if in_thread else None,
            url=permalink(self.directory.identity.url, self.channel, self.ts, parent),
            addressed=True,
        )

    async def ask(self, request: Message) -> FollowUp:
        waiting = [request.id] if await intake.receive(self.directory.workspace, request) else []
        return partial(inbound.reply, self.directory, self.place, waiting)

    async def tell(self, reply: Reply) -> FollowUp | None:
        """Nothing is left to follow."""
        asked, changes = self.request(""), Changes()
        send(
            changes,
            asked.id,
            Destination(asked.channel, asked.thread, asked.id, asked.author),
            reply,
        )
        await self.directory.workspace.commit(changes)
        return None


async def take_shortcut(directory: SlackDirectory, body: Json) -> FollowUp | None:
    handler = HANDLERS.get(body["callback_id"])
    if handler is None:
        return None
    payload = body["message"]
    ts = payload.get("ts")
    root = payload.get("thread_ts") or ts
    return await handler(await _Pointed.of(directory, body, body["channel"]["id"], ts, root), body)


async def _remember(pointed: _Pointed, body: Json) -> FollowUp | None:
    directory = pointed.directory
    if apps.is_own(directory, body["message"]):
        return await pointed.tell(say("I don't learn from my own words."))
    if not (said := await _words(pointed, body["message"])):
        return await pointed.tell(say("That has no words to keep. For a file, send it to me."))
    if pointed.is_here:
        return await pointed.tell(
            await pointing.keep(directory.workspace, slack_id(pointed.user), said)
        )
    # Kept as a forward to their direct chat.
    source, own = said[-1], pointed.request("")
    forward = replace(source, id=own.id, channel=own.channel, thread=None, addressed=True)
    return await pointed.ask(replace(forward, forwarded_by=own.author, forwarded_at=own.at))


async def _summarise(pointed: _Pointed, _: Json) -> FollowUp | None:
    if not pointed.is_here:
        return await pointed.tell(say(_NOT_HERE))
    root_id = slack_id(pointed.channel, pointed.root)
    if command := await pointing.summing_up(pointed.directory.workspace, root_id):
        return await pointed.ask(pointed.request(command))
    return await pointed.tell(say(_BEFORE_ME))


async def _offer_task(pointed: _Pointed, body: Json) -> FollowUp | None:
    directory, message_id = pointed.directory, slack_id(pointed.channel, pointed.ts)
    if command := pointing.task_given_by(directory.workspace, slack_id(pointed.place), message_id):
        return await pointed.ask(pointed.request(command))
    words = " ".join(message.text for message in await _words(pointed, body["message"]))
    form = render.task_form(words, pointed.user)
    about = " ".join((pointed.channel, pointed.ts, pointed.root))
    view = form | {"callback_id": TASK_FORM, "private_metadata": about}
    # The trigger lasts three seconds, so this can't wait for the acknowledgement.
    await directory.api.post("views.open", trigger_id=body["trigger_id"], view=view)
    return None


async def take_task_form(directory: SlackDirectory, body: Json) -> FollowUp:
    """The task is announced in the message's thread, since it may be someone else's."""
    view = body["view"]
    pointed = await _Pointed.of(directory, body, *view["private_metadata"].split())
    title, user, day = render.read_task_form(view["state"]["values"])
    people = (await directory.site({"user": user}, 0)).people if user and is_id(user) else {}
    name = people.get(user or "")
    request = replace(
        pointed.request(pointing.adding_task(title, name, day)),
        mentions={name: slack_id(user)} if name and user else {},
    )
    if pointed.is_here:
        root = slack_id(pointed.channel, pointed.root)
        id_ = slack_id("press", pointed.occasion)
        request = replace(request, id=id_, reply_to=root)
    return await pointed.ask(request)


async def _words(pointed: _Pointed, payload: Json) -> list[Message]:
    directory, channel = pointed.directory, pointed.channel
    said = await inbound.heard_in(directory, channel, payload)
    if not said and apps.names_of(payload):
        said = [*filter(None, [await apps.message_of(directory, channel, payload)])]
    return [message for message in said if message.text]


HANDLERS = {"remember": _remember, "make_task": _offer_task, "summarise": _summarise}
