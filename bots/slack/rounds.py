"""Regular rounds of confirming members and catching up. One adapter at a time makes each."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from bots.slack import history
from bots.slack.catch_up import Gap, fill, find_gap, note_start, shows_a_gap
from bots.slack.directory import CONFIRMED_S, SlackDirectory
from core.model.clock import DAY_S, HOUR_S
from core.model.errors import CairnError, PermanentError, TransientError
from core.model.records import ChannelKind
from core.tools.earlier import HistoryWanted

log = structlog.get_logger()

# The least time between two rounds, and the first wait after a failure.
PAUSE_S = 2.0
_LONGEST_PAUSE_S = 120.0
_CHECK_S = 60.0
_MEMBERS_EVERY_S = CONFIRMED_S / 3
_WATCH_EVERY_S = HOUR_S
_HISTORY_EVERY_S = DAY_S
# While this pause lasts, quiet threads are not read again.
QUIET_THREADS = "slack:threads"


class Rounds:
    def __init__(self, directory: SlackDirectory) -> None:
        self._directory = directory
        self._members_wanted = asyncio.Event()
        self._history_wanted = asyncio.Event()
        # Set once this process has confirmed every channel's members.
        self.confirmed = asyncio.Event()

    def note_gap(self) -> None:
        """Events may have been missed: the connection is new, or one could not be stored."""
        self._members_wanted.set()
        self._history_wanted.set()

    def note_doubt(self) -> None:
        """A channel's members could not be confirmed."""
        self._members_wanted.set()

    async def run_members(self) -> None:
        """It runs apart from `run_history`, so that a long catch-up lets no members expire."""
        self._members_wanted.set()
        await self._repeat("members", self._confirm_members, self._members_wanted, _MEMBERS_EVERY_S)

    async def run_history(self) -> None:
        await self._repeat("history", self._read_history, self._history_wanted, _HISTORY_EVERY_S)

    async def run_watch(self) -> None:
        await self._repeat("watch", self.look_for_gaps, asyncio.Event(), _WATCH_EVERY_S)

    async def look_for_gaps(self) -> None:
        async def look(channel: str) -> None:
            if not self._history_wanted.is_set() and await shows_a_gap(self._directory, channel):
                self.note_gap()

        await _for_each(await self._survey(), look)

    async def run_imports(self) -> None:
        """Linked Telegram accounts and MCP read an import too, and ask Slack nothing first."""
        while True:
            await asyncio.sleep(PAUSE_S)
            with suppress(CairnError):
                await self._directory.workspace.sync()
                await self._directory.review_imports()

    async def run_wanted_history(self) -> None:
        """Each channel has a task of its own, so that none waits for another's minute."""
        documents, reading = self._directory.workspace.documents, dict[str, asyncio.Task[None]]()
        async with asyncio.TaskGroup() as group:
            while True:
                await asyncio.sleep(PAUSE_S)
                reading = {id_: task for id_, task in reading.items() if not task.done()}
                with suppress(CairnError):
                    for id_ in {w.id for w in await documents.find(HistoryWanted)} - reading.keys():
                        reading[id_] = group.create_task(self._read_wanted(id_))

    async def _read_wanted(self, channel_id: str) -> None:
        with suppress(CairnError):
            await history.read(self._directory, channel_id)

    async def _repeat(
        self, name: str, work: Callable[[], Awaitable[None]], wanted: asyncio.Event, every_s: float
    ) -> None:
        coordination, key, pause_s = (
            self._directory.workspace.coordination,
            f"slack:{name}",
            PAUSE_S,
        )
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CHECK_S):
                    await wanted.wait()
            try:
                async with coordination.lease(key) as granted:
                    if granted and (wanted.is_set() or await coordination.paused(key) is None):
                        wanted.clear()
                        await work()
                        await coordination.pause(key, every_s)
                pause_s = PAUSE_S
            except Exception as error:
                log.warning("Slack round failed; it will be repeated", round=name, exc_info=error)
                wanted.set()
                pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
            await asyncio.sleep(pause_s)

    async def _confirm_members(self) -> None:
        directory = self._directory
        channels = await self._survey()
        roster = await directory.review_people()

        async def refresh(channel: str) -> None:
            known = directory.known(channel)
            if known is None or known.kind is not ChannelKind.DIRECT:
                await directory.refresh(channel, roster)

        await _for_each(channels, refresh)
        self.confirmed.set()

    async def _read_history(self) -> None:
        directory, coordination = self._directory, self._directory.workspace.coordination
        every_thread = await coordination.paused(QUIET_THREADS) is None
        gaps: list[Gap] = []

        async def read(channel: str) -> None:
            if await directory.channel(channel):
                gaps.append(await find_gap(directory, channel, every_thread=every_thread))

        try:
            await _for_each(await self._survey(), read)
        except TransientError:
            await fill(directory, gaps)
            raise
        await fill(directory, gaps)
        if every_thread:
            await coordination.pause(QUIET_THREADS, DAY_S - HOUR_S)

    async def _survey(self) -> list[str]:
        listed_at = time.time()
        channels = await self._directory.review_channels()
        await note_start(self._directory.workspace, channels, listed_at)
        return channels


async def _for_each(channels: list[str], work: Callable[[str], Awaitable[None]]) -> None:
    """One channel's failure holds up no other."""
    failure = None
    for channel in channels:
        try:
            await work(channel)
        except PermanentError as error:
            log.warning(
                "Slack channel unreadable; run cairn doctor", channel=channel, exc_info=error
            )
        except TransientError as error:
            failure = error
    if failure:
        raise failure
