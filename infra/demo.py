"""A tour of Cairn with an invented team, in a store that is thrown away afterwards."""

import base64
import itertools
import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from bots.console.render import Screen
from bots.console.session import Post, Session
from core.model.clock import DAY_S
from core.model.replies import say
from core.runtime.settings import Settings
from core.services import open_services
from core.tools.maps.page import map_page
from infra.progress import load_models
from infra.store.embedded import store_for
from workers.running import workers_running

_CHANNEL = "launch"
# The README shows the same exchange, so the dates are fixed. This is a Monday.
_START = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()
_TURN_S = 600
_MONDAY = (
    ("Ana", "Dario manages the billing migration."),
    ("Dario", "I'll send the rollout plan to Ben by Friday"),
    ("Chen", "anyone for lunch?"),
    ("Ben", "we're going with Postgres over MySQL, it's cheaper"),
)
_TUESDAY = (
    ("Ben", "I own the checkout redesign. It depends on the billing migration."),
    ("Ana", "I manage the spring launch, and it depends on the checkout redesign."),
    ("Dario", "The billing migration depends on the security review."),
    ("Chen", "The security review is blocked."),
)


async def run_demo(settings: Settings, screen: Screen) -> None:
    """Whatever store, key or workspace is set, none of them is touched."""
    with tempfile.TemporaryDirectory(prefix="cairn-demo-") as home:
        own = {"home": Path(home), "workspace": "demo", "reasoner": "local", "retention_days": None}
        apart = settings.model_copy(
            update=own | {"graph_url": None, "redis_url": None, "timezone": "UTC"}
        )
        with store_for(apart, lasting=False) as stored:
            async with open_services(stored) as services:
                await load_models(services)
                async with workers_running(services):
                    await Tour(Session(await services.workspace()), screen).play()


class Tour:
    def __init__(self, session: Session, screen: Screen) -> None:
        self._session = session
        self._screen = screen
        self._numbers = itertools.count(1)
        self._now = _START

    async def play(self) -> None:
        note = self._screen.note
        note(f"1. An invented team talks in #{_CHANNEL} on Mon 2 March 2026. Cairn only listens.\n")
        for name, text in _MONDAY:
            await self._say(name, text)

        note("\n2. It has kept the promise, and can catch someone up.\n")
        await self._say("Dario", "what's on my plate?", ask=True)
        await self._say("Marta", "catch me up", ask=True)

        note("\n3. When two things can't both be true, it asks.\n")
        for post in await self._say("Ben", "Marta manages the billing migration."):
            if "replace" in (button.option for button in post.reply.buttons):
                note("Ben presses “Replace”.")
                await self._session.press(post.reply.prompt_id or "", "replace", "Ben", self._now)
                await self._show()

        note("\n4. The next day, it joins what different people said, and draws it.\n")
        self._now += DAY_S
        for name, text in _TUESDAY:
            await self._say(name, text)
        await self._say("Ana", "Who manages the thing the checkout redesign depends on?", ask=True)
        await self._say("Ana", "map the checkout redesign", ask=True)
        await self._save_page()
        note("\nThe team and its store are gone now. `cairn chat` starts a memory of your own.")

    async def _say(self, name: str, text: str, *, ask: bool = False) -> list[Post]:
        self._screen.speech(name, f"@Cairn {text}" if ask else text)
        self._now += _TURN_S
        id_ = f"m{next(self._numbers)}"
        await self._session.say(id_, _CHANNEL, name, text, self._now, to_bot=ask)
        return await self._show()

    async def _show(self) -> list[Post]:
        await self._session.settle()
        posts = await self._session.collect()
        for post in posts:
            self._screen.show(post.reply, "Cairn")
        return posts

    async def _save_page(self) -> None:
        workspace = self._session.workspace
        page = await map_page(workspace, workspace.directory.everything(), self._now, "UTC")
        reply = say("`cairn map` writes the whole graph as a page. Open this one in a browser.")
        attachment = base64.b64encode(page.encode()).decode()
        self._screen.show(replace(reply, attachment=attachment, filename="map.html"), "Cairn")
