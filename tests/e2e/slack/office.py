"""A small company on the fake Slack, with real adapters and workers running beside it."""

import asyncio
from inspect import CORO_CLOSED, getcoroutinestate

from bots.slack import app, rounds
from bots.slack.settings import SlackSettings
from core import upkeep
from core.attachments.uploads import Upload
from core.consistency.wording import value_of
from core.runtime.tasks import stop
from core.services import open_services
from tests.fakes.slack_api import BOT
from tests.processes import free_port
from tests.team import eventually

ANA, BO, CY, ADMIN = "UANA", "UBO", "UCY", "UDEE"
GENERAL = "CGENERAL"
DARIO = "Dario manages the delayed billing migration."
MARTA = "Marta manages the billing migration."
WHO = "Who manages the migration?"


class Office:
    def __init__(self, slack, workspace, monkeypatch):
        self.slack = slack
        self.workspace = workspace
        self.adapters = []
        self._monkeypatch = monkeypatch
        self._follow_ups = []
        self.history_rounds = 0
        self._watch_adapters()

    def _watch_adapters(self):
        """Count rounds and find follow-ups, so that no test needs to sleep."""
        follow_up, read_history = app._Listener._follow_up, rounds.Rounds._read_history

        def watched_follow_up(listener, work):
            self._follow_ups.append(running := follow_up(listener, work))
            return running

        async def counted_read(self_):
            await read_history(self_)
            self.history_rounds += 1

        self._monkeypatch.setattr(app._Listener, "_follow_up", watched_follow_up)
        self._monkeypatch.setattr(rounds.Rounds, "_read_history", counted_read)

    def settings(self, *, http=False):
        for name, value in self.slack.environment(free_port() if http else None).items():
            self._monkeypatch.setenv(name, value)
        return SlackSettings.load()

    async def start(self, *, http=False):
        """Start one more adapter, with connections of its own, and wait until it has caught up."""
        settings, shared, before = (
            self.settings(http=http),
            self.workspace.services,
            self.history_rounds,
        )

        async def run():
            parts = {"embedder": shared.embedder, "reasoner": shared.reasoner}
            async with open_services(shared.settings, **parts) as services:
                await app.run(services, settings)

        self.adapters.append(task := asyncio.create_task(run()))
        await eventually(lambda: task.done() or self.history_rounds > before)
        if task.done():
            self.adapters.pop().result()

    async def stop(self):
        await stop(self.adapters)
        assert all(task.cancelled() for task in self.adapters)
        self.adapters.clear()

    async def settle(self):
        await eventually(lambda: all(getcoroutinestate(c) == CORO_CLOSED for c in self._follow_ups))

        async def all_read():
            return not await self.workspace.documents.find(Upload)

        await eventually(all_read)
        await upkeep.settle(self.workspace)

        async def all_sent():
            return not await self.workspace.outbox.waiting("slack", 1)

        await eventually(all_sent)
        await self.workspace.sync()

    async def after(self, action):
        """Wait for an action and all that it causes. Gives the bot's new posts."""
        seen = len(self.slack.posts)
        self.result = await action
        await self.settle()
        return self.slack.posts[seen:]

    async def say(self, user, text, channel=GENERAL, **fields):
        """Gives the person's message."""
        await self.after(self.slack.say(user, channel, text, **fields))
        return self.result

    async def ask(self, user, text, channel=GENERAL, **fields):
        """Mention the bot, and give its one reply."""
        [post] = await self.after(self.slack.say(user, channel, f"<@{BOT}> {text}", **fields))
        return post

    async def dm(self, user, text):
        [post] = await self.after(self.slack.say(user, self.slack.direct_chat(user), text))
        return post

    async def raise_card(self, channel=GENERAL):
        await self.say(ANA, DARIO, channel)
        [card] = await self.after(self.slack.say(BO, channel, MARTA))
        return card

    def facts(self, holder, relation, channel=GENERAL):
        view = self.workspace.view_from(f"slack:{channel}")
        now = float(self.slack.next_ts())
        return [f for e in view.entities.named(holder) for f in view.current(e.id, relation, now)]

    def values(self, holder, relation, channel=GENERAL):
        view = self.workspace.view_from(f"slack:{channel}")
        return sorted(value_of(view, fact).text for fact in self.facts(holder, relation, channel))

    async def stored(self, message):
        id_ = f"slack:{message['channel']}:{message['ts']}"
        found = (await self.workspace.messages.stored([id_])).get(id_)
        return found and found.message
