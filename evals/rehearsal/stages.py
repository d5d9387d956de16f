"""A script's people and channels on each fake platform. Whoever speaks first is the admin."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any, Self

import pytest

from bots.slack import courier as slack_courier
from bots.slack import rounds
from bots.telegram import courier as telegram_courier
from core.privacy.admission import issue_pairing_code
from core.services import Services
from core.transfer.slack_markup import escaped
from tests.e2e.slack.office import Office
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, links, shown_text
from tests.fakes.telegram import FakeTelegram
from tests.telegram_team import TelegramTeam

Event = dict[str, Any]


class Stage(ABC):
    violations: list[str]

    def __init__(
        self, services: Services, events: Sequence[Event], patch: pytest.MonkeyPatch
    ) -> None:
        self._services, self._patch, self._exits = services, patch, AsyncExitStack()
        self._private = {e["channel"]: e["users"] for e in events if e["type"] == "members"}
        speakers = [event["user"] for event in events if "user" in event]
        members = [name for names in self._private.values() for name in names]
        self._names = list(dict.fromkeys([*speakers, *members]))
        self._rooms = list(dict.fromkeys(e["channel"] for e in events if e.get("channel")))
        self.messages: dict[str, Any] = {}
        self._shown = 0

    async def __aenter__(self) -> Self:
        self.workspace = await self._services.workspace()
        await self._set_up()
        await self.show_news()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def play(self, event: Event) -> None:
        if event["type"] == "message":
            where = f"#{event['channel']}" if event["channel"] else "dm"
            called = "@Cairn " * bool(event["to_bot"] and event["channel"])
            print(f"{where}{' ↳' * ('thread' in event)} {event['user']}: {called}{event['text']}")
            parent = self.messages.get(event.get("thread", ""))
            self.messages[event["id"]] = await self._say(event, parent)
        elif event["type"] in ("edit", "delete"):
            print(f"({event['type']}) {event.get('text', '')}")
            await self._change(self.messages[event["id"]], event.get("text"))

    async def show_pages(self) -> None:  # noqa: B027
        """Show what has no place in a chat."""

    @abstractmethod
    async def pass_time(self) -> None:
        """The clock has jumped, past the rounds that keep memberships confirmed."""

    @abstractmethod
    async def show_news(self) -> None: ...

    @abstractmethod
    async def _set_up(self) -> None: ...

    @abstractmethod
    async def _say(self, event: Event, parent: Any) -> Any: ...

    @abstractmethod
    async def _change(self, message: Any, text: str | None) -> None: ...


class SlackStage(Stage):
    async def _set_up(self) -> None:
        self._patch.setattr(slack_courier, "SEND_INTERVAL_S", 0)
        self._patch.setattr(rounds, "PAUSE_S", 0.2)
        slack = self.slack = await self._exits.enter_async_context(FakeSlack(rate_limits=False))
        slack.ack_timeout_s, self.violations = 60, slack.violations
        self.users = {
            name: slack.add_user(name, f"U{number}", is_admin=not number)
            for number, name in enumerate(self._names)
        }
        self.office = Office(slack, self.workspace, self._patch)
        await self.office.start()
        self._exits.push_async_callback(self.office.stop)
        self.channels = {}
        for number, room in enumerate(self._rooms):
            members = [self.users[name] for name in self._private.get(room, self._names)]
            kind = "private_channel" if room in self._private else "public_channel"
            channel = slack.add_channel(room, members, kind, bot=False, channel=f"C{number}")
            self.channels[room] = channel
            await self.office.after(slack.join(BOT, channel))

    async def pass_time(self) -> None:
        await self.office.stop()
        await self.office.start()

    async def _say(self, event: Event, parent: Any) -> Any:
        user, text = self.users[event["user"]], escaped(event["text"])
        if not event["channel"]:
            return await self.slack.say(user, self.slack.direct_chat(user), text, parent)
        mention = f"<@{BOT}> " * event["to_bot"]
        return await self.slack.say(user, self.channels[event["channel"]], mention + text, parent)

    async def _change(self, message: Any, text: str | None) -> None:
        await (self.slack.edit(message, escaped(text)) if text else self.slack.delete(message))

    async def show_news(self) -> None:
        await self.office.settle()
        whispers = [each | {"hidden": True} for each in self.slack.ephemerals]
        for post in [*self.slack.posts[self._shown :], *whispers]:
            found = self.slack.conversations[post["channel"]]
            readers = [name for name, user in self.users.items() if user in found.members]
            where = f"dm {readers[0]}" if found.kind == "im" else f"#{found.name}"
            where += " ↳" * bool(post.get("thread_ts")) + ", for one" * ("hidden" in post)
            self._show(where, post)
        self._shown = len(self.slack.posts)
        self.slack.ephemerals.clear()

    async def show_pages(self) -> None:
        for name, user in self.users.items():
            await self.office.after(self.slack.open_home(user))
            self._show(f"Home of {name}", self.slack.homes[user])

    def _show(self, where: str, post: Any) -> None:
        labels = [button["text"]["text"] for button in buttons(post)]
        _show(where, shown_text(post), labels, len(links(post)))


class TelegramStage(Stage):
    async def _set_up(self) -> None:
        self._patch.setattr(telegram_courier, "CHAT_INTERVAL_S", 0)
        self._patch.setattr(telegram_courier, "GROUP_SENDS_PER_MINUTE", 1000)
        telegram = await self._exits.enter_async_context(FakeTelegram(flood_limits=False))
        self.telegram, self.violations = telegram, telegram.violations
        for name, value in telegram.environment.items():
            self._patch.setenv(name, value)
        self.team = TelegramTeam(telegram, self._services, self.workspace)
        await self.team.start()
        self._exits.push_async_callback(self.team.stop)
        self.users = {name: telegram.user(name) for name in self._names}
        owner, *others = self.users.values()
        await self.team.say(owner, f"/start {await issue_pairing_code(self.workspace)}")
        for user in others:
            await self.team.say(owner, f"/admit {user['id']}")
        self.groups = {}
        for room in self._rooms:
            members = [self.users[name] for name in self._private.get(room, self._names)]
            self.groups[room] = telegram.group(room, members)
            telegram.set_bot(owner, self.groups[room])
            await self.team.settle()

    async def pass_time(self) -> None:
        await self.team.stop()
        await self.team.start()

    async def _say(self, event: Event, parent: Any) -> Any:
        mention = "@cairn_bot " * bool(event["to_bot"] and event["channel"])
        user, chat = self.users[event["user"]], self.groups.get(event["channel"])
        return self.telegram.say(user, mention + event["text"], chat, reply_to=parent)

    async def _change(self, message: Any, text: str | None) -> None:
        if text:
            self.telegram.edit(message, text)
        else:
            chat = self.telegram.chats[message["chat"]["id"]]
            self.telegram.say(message["from"], "/delete_that", chat, reply_to=message)

    async def show_news(self) -> None:
        await self.team.settle()
        for sent in self.telegram.sent[self._shown :]:
            chat = sent.json["chat"]
            where = f"#{chat['title']}" if "title" in chat else f"dm {chat['first_name']}"
            _show(where, sent.text, sent.buttons, len(sent.links))
        self._shown = len(self.telegram.sent)


STAGES: dict[str, type[Stage]] = {"slack": SlackStage, "telegram": TelegramStage}


def _show(where: str, text: str, labels: Iterable[str], link_count: int) -> None:
    print(f"    Cairn, {where}{f' ({link_count} linked)' * bool(link_count)}:")
    keys = " ".join(f"[{label}]" for label in labels)
    print(textwrap.indent(f"{text}\n{keys}".strip(), "    │ "), flush=True)
