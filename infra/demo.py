"""A tour of Cairn with an invented team, in a store that is thrown away afterwards."""

import base64
import itertools
import tempfile
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from bots.console.render import Screen
from bots.console.session import Post, Session
from core.model.clock import DAY_S, local_time
from core.model.replies import say
from core.runtime.settings import Settings
from core.services import open_services
from core.tools.maps.page import map_page
from infra.progress import load_models
from infra.store.embedded import store_for
from workers.running import workers_running

_CHANNEL = "launch"
# How many days ago, who, and what. A number in braces becomes the date that many days ahead.
_CHAT = (
    (6, "Ana", "Dario manages the billing migration."),
    (6, "Dario", "The billing migration is due on {9}."),
    (6, "Ben", "I own the checkout redesign. It depends on the billing migration."),
    (6, "Ben", "The checkout redesign is due on {14}."),
    (5, "Ana", "I manage the spring launch, and it depends on the checkout redesign."),
    (5, "Ana", "The spring launch is due on {25}."),
    (5, "Chen", "anyone for lunch?"),
    (4, "Chen", "I own the security review."),
    (4, "Dario", "The billing migration depends on the security review."),
    (4, "Dario", "The billing migration uses Postgres."),
    (3, "Chen", "The security review is blocked."),
    (2, "Ben", "The checkout redesign also depends on the pricing page."),
    (1, "Ana", "The pricing page is done."),
    (1, "Dario", "The billing migration deadline moved to {18}."),
)


async def run_demo(settings: Settings, screen: Screen) -> None:
    """Whatever store, key or workspace is set, none of them is touched."""
    with tempfile.TemporaryDirectory(prefix="cairn-demo-") as home:
        own = {"home": Path(home), "workspace": "demo", "reasoner": "local", "retention_days": None}
        apart = settings.model_copy(update=own | {"graph_url": None, "redis_url": None})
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
        self._zone = session.workspace.settings.timezone

    async def play(self) -> None:
        note = self._screen.note
        note(f"1. An invented team talks in #{_CHANNEL} for a week. Cairn only listens.\n")
        today = local_time(time.time(), self._zone).date()
        dates = [f"{day.day} {day:%B}" for n in range(30) for day in [today + timedelta(n)]]
        for days_ago, name, text in _CHAT:
            await self._say(name, text.format(*dates), days_ago=days_ago)

        note("\n2. It answers by joining what different people said, and names its sources.\n")
        await self._say(
            "Marta", "Who manages the thing the checkout redesign depends on?", ask=True
        )

        note("\n3. When two things can't both be true, it asks.\n")
        for post in await self._say("Ben", "Marta manages the billing migration."):
            if "replace" in (button.option for button in post.reply.buttons):
                note("Ben presses “Replace”.")
                await self._session.press(post.reply.prompt_id or "", "replace", "Ben", time.time())
                await self._show()

        note("\n4. It keeps track of each project, and draws it.\n")
        await self._say("Ana", "about the billing migration", ask=True)
        await self._say("Ana", "map the checkout redesign", ask=True)
        await self._save_page()
        note("\nThe team and its store are gone now. `cairn chat` starts a memory of your own.")

    async def _say(
        self, name: str, text: str, *, days_ago: int = 0, ask: bool = False
    ) -> list[Post]:
        self._screen.speech(name, f"@Cairn {text}" if ask else text)
        at = time.time() - days_ago * DAY_S
        await self._session.say(f"m{next(self._numbers)}", _CHANNEL, name, text, at, to_bot=ask)
        return await self._show()

    async def _show(self) -> list[Post]:
        await self._session.settle()
        posts = await self._session.collect()
        for post in posts:
            self._screen.show(post.reply, "Cairn")
        return posts

    async def _save_page(self) -> None:
        workspace = self._session.workspace
        page = await map_page(workspace, workspace.directory.everything(), time.time(), self._zone)
        reply = say("`cairn map` writes the whole graph as a page. Open this one in a browser.")
        attachment = base64.b64encode(page.encode()).decode()
        self._screen.show(replace(reply, attachment=attachment, filename="map.html"), "Cairn")
