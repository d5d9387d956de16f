"""Take in the history that an admin asked for, and sum it up within a minute."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress

from core.conversation import intake
from core.conversation.turn import respond
from core.model.clock import local_time
from core.model.records import Message, derived_id, platform_of
from core.model.replies import say
from core.store.changes import Changes
from core.store.messages import Lane
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.earlier import DAYS, HistoryWanted
from core.tools.recaps import recap
from core.workspace import Workspace

# The recap itself takes the rest of the minute.
READING_S = 50.0
_POLL_S = 0.25
_LEFT_OUT = {
    "opted_out": "by people who opted out",
    "read_only": "by people whose role is read-only",
    "past_retention": "older than I may keep",
    "too_long": "too long to keep",
}


async def take_history(
    workspace: Workspace, wanted: HistoryWanted, batches: AsyncIterator[list[Message]]
) -> None:
    """Safe to run twice. What takes longer than the minute is read after the recap."""
    counts: Counter[str] = Counter()

    async def store() -> None:
        async for batch in batches:
            counts.update(await intake.receive_history(workspace, batch))

    storing, is_read = asyncio.create_task(store()), False
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(READING_S):
                await asyncio.shield(storing)
                while await workspace.messages.unread(Lane.IMPORT, wanted.channel, 1):
                    await asyncio.sleep(_POLL_S)
                is_read = True
        await _sum_up(workspace, wanted)
        if not is_read:
            await _say(workspace, wanted, "I'm still reading, so ask for a `recap` again later.")
        await storing
    finally:
        storing.cancel()
    left_out = [f"{counts[why]:,} {words}" for why, words in _LEFT_OUT.items() if counts[why]]
    await close(workspace, wanted, f"Messages left out: {', '.join(left_out)}." * bool(left_out))


async def close(workspace: Workspace, wanted: HistoryWanted, words: str) -> None:
    if words:
        await _say(workspace, wanted, words)
    changes = Changes()
    changes.remove(wanted)
    await workspace.commit(changes)


async def _sum_up(workspace: Workspace, wanted: HistoryWanted) -> None:
    """As if the admin had pressed a button for it."""
    first = local_time(wanted.since, workspace.zone_of(wanted.person)).date()
    call = recap.button("recap", f"{DAYS} days", period={"first": first.isoformat()})
    message = Message(
        id=f"{platform_of(wanted.channel)}:press:{derived_id(wanted.channel, str(wanted.at))}",
        channel=wanted.channel,
        author=wanted.person,
        author_name=workspace.directory.name_of(wanted.person),
        at=time.time(),
        text=call.command,
        addressed=True,
    )
    if await intake.receive(workspace, message):
        await respond(workspace, message.id)


async def _say(workspace: Workspace, wanted: HistoryWanted, words: str) -> None:
    changes, key = Changes(), f"history:{derived_id(wanted.channel, str(wanted.at), words[:16])}"
    send(changes, key, Destination(wanted.channel), say(words))
    await workspace.commit(changes)
