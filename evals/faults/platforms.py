"""The two fake platforms behind one face, with a post that can delay and repeat what they send."""

import asyncio
import copy
import random
from collections import Counter
from collections.abc import Coroutine, Sequence
from typing import Any

from core.privacy.admission import issue_pairing_code
from core.workspace import Workspace
from evals.faults.stories import Story
from evals.installation import until
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT, Refusal
from tests.fakes.slack_rules import buttons
from tests.fakes.telegram import FakeTelegram
from tests.fakes.telegram_world import Sent

Json = dict[str, Any]
_LONGEST_DELAY_S = 4.0
_RETRY_S = 2.0


class Post:
    """Carries events in the background, so that people don't wait for the bot."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        # How many of the next events to `reorder`, and how many to `redeliver`.
        self.to_spoil: Counter[str] = Counter()
        self.in_flight: set[asyncio.Task[None]] = set()

    def delays_s(self) -> list[float]:
        """When each copy of the next event goes."""
        spoiled = +self.to_spoil
        self.to_spoil = spoiled - Counter(spoiled.keys())
        first, again = (self.chance.uniform(0, _LONGEST_DELAY_S) for _ in range(2))
        return [first * ("reorder" in spoiled), *[again] * ("redeliver" in spoiled)]

    def carry(self, delivery: Coroutine[Any, Any, None]) -> None:
        self.in_flight.add(task := asyncio.create_task(delivery))
        task.add_done_callback(self.in_flight.discard)


class SlackTeam(FakeSlack):
    """Catching up from history would mend a loss, and so hide it. Only odd rooms allow that.

    There an event is given up after three retries. Elsewhere it is sent until acknowledged.
    """

    def __init__(self, stories: Sequence[Story], seed: int) -> None:
        super().__init__(rate_limits=False, page_size=500, seed=seed)
        self.post, self.retry_delays_s = Post(seed), (0, _RETRY_S, _RETRY_S)
        self._with_history = {_slack_room(story) for story in stories if story.room % 2}
        for story in stories:
            room, user = _slack_room(story), self.add_user(story.author)
            if room not in self.conversations:
                self.add_channel(f"room{story.room}", [], channel=room)
                # Catching up takes a channel's oldest message to be lost to retention, not deleted.
                self.record(user, room, "joined", subtype="channel_join")
            self.conversations[room].members.add(user)
        history = self.api._conversations_history

        def guarded_history(arguments: Json) -> Json:
            if arguments["channel"] not in self._with_history:
                raise Refusal("access_denied")
            return history(arguments)

        self.api._conversations_history = guarded_history

    async def send_event(self, event: Json) -> None:
        self.post.carry(super().send_event(copy.deepcopy(event)))

    async def send(self, kind: str, body: Json) -> Json | None:
        if kind != "events_api":
            return await super().send(kind, body)
        await asyncio.gather(*(self._deliver(body, delay_s) for delay_s in self.post.delays_s()))
        return None

    async def _deliver(self, body: Json, delay_s: float) -> None:
        await asyncio.sleep(delay_s)
        persists = body["event"]["channel"] not in self._with_history
        while await super().send("events_api", body) is None and persists:
            await asyncio.sleep(_RETRY_S)

    async def speak(self, story: Story, text: str, *, to_bot: bool) -> Json:
        markup = f"<@{BOT}> {text}" if to_bot else text
        return await self.say(_slack_user(story), _slack_room(story), markup)

    async def reword(self, message: Json, text: str) -> None:
        await self.edit(message, text)

    async def choose(self, story: Story, card: Json, label: str) -> None:
        while await self.press(_slack_user(story), card, label) is None:
            await asyncio.sleep(_RETRY_S)

    def id_of(self, message: Json) -> str:
        return f"slack:{message['channel']}:{message['ts']}"

    def replies_to(self, message: Json) -> list[Json]:
        return [post for post in self.posts if post.get("thread_ts") == message["ts"]]

    def card_for(self, message: Json) -> Json | None:
        return next((copy.deepcopy(p) for p in self.replies_to(message) if buttons(p)), None)

    def acknowledged_ids(self) -> set[str]:
        events = (body["event"] for body in self.acknowledged if "event" in body)
        return {self.id_of(event) for event in events if "text" in event}

    @property
    def undelivered(self) -> int:
        return len(self.post.in_flight)


class TelegramTeam(FakeTelegram):
    def __init__(self, stories: Sequence[Story], seed: int) -> None:
        super().__init__(flood_limits=False)
        self.post, self._owner = Post(seed), self.user("Owner")
        self._people = {name: self.user(name) for name in sorted({s.author for s in stories})}
        self._rooms = {
            room: self.group(
                f"Room {room}",
                [self._owner, *(self._people[s.author] for s in stories if s.room == room)],
            )
            for room in sorted({story.room for story in stories})
        }

    async def admit_rooms(self, workspace: Workspace) -> None:
        """Pair with the running bot, and add it to every group."""
        self.say(self._owner, await issue_pairing_code(workspace))
        for room in self._rooms.values():
            self.set_bot(self._owner, room)
        await until(lambda: not self.undelivered)

    def emit(self, kind: str, body: Json) -> None:
        for delay_s in self.post.delays_s():
            if delay_s:
                self.post.carry(self._emit_late(kind, copy.deepcopy(body), delay_s))
            else:
                super().emit(kind, body)

    async def _emit_late(self, kind: str, body: Json, delay_s: float) -> None:
        await asyncio.sleep(delay_s)
        super().emit(kind, body)

    async def speak(self, story: Story, text: str, *, to_bot: bool) -> Json:
        words = f"@cairn_bot {text}" if to_bot else text
        return self.say(self._people[story.author], words, self._rooms[story.room])

    async def reword(self, message: Json, text: str) -> None:
        self.edit(message, text)
        # Telegram dates an edit to the second, so two within one have no order.
        await asyncio.sleep(1)

    async def choose(self, story: Story, card: Sent, label: str) -> None:
        [data] = [data for text, data in card.buttons.items() if text.startswith(label)]
        query = self.press(self._people[story.author], card, data=data)

        def among(updates: list[Json]) -> bool:
            return any(update.get("callback_query", {}).get("id") == query for update in updates)

        await until(lambda: among(self.pending) or among(self.confirmed))
        await until(lambda: not among(self.pending))
        if not among(self.confirmed):
            # It expired while the bot was away.
            await self.choose(story, card, label)

    def id_of(self, message: Json) -> str:
        return f"telegram:{message['chat']['id']}:{message['message_id']}"

    def replies_to(self, message: Json) -> list[Sent]:
        place = message["chat"]["id"], message["message_id"]
        return [sent for sent in self.sent if (sent.chat, sent.quoted) == place]

    def card_for(self, message: Json) -> Sent | None:
        return next((copy.deepcopy(s) for s in self.replies_to(message) if s.buttons), None)

    def acknowledged_ids(self) -> set[str]:
        return {self.id_of(update["message"]) for update in self.confirmed if "message" in update}

    @property
    def undelivered(self) -> int:
        return len(self.post.in_flight) + len(self.pending)


Team = SlackTeam | TelegramTeam


def _slack_room(story: Story) -> str:
    return f"CROOM{story.room}"


def _slack_user(story: Story) -> str:
    return f"U{story.author.upper()}"
