"""Drain the outbox through a platform's courier, in order and within its rate limits."""

import asyncio
import hashlib
import time
from dataclasses import replace
from typing import Protocol

import structlog

from core.cards.drawing import render
from core.model.audience import Audience
from core.model.errors import PermanentError, RateLimitedError, StoreError, TransientError
from core.model.replies import Reply
from core.privacy.sealing import unsealed
from core.store.outbox import Destination, Outgoing
from core.workspace import Workspace

log = structlog.get_logger()

_IDLE_S = 2.0
_MOST_ATTEMPTS = 12
_LONGEST_BACKOFF_S = 300.0


class Courier(Protocol):
    """Raises `RateLimitedError`, `TransientError` or `PermanentError`, and never retries."""

    @property
    def platform(self) -> str: ...

    def interval_s(self, to: Destination) -> float:
        """The least time between two sends to this place."""

    async def post(self, to: Destination, reply: Reply) -> str:
        """Send it, and give whatever `update` will need to find it again."""

    async def update(self, posted: str, reply: Reply) -> None: ...


class Delivery:
    def __init__(self, workspace: Workspace, courier: Courier) -> None:
        self._workspace = workspace
        self._courier = courier
        self._free_at: dict[str, float] = {}

    async def run(self) -> None:
        """Deliver until cancelled. Of several adapters, one delivers and the rest stand by."""
        coordination = self._workspace.coordination
        while True:
            try:
                async with coordination.wakeups("outbox") as wakeups:
                    while True:
                        wait_s = await self.drain()
                        await wakeups.wait(_IDLE_S if wait_s is None else min(wait_s, _IDLE_S))
            except TransientError as error:
                log.warning("delivery interrupted", error=type(error).__name__)
                await asyncio.sleep(1)

    async def drain(self) -> float | None:
        """Send all that may go now. Gives the wait until more may, or None if nothing is left."""
        workspace, platform = self._workspace, self._courier.platform
        if not await workspace.outbox.waiting(platform, 1):
            return None
        async with workspace.coordination.lease(f"outbox:{platform}") as granted:
            if not granted:
                return 0.25
            self._free_at = {k: at for k, at in self._free_at.items() if at > time.monotonic()}
            blocked: set[str] = set()
            for outgoing, revision in await workspace.outbox.waiting(platform):
                place = outgoing.to.place
                held = place in blocked or self._free_at.get(place, 0) > time.monotonic()
                if held or not await self._attempt(outgoing, revision):
                    blocked.add(place)
        waits = [self._free_at.get(place, 0) - time.monotonic() for place in blocked]
        return max(0.0, min(waits, default=0.0))

    async def _attempt(self, outgoing: Outgoing, revision: int) -> bool:
        """False if it must be tried again before anything later goes to the same place."""
        outbox = self._workspace.outbox
        try:
            await outbox.finish(await self._send(outgoing), revision)
        except StoreError:
            raise
        except RateLimitedError as error:
            self._hold(outgoing.to, error.retry_after_s)
            return False
        except Exception as error:
            log.warning("send failed", outgoing=outgoing.id, exc_info=error)
            if isinstance(error, PermanentError) or outgoing.attempts >= _MOST_ATTEMPTS:
                await self._give_up(outgoing, revision)
                return True
            await outbox.keep(replace(outgoing, attempts=outgoing.attempts + 1))
            self._hold(outgoing.to, min(0.5 * 2**outgoing.attempts, _LONGEST_BACKOFF_S))
            return False
        return True

    async def _send(self, outgoing: Outgoing) -> Outgoing:
        reply = outgoing.reply or await self._draw_card(outgoing)
        shown = hashlib.sha256(repr((reply.lines, reply.buttons)).encode()).hexdigest()
        # A card that was settled before it was ever shown is not worth a message.
        if shown == outgoing.shown or not (outgoing.posted or outgoing.reply or reply.buttons):
            return outgoing
        posted, reply = outgoing.posted, await unsealed(self._workspace, outgoing.to, reply)
        if posted is None:
            posted = await self._courier.post(outgoing.to, reply)
        else:
            await self._courier.update(posted, reply)
        self._hold(outgoing.to, self._courier.interval_s(outgoing.to))
        return replace(outgoing, posted=posted, shown=shown if outgoing.decision else None)

    async def _draw_card(self, outgoing: Outgoing) -> Reply:
        workspace, to = self._workspace, outgoing.to
        await workspace.sync()
        directory = workspace.directory
        decision = next(iter(workspace.ledger.index.decisions("id", outgoing.decision or "")), None)
        readers = (
            directory.of_person(to.person)
            if to.direct and to.person
            else directory.of_channel(to.channel)
        )
        raised_in = directory.of_channel(decision.channel if decision else "")
        view = workspace.view(Audience(readers.channels & raised_in.channels))
        card = render(view, directory, decision, workspace.zone_of(to.person))
        return replace(card, is_card=True)

    async def _give_up(self, outgoing: Outgoing, revision: int) -> None:
        to = outgoing.to
        if outgoing.decision and to.direct and to.channel and not outgoing.posted:
            # A bot can't always open a direct chat. The card's own channel may see it anyway.
            await self._workspace.outbox.keep(replace(outgoing, to=replace(to, direct=False)))
        else:
            await self._workspace.outbox.finish(outgoing, revision, failed=True)

    def _hold(self, to: Destination, seconds: float) -> None:
        self._free_at[to.place] = time.monotonic() + seconds
