"""Fetch what a channel said before the bot joined, once an admin has asked for it."""

import asyncio
from collections.abc import AsyncIterator

import structlog

from bots.slack import inbound
from bots.slack.api import Json
from bots.slack.catch_up import replies_to
from bots.slack.directory import SlackDirectory, raw_id
from core.conversation import first_recap
from core.model.errors import PermanentError
from core.model.records import Message
from core.tools.earlier import HistoryWanted

log = structlog.get_logger()

_BATCH = 200
_RETRY_S = 30.0


async def read(directory: SlackDirectory, channel_id: str) -> None:
    """One adapter at a time does it. After a passing failure it is still wanted."""
    workspace = directory.workspace
    async with workspace.coordination.lease(f"slack:earlier:{channel_id}") as granted:
        wanted = await workspace.documents.get(HistoryWanted, channel_id) if granted else None
        if wanted is None:
            return
        try:
            await first_recap.take_history(workspace, wanted, _batches(directory, wanted))
        except PermanentError as error:
            await first_recap.close(workspace, wanted, f"I can't read the history. {error}")
        except Exception as error:
            log.warning("history not read; it will be tried again", exc_info=error)
            await asyncio.sleep(_RETRY_S)


async def _batches(
    directory: SlackDirectory, wanted: HistoryWanted
) -> AsyncIterator[list[Message]]:
    """The channel itself, and then its threads, which Slack gives slowly: the newest first."""
    channel = raw_id(wanted.channel)
    history = await directory.api.listed(
        "conversations.history", "messages", channel=channel, oldest=f"{wanted.since:.6f}"
    )
    in_order = history[::-1]
    for start in range(0, len(in_order), _BATCH):
        yield await _messages(directory, channel, in_order[start : start + _BATCH])
    for parent in history:
        if parent.get("reply_count"):
            thread = await replies_to(directory, channel, parent["ts"])
            yield await _messages(
                directory, channel, [p for p in thread if p["ts"] != parent["ts"]]
            )


async def _messages(directory: SlackDirectory, channel: str, payloads: list[Json]) -> list[Message]:
    found = [m for each in payloads for m in await inbound.heard_in(directory, channel, each)]
    # A request to the bot is nothing to learn from, and one that is on its way must be answered.
    return [message for message in found if not message.addressed]
