"""A team on the fake Telegram, with the real adapter, workers and store behind it."""

import asyncio

import pytest

from bots.telegram import app, courier
from bots.telegram.settings import TelegramSettings
from core import upkeep
from core.attachments.uploads import Upload
from core.consistency.wording import value_of
from core.privacy.admission import issue_pairing_code
from tests.fakes.telegram import TOKEN, FakeTelegram
from tests.team import eventually


@pytest.fixture
async def telegram(monkeypatch):
    """Flood limits are off on both sides, as waiting them out takes a second for each message."""
    monkeypatch.setattr(courier, "CHAT_INTERVAL_S", 0)
    monkeypatch.setattr(courier, "OVERALL_INTERVAL_S", 0)
    monkeypatch.setattr(courier, "GROUP_SENDS_PER_MINUTE", 1000)
    monkeypatch.setattr(app, "RETRY_CHECK_S", 0.1)
    async with FakeTelegram(flood_limits=False) as fake:
        # Workers download files for themselves.
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        yield fake
    assert fake.violations == []


@pytest.fixture
async def unpaired(telegram, services, workspace, workers):
    team = TelegramTeam(telegram, services, workspace)
    await team.start()
    yield team
    await team.stop()


@pytest.fixture
async def crew(unpaired):
    """Ana owns the bot, and has added it to `group`, where Bo and Cy are too."""
    await unpaired.say(unpaired.ana, await issue_pairing_code(unpaired.workspace))
    unpaired.group = await unpaired.new_group("Billing")
    return unpaired


class TelegramTeam:
    """Each action waits until the bot has done all that it will, and gives its new messages."""

    def __init__(self, telegram, services, workspace):
        self.telegram, self.services, self.workspace = telegram, services, workspace
        self.ana, self.bo, self.cy = map(telegram.user, ("Ana", "Bo", "Cy"))
        self.group = self.last = self.task = None

    async def start(self, **settings):
        polls = len(self.telegram.called("getUpdates"))
        settings = TelegramSettings(bot_token=TOKEN, api_url=self.telegram.url, **settings)
        self.task = asyncio.create_task(app.run(self.services, settings))
        await self._until(
            lambda: (
                self.telegram.webhook
                if settings.webhook_url
                else len(self.telegram.called("getUpdates")) > polls
            )
        )

    async def stop(self):
        self.task.cancel()
        await asyncio.wait([self.task])
        if not self.task.cancelled():
            self.task.result()

    async def new_group(self, title, members=None, **fields):
        group = self.telegram.group(title, members or [self.ana, self.bo, self.cy], **fields)
        self.telegram.set_bot(self.ana, group)
        await self.settle()
        return group

    async def say(self, user, text, chat=None, **fields):
        self.last = self.telegram.say(user, text, chat, **fields)
        return await self.settle()

    async def ask(self, user, text, chat=None, **fields):
        """Address the bot, and give its only reply."""
        [reply] = await self.say(user, f"@cairn_bot {text}" if chat else text, chat, **fields)
        return reply

    async def turned_away(self, user, text, chat=None):
        """A word to a stranger skips the outbox, so `settle` can't see it coming."""
        seen = len(self.telegram.sent)
        await self.say(user, text, chat)
        return (await self._until(lambda: self.telegram.sent[seen:]))[0]

    async def press(self, user, sent, label=None, **forged):
        """Gives the pop-up."""
        query = self.telegram.press(user, sent, label, **forged)
        await self.settle()
        return await self._until(lambda: self.telegram.presses[query])

    async def settle(self):
        seen = len(self.telegram.sent)
        await self._until(lambda: not self.telegram.pending)
        await self._until(self._uploads_read)
        await upkeep.settle(self.workspace)
        await self._until(self._delivered)
        await self.workspace.sync()
        return self.telegram.sent[seen:]

    async def stored(self, message):
        """What the store holds for one of the fake's messages, if anything."""
        id_ = f"telegram:{message['chat']['id']}:{message['message_id']}"
        found = await self.workspace.messages.stored([id_])
        return found[id_].message if found else None

    def facts(self, holder, relation, chat=None):
        """What holds for the readers of a group, or of a user's direct chat."""
        chat = chat or self.group
        view = self.workspace.view_from(
            f"telegram:{chat['id'] if isinstance(chat, dict) else chat.id}"
        )
        entities = view.entities.named(holder)
        return [(view, fact) for e in entities for fact in view.current(e.id, relation, 4e9)]

    def values(self, holder, relation, chat=None):
        return sorted(value_of(*found).text for found in self.facts(holder, relation, chat))

    async def _uploads_read(self):
        return not await self.workspace.documents.find(Upload)

    async def _delivered(self):
        return not await self.workspace.outbox.waiting("telegram")

    async def _until(self, condition):
        def met():
            if self.task.done():
                self.task.result()
            return condition()

        return await eventually(met)
